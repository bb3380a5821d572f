//! One run of a job, as its record holds it.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::name::{MAX_NAME_BYTES, cut};
use super::{Hours, Outcome, Usage};
use crate::amount::{Cpu, Memory};
use crate::spark::Language;

pub(super) const MAX_CHECKS: usize = 32;
/// With no driver's uid to tell, what has the same id and comes this close in time is one run.
pub(super) const SAME_RUN_GAP: SignedDuration = SignedDuration::from_mins(10);

/// One application.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Spark's id for it, or else the object's name and the time of its review.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub application: String,
    /// The uid of the pod that owns its executors. An id may be used again, with another driver.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub driver: String,
    /// That pod's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub driver_name: String,
    /// When it was first seen.
    pub started: Timestamp,
    /// When it ended, or was last refused if it never had a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Timestamp>,
    /// How it ended: `stopped` if its driver was deleted, and `unknown` if no driver was seen to end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
    /// Until when its pods were followed. Absent if it has had none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub followed: Option<Timestamp>,
    /// Who submitted it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub user: String,
    /// The gravest verdict on any part of it. Absent if it was never judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Outcome>,
    /// The verdict that it would have had without `warn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub would: Option<Outcome>,
    /// The checks that found something.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>", length(max = MAX_CHECKS))]
    pub checks: BTreeSet<String>,
    /// The most that its pods requested at one time.
    #[serde(default)]
    pub reserved: Reserved,
    /// How many of its pods were seen to be OOM-killed.
    #[serde(default)]
    pub oom_kills: u32,
    /// How many ran out of heap.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub heap_failures: u32,
    /// How many were evicted.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub evictions: u32,
    /// Some of its pods were grown after a kill.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rescued: bool,
    /// When the last of its pods that was counted ran out of memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_death: Option<Timestamp>,
    /// What its scheduled pods requested.
    #[serde(default, skip_serializing_if = "Hours::is_zero")]
    pub requested: Hours,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Box<Usage>>,
    /// Known only in cluster mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
}

// The later ones say more. With no doc comments here, the schema is a plain list of words.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum End {
    Unknown,
    Stopped,
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reserved {
    pub executors: u32,
    pub cpu: Cpu,
    pub memory: Memory,
}

impl Run {
    pub fn new(application: &str, started: Timestamp) -> Self {
        Self { application: application.into(), started, ..Self::default() }
    }

    /// Whether it had pods when it was last heard of.
    pub fn is_open(&self) -> bool {
        self.followed.is_some() && self.ended.is_none()
    }

    /// Its end, or else the last that is known of it.
    pub fn last_seen(&self) -> Timestamp {
        self.ended.or(self.followed).unwrap_or(self.started)
    }

    /// The admission of an operator's object or of a client's pod comes before Spark has given an
    /// id, and the run that follows has an entry of its own.
    pub fn is_prelude(&self) -> bool {
        self.application.contains('@')
            && self.followed.is_none()
            && self.verdict != Some(Outcome::Refused)
    }

    /// Whether it was refused, or would have been but for `warn`.
    pub fn holds_refusal(&self) -> bool {
        Outcome::graver(self.verdict, self.would) == Some(Outcome::Refused)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let meets = |a: &Self, b: &Self| {
            a.is_open() || b.started.duration_since(a.last_seen()) <= SAME_RUN_GAP
        };
        // 0.2.0 stored neither a driver nor an end.
        let is_old =
            |run: &Self| run.driver.is_empty() && run.ended.is_none() && run.followed.is_none();
        self.application == other.application
            && if self.driver == other.driver {
                !self.driver.is_empty() || (meets(self, other) && meets(other, self))
            } else {
                (is_old(self) || is_old(other))
                    && self.started.duration_since(other.started).abs() <= SAME_RUN_GAP
            }
    }

    pub fn merge(&mut self, other: &Self) {
        self.started = self.started.min(other.started);
        // An application with no driver pod ends with its last executor, and may then get another.
        let certainty = |run: &Self| match run.end {
            None | Some(End::Unknown) => (None, run.followed, run.ended),
            seen => (seen, None, run.ended),
        };
        if (certainty(other), other.end) > (certainty(self), self.end) {
            (self.end, self.ended) = (other.end, other.ended);
        }
        self.followed = self.followed.max(other.followed);
        let names = [&mut self.user, &mut self.driver, &mut self.driver_name];
        for (own, theirs) in names.into_iter().zip([&other.user, &other.driver, &other.driver_name])
        {
            if own.is_empty() {
                *own = cut(theirs, MAX_NAME_BYTES).into();
            }
        }
        self.verdict = Outcome::graver(self.verdict, other.verdict);
        self.would = Outcome::graver(self.would, other.would);
        self.checks.extend(other.checks.iter().cloned());
        while self.checks.len() > MAX_CHECKS {
            self.checks.pop_last();
        }
        self.reserved = self.reserved.max(other.reserved);
        self.oom_kills = self.oom_kills.max(other.oom_kills);
        self.heap_failures = self.heap_failures.max(other.heap_failures);
        self.evictions = self.evictions.max(other.evictions);
        self.rescued |= other.rescued;
        self.last_death = self.last_death.max(other.last_death);
        self.requested = self.requested.max(other.requested);
        self.language = self.language.or(other.language);
        if let Some(usage) = &other.usage {
            self.usage.get_or_insert_default().merge(usage);
        }
    }
}

impl Reserved {
    pub fn max(self, other: Self) -> Self {
        Self {
            executors: self.executors.max(other.executors),
            cpu: self.cpu.max(other.cpu),
            memory: self.memory.max(other.memory),
        }
    }
}

impl End {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Stopped => "stopped",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
        }
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
pub(super) fn is_zero(count: &u32) -> bool {
    *count == 0
}
