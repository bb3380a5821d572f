//! How far a pod may grow. A grown pod that is refused or never scheduled is worse than the kill,
//! and so is a neighbour that finds its quota full.
//!
//! A record says only how much is wanted. Every cap comes from the pod and the cluster.

use crate::amount::{Amount, Memory, bisect};
use crate::checks::Change;
use crate::decision::assessor::Assessor;
use crate::decision::growth::{Cap, Growth};
use crate::decision::repair::{can_be_made, request_has_room};
use crate::decision::trial::Trial;
use crate::jobs::{Commitments, Fleet, Kill, next_limit};
use crate::manifest::placement::Scheduler;
use crate::namespace::{Held, Node};
use crate::workload::{Pair, Pod, Role, Workload};

/// The room for one pod of a job that has been killed.
#[derive(Clone, Copy)]
pub(super) struct GrowthRoom<'a> {
    assessor: Assessor<'a>,
    /// At its declared size.
    base: &'a Pod,
    kill: &'a Kill,
    fleet: Fleet,
    /// How many like it the application runs.
    peers: u32,
    /// The limits of the application's other pods.
    others: Memory,
}

impl<'a> GrowthRoom<'a> {
    pub fn new(assessor: Assessor<'a>, base: &'a Pod, kill: &'a Kill) -> Self {
        let fleet = assessor.circumstances.rescue.fleet;
        // A driver comes before its executors, so the run that was killed stands in for them.
        let others = if base.role == Role::Driver { kill.others } else { Memory::default() };
        Self {
            assessor,
            base,
            kill,
            fleet,
            peers: fleet.most.max(1),
            others: others.max(fleet.others),
        }
    }

    /// Whether `pod` is within the caps that policies set on it alone. The others change by the second.
    pub fn could_have_given(self, pod: &Pod) -> bool {
        let alone = Self { peers: 1, others: Memory::default(), ..self };
        let limit = pod.memory.container().limit.unwrap_or_default();
        self.over_max_growth(limit).or_else(|| alone.broken_bound(pod)).is_none()
    }

    /// A request that equalled its limit rises with it, as far as it may.
    pub fn for_new_pod(self) -> Growth {
        let room = Self { peers: self.peers.max(self.fleet.live.saturating_add(1)), ..self };
        let has = self.base.memory.container();
        let gave_back_both = self.fleet.unschedulable.is_some() && self.base.is_guaranteed();
        room.grow(self.base, has.request == has.limit, gave_back_both)
    }

    /// A running pod's request stays, so it needs no more of its node. In a Guaranteed pod it has
    /// to follow, since Kubernetes lets no resize change the QoS class.
    pub fn for_survivor(self, pod: &Pod) -> Growth {
        self.grow(pod, pod.is_guaranteed(), pod.is_guaranteed())
    }

    /// With `is_tied`, what caps the request caps the limit too.
    fn grow(self, pod: &Pod, request_follows: bool, is_tied: bool) -> Growth {
        let declared = self.kill.declared.limit;
        let heap = self.base.heap.as_ref().map(|heap| heap.value).or(self.kill.declared.heap);
        let wanted = next_limit(self.kill.limit.max(declared), heap);
        let (most_request, request_cap) = if request_follows {
            let most_on_a_node = self.most_on_a_node();
            largest(declared, wanted, |request| self.request_obstacle(pod, request, most_on_a_node))
        } else {
            (Memory::default(), None)
        };
        let changes = |limit: Memory| {
            let request = Some(limit.min(most_request))
                .filter(|&it| request_follows && Some(it) > pod.memory.container().request);
            let request = request.map(Change::MemoryRequest);
            [Change::MemoryLimit(limit)].into_iter().chain(request).collect::<Vec<_>>()
        };
        let (to, cap) = largest(declared, wanted, |limit| {
            let of_request = || request_cap.clone().filter(|_| is_tied && limit > most_request);
            self.limit_obstacle(pod, &Change::all(pod, &changes(limit)), limit).or_else(of_request)
        });
        let changes = if to > declared { changes(to) } else { Vec::new() };
        Growth { from: declared, to, cap, changes }
    }

