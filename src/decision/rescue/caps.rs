//! How far a pod may grow. A grown pod that is refused or never scheduled is worse than the kill.
//!
//! A record says only how much is wanted. Every cap comes from the pod and the cluster.

use crate::amount::{Amount, Memory, bisect};
use crate::checks::Change;
use crate::decision::assessor::Assessor;
use crate::decision::growth::{Cap, Growth};
use crate::decision::repair::{can_be_made, with_request};
use crate::decision::trial::Trial;
use crate::jobs::{Fleet, Kill, next_limit};
use crate::namespace::Held;
use crate::workload::{Pod, Workload};

/// The room for one pod of a job that has been killed.
pub(super) struct Room<'a> {
    limits: Limits<'a>,
    kill: &'a Kill,
    fleet: Fleet,
    declared: Memory,
}

/// The caps that come from the cluster's rules.
struct Limits<'a> {
    assessor: Assessor<'a>,
    /// At its declared size.
    base: &'a Pod,
    /// How many like it the application runs.
    peers: u32,
    /// The limits of the application's other pods.
    others: Memory,
}

impl<'a> Room<'a> {
    pub fn new(assessor: Assessor<'a>, base: &'a Pod, kill: &'a Kill) -> Self {
        let fleet = assessor.circumstances.rescue.fleet;
        // A new run has few of its pods yet, so the run that was killed stands in for it.
        let limits = Limits {
            assessor,
            base,
            peers: fleet.most.max(kill.peers).max(1),
            others: fleet.others.max(kill.others),
        };
        Self { limits, kill, fleet, declared: kill.declared.limit }
    }

    /// Whether `pod` is within the caps that policies set on it alone. The others change by the second.
    pub fn could_have_given(&self, pod: &Pod) -> bool {
        let alone = Limits { peers: 1, others: Memory::default(), ..self.limits };
        let limit = pod.memory.container().limit.unwrap_or_default();
        self.over_max_growth(limit).or_else(|| alone.broken_bound(pod)).is_none()
    }

    pub fn for_new_pod(mut self) -> Growth {
        let base = self.limits.base;
        self.limits.peers = self.limits.peers.max(self.fleet.live.saturating_add(1));
        self.grow(|limit| self.obstacle(limit, None), |limit| changes(base, limit))
    }

    /// A running pod's request stays, so it needs no more of its node, unless that would change its
    /// QoS class, which Kubernetes forbids.
    pub fn for_survivor(self, pod: &Pod) -> Growth {
        let changes = |limit| {
            let request = pod.is_guaranteed().then_some(Change::MemoryRequest(limit));
            [Change::MemoryLimit(limit)].into_iter().chain(request).collect::<Vec<_>>()
        };
        let obstacle = |limit| {
            let resized = || self.limits.broken_rule(&Change::all(pod, &changes(limit)));
            self.obstacle(limit, Some(pod)).or_else(resized)
        };
        self.grow(obstacle, changes)
    }

    fn wanted(&self) -> Memory {
        let heap =
            self.limits.base.heap.as_ref().map(|heap| heap.value).or(self.kill.declared.heap);
        next_limit(self.kill.limit.max(self.declared), heap)
    }

    fn grow(
        &self,
        obstacle: impl Fn(Memory) -> Option<Cap>,
        changes: impl Fn(Memory) -> Vec<Change>,
    ) -> Growth {
        let (to, cap) = largest(self.declared, self.wanted(), obstacle);
        let changes = if to > self.declared { changes(to) } else { Vec::new() };
        Growth { from: self.declared, to, cap, changes }
    }

    fn obstacle(&self, limit: Memory, survivor: Option<&Pod>) -> Option<Cap> {
        let base = self.limits.base;
        if let Some(stuck) = self.kill.unschedulable {
            let last_that_ran =
                if self.kill.limit < stuck { self.kill.limit } else { self.declared };
            if limit > last_that_ran {
                return Some(Cap::Unschedulable(stuck));
            }
        }
        let pod = grown(base, limit);
        let unchangeable = || match &base.memory.pod_limit {
            _ if can_be_made(base, &Change::MemoryLimit(limit)) => None,
            Some(pod_limit) if limit > pod_limit.value => Some(Cap::PodLimit),
            _ => Some(Cap::Fixed),
        };
        self.over_max_growth(limit)
            .or_else(unchangeable)
            .or_else(|| self.limits.obstacle(&pod))
            .or_else(|| self.over_quota(&pod, survivor))
    }

