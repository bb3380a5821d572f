//! What a job's pods have died of, by the size that the job declared for them.
//!
//! Every field merges by its maximum or its minimum. So many kills at one size are one, and replicas
//! that see the same kills in any order agree.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Fleet;
use crate::amount::{Amount, Memory};
use crate::manifest::crd::DateTime;
use crate::manifest::status::Cause;
use crate::workload::Pod;

/// The most recent are kept.
const MAX_KILLS: usize = 8;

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
    /// The most pods of its kind that the job had at once.
    pub peers: u32,
    /// The memory limits of the job's other pods, added up.
    pub others: Memory,
    /// The smallest grown limit for which no node was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unschedulable: Option<Memory>,
    /// When the last one died.
    #[schemars(with = "DateTime")]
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
            at,
        }
    }

    pub fn among(self, fleet: Fleet) -> Self {
        Self { peers: fleet.most.max(1), others: fleet.others, ..self }
    }

    fn merge(&mut self, other: &Self) {
        self.limit = self.limit.max(other.limit);
        self.peers = self.peers.max(other.peers);
        self.others = self.others.max(other.others);
        self.unschedulable = self.unschedulable.into_iter().chain(other.unschedulable).min();
        self.at = self.at.max(other.at);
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
            kills.0.iter().map(|it| (it.cause, it.declared, it.limit, it.unschedulable)).collect()
        };
        sizes(self) == sizes(other)
    }

    /// The latest kill of this cause among pods of this size.
    pub fn find(&self, cause: Cause, declared: Declared) -> Option<&Kill> {
        let alike = self.0.iter().filter(|it| it.cause == cause && it.declared.matches(declared));
        alike.max_by_key(|kill| (kill.at, kill.limit))
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.extend(&other.0);
        self.0.sort_by_key(|kill| (kill.cause, kill.declared));
        self.0.dedup_by(|later, kept| {
            let same = (later.cause, later.declared) == (kept.cause, kept.declared);
            if same {
                kept.merge(later);
            }
            same
        });
        self.0.sort_by_key(|kill| Reverse(kill.at));
        self.0.truncate(MAX_KILLS);
        self.0.shrink_to_fit();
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