    fn limit_obstacle(self, pod: &Pod, grown: &Pod, limit: Memory) -> Option<Cap> {
        let unchangeable = || match &self.base.memory.pod_limit {
            _ if self.kill.rejected => Some(Cap::Rejected),
            _ if can_be_made(self.base, &Change::MemoryLimit(limit)) => None,
            Some(pod_limit) if limit > pod_limit.value => Some(Cap::PodLimit),
            _ => Some(Cap::Fixed),
        };
        let left = self.quota_left().limit;
        self.over_max_growth(limit)
            .or_else(unchangeable)
            .or_else(|| self.broken_bound(grown))
            .or_else(|| self.broken_rule(grown))
            .or_else(|| self.over_quota(pod, grown, left?, |held| held.limits))
    }

    fn request_obstacle(
        self,
        pod: &Pod,
        request: Memory,
        most_on_a_node: Option<Memory>,
    ) -> Option<Cap> {
        let grown = Change::all(pod, &[Change::MemoryRequest(request)]);
        if self.base.placement.scheduler != Scheduler::Kubernetes || self.fleet.has_own_limits {
            Some(Cap::OtherController)
        } else if let Some(request) = self.fleet.unschedulable {
            Some(Cap::Unschedulable(request))
        } else if !request_has_room(self.base, request) {
            Some(Cap::PodLimit)
        } else if let Some(most) = most_on_a_node.filter(|&most| Held::by(&grown).requests > most) {
            Some(Cap::Node(most))
        } else {
            let left = self.quota_left().request?;
            self.over_quota(pod, &grown, left, |held| held.requests)
        }
    }

    fn over_max_growth(self, limit: Memory) -> Option<Cap> {
        let ratio = self.assessor.rules.max_growth();
        (limit > ratio.multiply(self.kill.declared.limit)).then_some(Cap::MaxGrowth(ratio))
    }

    /// A tenth is left to DaemonSets. If no node would take the pod as it was declared, an
    /// autoscaler is at work, and the nodes that exist say nothing.
    fn most_on_a_node(self) -> Option<Memory> {
        let cpu = self.base.cpu.whole_pod().request.unwrap_or_default();
        let requests = Node { cpu, memory: Held::by(self.base).requests };
        let largest = self.assessor.context.nodes.most_memory(&self.base.placement, requests)?;
        Some(Memory::from_units(largest.units() / 10 * 9).round_down())
    }

    fn quota_left(self) -> Pair<Memory> {
        let charged = self.assessor.circumstances.rescue.commitments.charged;
        self.assessor.context.namespace.memory_left(self.base, charged)
    }

    /// What every application may yet need at its declared size is set aside. All growth together
    /// gets half of the rest, since the watches lag and other pods come too.
    fn over_quota(
        self,
        pod: &Pod,
        grown: &Pod,
        left: Memory,
        side: fn(Held) -> Memory,
    ) -> Option<Cap> {
        let Commitments { missing, grown: all_growth, promised, rivals, .. } =
            self.assessor.circumstances.rescue.commitments;
        let [declared, before, after] = [self.base, pod, grown].map(|it| side(Held::by(it)));
        let newcomers = declared.times(self.peers.saturating_sub(self.fleet.most).into());
        let set_aside = side(missing).plus(newcomers).plus(self.others.minus(self.fleet.others));
        let budget = left.plus(side(all_growth)).minus(set_aside).units() / 2;

        let (peers, each) = (u64::from(self.peers), after.minus(declared).units());
        let fits = each <= budget / (peers + u64::from(rivals))
            && each <= budget.saturating_sub(side(promised).units()) / peers
            && after.minus(before).units() <= budget.saturating_sub(side(all_growth).units());
        (!fits).then_some(Cap::Quota(self.peers))
    }

    /// A bound that only warns counts too. Exemptions and replacements hold as they always do.
    fn broken_bound(self, grown: &Pod) -> Option<Cap> {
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

    fn broken_rule(self, grown: &Pod) -> Option<Cap> {
        let namespace = self.assessor.context.namespace;
        if !namespace.forbids(self.base, grown) {
            return None;
        }
        let mut breaches = namespace.limit_range_breaches(grown).into_iter();
        let broken = breaches.find(|breach| breach.id.resource == Memory::KEY);
        Some(broken.map_or(Cap::Quota(self.peers), |breach| Cap::LimitRange(breach.rule)))
    }
}

/// The largest amount from `least` to `wanted` that meets no obstacle, and what the next MiB meets.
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