    fn over_max_growth(&self, limit: Memory) -> Option<Cap> {
        let ratio = self.limits.assessor.rules.max_growth();
        (limit > ratio.multiply(self.declared)).then_some(Cap::MaxGrowth(ratio))
    }

    /// All of its peers must fit once they have grown. And since the watches of quotas and of pods
    /// lag each other, this pod alone must also leave room for those that are still to come.
    fn over_quota(&self, grown: &Pod, survivor: Option<&Pod>) -> Option<Cap> {
        let Limits { assessor, base, peers, others } = self.limits;
        let left = assessor.context.namespace.memory_left(base);
        let to_come =
            peers.saturating_sub(self.fleet.live).saturating_sub(survivor.is_none().into());
        let exceeds = |left: Option<Memory>, side: fn(Held) -> Memory| {
            let Some(left) = left else { return false };
            let left = left.minus(others.minus(self.fleet.others));
            let [declared, each] = [base, grown].map(|pod| side(Held::by(pod)));
            let charged = each.minus(survivor.map(|pod| side(Held::by(pod))).unwrap_or_default());
            each > declared
                && (each.times(peers.into()) > left.plus(side(self.fleet.held))
                    || charged.plus(declared.times(to_come.into())) > left)
        };
        (exceeds(left.request, |held| held.requests) || exceeds(left.limit, |held| held.limits))
            .then_some(Cap::Quota(peers))
    }
}

impl Limits<'_> {
    fn obstacle(&self, grown: &Pod) -> Option<Cap> {
        self.broken_bound(grown)
            .or_else(|| self.broken_rule(grown))
            .or_else(|| self.over_node(grown))
    }

    /// A bound that only warns counts too. Exemptions and replacements hold as they always do.
    fn broken_bound(&self, grown: &Pod) -> Option<Cap> {
        if self.assessor.context.bounds.is_empty() {
            return None;
        }
        let [before, after] = [self.base, grown]
            .map(|pod| Trial::of(self.assessor, Workload::around(pod, self.peers, self.others)));
        let broken = after.found.iter().find(|it| {
            it.finding.policy.is_some()
                && it.exemption.is_none()
                && it.finding.is_new_or_worse(before.findings())
        })?;
        Some(Cap::Policy(broken.policy?.name.clone()))
    }

    fn broken_rule(&self, grown: &Pod) -> Option<Cap> {
        let namespace = self.assessor.context.namespace;
        if !namespace.forbids(self.base, grown) {
            return None;
        }
        let mut breaches = namespace.limit_range_breaches(grown).into_iter();
        let broken = breaches.find(|breach| breach.id.resource == Memory::KEY);
        Some(broken.map_or(Cap::Quota(self.peers), |breach| Cap::LimitRange(breach.rule)))
    }

    /// A pod cannot use more than its node has, so its limit counts as well as its request.
    fn over_node(&self, grown: &Pod) -> Option<Cap> {
        let cpu = grown.cpu.whole_pod().request.unwrap_or_default();
        let most = self.assessor.context.nodes.most_memory(cpu)?;
        let needs = grown.memory.whole_pod().request.max(grown.memory.container().limit)?;
        (needs > most).then_some(Cap::Node(most))
    }
}

fn changes(pod: &Pod, limit: Memory) -> Vec<Change> {
    with_request(pod, Change::MemoryLimit(limit))
}

fn grown(pod: &Pod, limit: Memory) -> Pod {
    Change::all(pod, &changes(pod, limit))
}

/// The largest limit from `least` to `wanted` that meets no obstacle, and what the next MiB meets.
fn largest(
    least: Memory,
    wanted: Memory,
    obstacle: impl Fn(Memory) -> Option<Cap>,
) -> (Memory, Option<Cap>) {
    let Some(cap) = obstacle(wanted) else {
        return (wanted, None);
    };
    let (start, end) = (least.whole_mib(), wanted.round_up().whole_mib());
    let fits = bisect::largest(start + 1, end.saturating_sub(1), |mib| {
        obstacle(Memory::mib(mib)).is_none()
    })
    .unwrap_or(start);
    (Memory::mib(fits).max(least), obstacle(Memory::mib(fits + 1)).or(Some(cap)))
}
