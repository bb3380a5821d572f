//! What a job's pods have died of, by the size that the job declared for them.
//!
//! Many kills of one size of pod are one, and replicas that see the same kills in any order agree.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Fleet;
use crate::amount::{Amount, Memory};
use crate::manifest::status::Cause;
use crate::workload::Pod;

/// The most recent are kept.
const MAX_KILLS: usize = 8;
/// Long enough for a monthly job to find its size again.
pub(super) const KILL_LIFETIME: SignedDuration = SignedDuration::from_hours(45 * 24);

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Kills(#[schemars(length(max = MAX_KILLS))] Vec<Kill>);

/// A size of pod, as it is before any rescue.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
pub struct Declared {
    /// Spark's id for the executors' resource profile. Absent for the driver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<u32>,
    /// The memory limit.
    pub limit: Memory,
    /// Absent if neither the pod nor its settings showed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heap: Option<Memory>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Kill {
    /// What it died of.
    pub cause: Cause,
    pub declared: Declared,
    /// The largest memory limit under which one died.
    pub limit: Memory,
    /// The most pods of its kind that the job had at once, in the run in which it last died.
    pub peers: u32,
    /// The memory limits of the job's other pods, added up.
    pub others: Memory,
    /// Written by 0.2.0: the smallest grown limit for which no node was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unschedulable: Option<Memory>,
    /// No pod was reported as `OOMKilled`: they only ended with 137.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub probable: bool,
    /// The cluster rejected a driver that was grown for it, so no other is grown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
    /// When the last one died.
    pub at: Timestamp,
}

impl Declared {
    /// `None` for a pod with no memory limit.
    pub fn of(pod: &Pod) -> Option<Self> {
        Some(Self {
            profile: pod.executor_profile(),
            limit: pod.memory.binding_limit()?.value,
            heap: pod.heap.as_ref().map(|heap| heap.value),
        })
    }

    /// A heap that one of them does not show is taken to be the same.
    pub fn matches(self, other: Self) -> bool {
        (self.profile, self.limit) == (other.profile, other.limit)
            && self.heap.zip(other.heap).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl Kill {
    pub fn new(cause: Cause, declared: Declared, limit: Memory, at: Timestamp) -> Self {
        Self {
            cause,
            declared,
            limit,
            peers: 1,
            others: Memory::default(),
            unschedulable: None,
            probable: false,
            rejected: false,
            at,
        }
    }

    pub fn among(self, fleet: Fleet) -> Self {
        Self { peers: fleet.most.max(1), others: fleet.others, ..self }
    }

    /// An executor's kill lapses, since the job may have changed. A driver's does not, since
    /// finding out again would cost a run.
    fn has_lapsed(&self, now: Timestamp) -> bool {
        self.declared.profile.is_some() && now.duration_since(self.at) > KILL_LIFETIME
    }

    /// The later of the two, at the larger size if both still count.
    pub(super) fn merge(&mut self, other: &Self) {
        let rank = |kill: &Self| (kill.at, kill.peers, kill.others, kill.declared);
        let (earlier, later) =
            if rank(self) < rank(other) { (*self, *other) } else { (*other, *self) };
        *self = later;
        if earlier.declared == later.declared && !earlier.has_lapsed(later.at) {
            self.limit = later.limit.max(earlier.limit);
            self.probable &= earlier.probable;
            self.rejected |= earlier.rejected;
            self.unschedulable = later.unschedulable.into_iter().chain(earlier.unschedulable).min();
        }
    }
}

impl Kills {
    pub const NONE: &'static Self = &Self(Vec::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they would lead to the same rescues, whenever each last happened.
    pub fn has_sizes_of(&self, other: &Self) -> bool {
        let sizes = |kills: &Self| -> BTreeSet<_> {
            kills.0.iter().map(|it| (it.cause, it.declared, it.limit, it.rejected)).collect()
        };
        sizes(self) == sizes(other)
    }

    /// The latest kill of this cause among pods of this size.
    pub fn find(&self, cause: Cause, declared: Declared) -> Option<&Kill> {
        let alike = self.0.iter().filter(|it| it.cause == cause && it.declared.matches(declared));
        alike.max_by_key(|kill| (kill.at, kill.limit))
    }

    /// Those that hold for a run: the job's that have not lapsed, and the run's `own`.
    pub fn in_force(&self, own: impl Iterator<Item = Kill>, now: Timestamp) -> Self {
        let mut kills = Self(self.0.iter().copied().filter(|it| !it.has_lapsed(now)).collect());
        kills.add(own);
        kills
    }

    pub fn merge(&mut self, other: &Self) {
        self.add(other.0.iter().copied());
        self.0.truncate(MAX_KILLS);
        self.0.shrink_to_fit();
    }

    /// Leaves the latest first.
    fn add(&mut self, kills: impl Iterator<Item = Kill>) {
        self.0.extend(kills);
        self.0.sort_by_key(|kill| (kill.cause, kill.declared));
        self.0.dedup_by(|later, kept| {
            let same = (later.cause, later.declared) == (kept.cause, kept.declared);
            if same {
                kept.merge(later);
            }
            same
        });
        self.0.sort_by_key(|kill| Reverse(kill.at));
    }
}

impl From<Kill> for Kills {
    fn from(kill: Kill) -> Self {
        Self(vec![kill])
    }
}

/// The limit to try after a kill under `limit`: three times the memory beside the heap, and at
/// least a quarter more in all. A job survives about one wrong guess, so the step is large.
pub fn next_limit(limit: Memory, heap: Option<Memory>) -> Memory {
    // Unless the pod shows otherwise, Spark split the limit in its default way.
    let beside = limit.minus(heap.or_else(|| limit.largest_heap()).unwrap_or(limit));
    limit.plus(beside.times(2).max(Memory::from_units(limit.units() / 4))).round_up()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kill(declared: u64, limit: u64, second: i64) -> Kill {
        let declared = Declared { profile: Some(0), limit: Memory::mib(declared), heap: None };
        let at = Timestamp::from_second(second).unwrap();
        Kill::new(Cause::OomKilled, declared, Memory::mib(limit), at)
    }

    fn merged(kills: impl IntoIterator<Item = Kill>) -> Kills {
        let mut all = Kills::default();
        kills.into_iter().for_each(|kill| all.merge(&kill.into()));
        all
    }

    #[test]
    fn a_step_triples_the_memory_beside_the_heap_or_adds_a_quarter() {
        for (limit, heap, next) in [
            (896, Some(512), 1664),
            (1664, Some(512), 3968),
            (11_264, Some(10_240), 14_080),
            (1024, Some(2048), 1280),
            (1408, None, 2176),
            (512, None, 640),
        ] {
            assert_eq!(next_limit(Memory::mib(limit), heap.map(Memory::mib)), Memory::mib(next));
        }
    }

    #[test]
    fn kills_merge_alike_in_any_order_and_any_number_of_times() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..200 {
            let mut kills: Vec<Kill> = (0..12)
                .map(|_| Kill {
                    peers: random.u32(..9),
                    unschedulable: random.bool().then(|| Memory::mib(random.u64(..9))),
                    ..kill(random.u64(..8), random.u64(..9), random.i64(0..4))
                })
                .collect();
            let first = merged(kills.clone());
            random.shuffle(&mut kills);
            assert_eq!(merged(kills.iter().chain(&kills).copied()), first);
            let stored = serde_json::to_string(&first).unwrap();
            assert_eq!(serde_json::from_str::<Kills>(&stored).unwrap(), first);
        }
    }

    #[test]
    fn only_the_latest_sizes_are_kept() {
        let kills = merged((1..=20).map(|size| kill(size, size, size.cast_signed())));
        let kept = |size| kills.find(Cause::OomKilled, kill(size, 0, 0).declared).is_some();
        assert_eq!([kept(12), kept(13), kept(20)], [false, true, true]);
    }
}
