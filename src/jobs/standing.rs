//! How one resource profile of an application gains a precedent, or is kept from gaining one.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::name::MAX_NAME_BYTES;
use super::turns::take_turns;
use super::{Kill, Precedent};
use crate::amount::Memory;
use crate::workload::Amounts;

/// How far `last_seen` may fall behind before it is written again.
pub(super) const HEARTBEAT: SignedDuration = SignedDuration::from_hours(6);
/// How long an idle notebook may still scale up from zero, if its driver's pod is not known.
const IDLE_LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

/// One resource profile of one application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Standing {
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub application: String,
    /// The uid of the pod that owns its executors, if one does.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub driver: String,
    /// That pod is labelled as a driver, so sparkfit will see it end.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ends_with_driver: bool,
    /// Spark's id for the resource profile.
    pub profile: u32,
    pub last_seen: Timestamp,
    /// When sparkfit first admitted one of these executors.
    #[serde(skip_serializing_if = "Option::is_none")]
    admitted: Option<Timestamp>,
    /// When sparkfit first refused one, or their forecast. A pod that was stored after that, and
    /// before any was admitted, slipped in during an outage and sets no precedent.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    amounts: Option<Established>,
    /// The OOM kill for which these executors grow. It holds for as long as the application runs,
    /// even if it was only probable, or the job's kills no longer have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kill: Option<Box<Kill>>,
    /// How many executors its settings fix, unless it allocates them dynamically.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<u32>,
    /// The most executors that it has had at once.
    pub most: u32,
    /// The amounts of a changed executor that the cluster rejected. No other change is tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<Box<Amounts>>,
    /// A grown memory request for which no node was found. Its later executors keep their request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unschedulable: Option<Memory>,
}

/// What the executors asked for and what they were given, before any rescue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Established {
    /// When the first of them was stored or forecast.
    since: Timestamp,
    #[serde(flatten)]
    precedent: Precedent,
}

impl Standing {
    pub fn new(application: &str, driver: &str, profile: u32, last_seen: Timestamp) -> Self {
        let (application, driver) = (application.into(), driver.into());
        Self { application, driver, profile, last_seen, ..Self::default() }
    }

    pub fn precedent(&self) -> Option<Precedent> {
        self.amounts.as_ref().map(|amounts| amounts.precedent)
    }

    /// How many executors it may ask for again at any time.
    pub(super) fn count(&self) -> u32 {
        self.fixed.unwrap_or(self.most)
    }

    /// Whether a verdict like this one has been taken into account.
    pub(super) fn knows(&self, admitted: bool) -> bool {
        if admitted { self.admitted.is_some() } else { self.refused.is_some() }
    }

    pub(super) fn judged(&mut self, admitted: bool, now: Timestamp) {
        if admitted {
            self.admitted.get_or_insert(now);
        } else {
            // Times are whole seconds, and the precedent that is already here came first.
            let after = |it: &Established| it.since.checked_add(SignedDuration::from_secs(1)).ok();
            let earliest = self.amounts.as_ref().and_then(after).unwrap_or(now);
            self.refused.get_or_insert(now.max(earliest));
        }
    }

    /// Takes the amounts of an executor that was stored at that time, and says if anything changed.
    pub(super) fn establish(&mut self, precedent: Precedent, stored: Timestamp) -> bool {
        if self.slipped_in(stored) {
            return false;
        }
        let new = Some(match &self.amounts {
            Some(old) => Established {
                since: old.since.min(stored),
                precedent: old.precedent.max(precedent),
            },
            None => Established { since: stored, precedent },
        });
        let changed = new != self.amounts;
        self.amounts = new;
        changed
    }

    /// Says whether that changes the size that the executors grow to.
    pub(super) fn add_kill(&mut self, kill: &Kill) -> bool {
        let size = |kill: &Kill| (kill.declared, kill.limit);
        let before = self.kill.as_deref().map(size);
        let own = self.kill.get_or_insert_with(|| Box::new(*kill));
        own.merge(kill);
        before != Some(size(own))
    }

    pub(super) fn slipped_in(&self, stored: Timestamp) -> bool {
        self.refused.is_some_and(|refused| refused <= stored)
            && self.admitted.is_none_or(|admitted| stored < admitted)
    }

    pub(super) fn is_about(&self, other: &Self) -> bool {
        self.subject() == other.subject()
    }

    fn subject(&self) -> (&str, &str, u32) {
        (&self.application, &self.driver, self.profile)
    }

    pub(super) fn merge(&mut self, other: &Self) {
        let earliest = |a: Option<Timestamp>, b| a.into_iter().chain(b).min();
        self.ends_with_driver |= other.ends_with_driver;
        self.last_seen = self.last_seen.max(other.last_seen);
        self.admitted = earliest(self.admitted, other.admitted);
        self.refused = earliest(self.refused, other.refused);
        (self.fixed, self.most) = (self.fixed.max(other.fixed), self.most.max(other.most));
        self.rejected = self.rejected.take().or_else(|| other.rejected.clone());
        self.unschedulable = self.unschedulable.max(other.unschedulable);
        if let Some(kill) = &other.kill {
            self.add_kill(kill);
        }
        // One side may have taken a pod's amounts before it heard of the refusal.
        for amounts in [self.amounts.take(), other.amounts.clone()].into_iter().flatten() {
            self.establish(amounts.precedent, amounts.since);
        }
    }
}

/// Precedents come before refusals. Then a size that few have comes before the older ones of a
/// size that many have, so that one notebook is not crowded out by a job that runs all the time.
pub(super) fn sort_by_importance(standings: &mut Vec<Standing>) {
    standings.sort_by(|a, b| (b.last_seen, a.subject()).cmp(&(a.last_seen, b.subject())));
    take_turns(standings, |standing| (standing.amounts.is_none(), standing.precedent()));
}

/// Whether an application with no pods, last seen then, can no longer be expected back.
pub(super) fn has_lapsed(last_seen: Timestamp, now: Timestamp) -> bool {
    now.duration_since(last_seen) > IDLE_LIFETIME + HEARTBEAT
}
