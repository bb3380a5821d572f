//! What a namespace demands of pods, as plain data: its LimitRanges and ResourceQuotas.

mod held;
mod index;
mod limit_range;
mod nodes;
mod quota;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

pub use self::held::Held;
pub use self::index::{Fact, Namespaces};
pub use self::limit_range::LimitRange;
pub use self::nodes::{Host, Node, Nodes};
pub use self::quota::{Capacity, Charge, Quota};
use crate::amount::{Amount, Memory};
use crate::workload::{Demand, Measure, Origin, Pair, Pod, Resource, Role};

/// Not a B-tree, whose smallest node has room for 11: there may be many thousands of namespaces.
pub type Labels = HashMap<String, String>;

/// The one label that every namespace has.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Debug, Default)]
pub struct Namespace {
    /// `None` if they are not known.
    pub labels: Option<Arc<Labels>>,
    pub limit_ranges: Vec<Arc<LimitRange>>,
    pub quotas: Vec<Arc<Quota>>,
}

/// A rule for which Kubernetes would refuse a pod.
#[derive(Debug)]
pub struct Breach {
    pub role: Role,
    pub id: RuleId,
    /// The origin of the amount at fault, if one value is to blame.
    pub origin: Option<Origin>,
    /// The rule, without the pod's amounts: `LimitRange small allows a container at most 2 CPUs`.
    pub rule: String,
    /// What the pod would have.
    pub actual: String,
    pub excess: u64,
    /// What would bring the job within it, if its sizes can.
    pub demand: Option<Demand>,
}

/// Names one rule of one LimitRange or ResourceQuota.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleId {
    /// The object's kind and name.
    pub object: String,
    /// `cpu`, `memory` or `pods`.
    pub resource: &'static str,
    pub constraint: Constraint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    Max(Scope),
    Min(Scope),
    Ratio(Scope),
    TotalRequests,
    TotalLimits,
    Count,
}

/// What a rule of a LimitRange is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Container,
    Pod,
}

impl Namespace {
    /// Fills in the limits and requests that the API server would.
    pub fn apply_defaults(&self, pod: &mut Pod) {
        limit_range::apply_defaults(&self.limit_ranges, &mut pod.cpu, |range| &range.cpu);
        limit_range::apply_defaults(&self.limit_ranges, &mut pod.memory, |range| &range.memory);
    }

    pub fn limit_range_breaches(&self, pod: &Pod) -> Vec<Breach> {
        self.limit_ranges.iter().flat_map(|range| range.breaches(pod)).collect()
    }

    /// The hard limits that these pods exceed together, even in an empty namespace.
    pub fn quota_breaches(&self, pods: &[&Pod]) -> Vec<Breach> {
        self.quotas.iter().flat_map(|quota| quota.breaches(pods)).collect()
    }

    /// The fewest executors that any quota can hold beside the driver, even in an empty namespace.
    pub fn capacity(&self, driver: Option<&Pod>, executor: &Pod) -> Option<Capacity> {
        let of_each = self.quotas.iter().filter_map(|quota| quota.capacity(driver, executor));
        of_each.min_by_key(|capacity| capacity.executors)
    }

    /// The hard limits to which this pod is sure to be charged.
    pub fn charges(&self, pod: &Pod) -> impl Iterator<Item = Charge<'_>> {
        self.quotas.iter().flat_map(|quota| quota.charges(pod))
    }

    /// The least that is left of the quotas on this measure to which this pod might be charged.
    pub fn quota_left(&self, pod: &Pod, measure: Measure) -> Option<u64> {
        let charged = self.quotas.iter().filter(|quota| quota.applies_to(pod) != Some(false));
        charged.filter_map(|quota| quota.left(measure)).min()
    }

    /// The same for memory, when the namespace's pods are known to hold at least what is `seen`.
    pub fn memory_left(&self, pod: &Pod, seen: Held) -> Pair<Memory> {
        let left = |measure, seen: Memory| {
            let charged = self.quotas.iter().filter(|quota| quota.applies_to(pod) != Some(false));
            charged
                .filter_map(|it| it.left_beside(measure, seen.units()))
                .min()
                .map(Memory::from_units)
        };
        Pair {
            request: left(Measure::Request(Resource::Memory), seen.requests),
            limit: left(Measure::Limit(Resource::Memory), seen.limits),
        }
    }

    /// Whether changing a pod from `before` to `after` breaks a rule, or breaks one further.
    pub fn forbids(&self, before: &Pod, after: &Pod) -> bool {
        let breaches =
            |pod| self.limit_range_breaches(pod).into_iter().chain(self.quota_breaches(&[pod]));
        breaches(after)
            .any(|new| !breaches(before).any(|old| old.id == new.id && old.excess >= new.excess))
    }

    /// The object that would refuse this pod for having no CPU limit.
    pub fn demands_cpu_limit(&self, pod: &Pod) -> Option<&str> {
        // A quota demands nothing of the containers of a pod that has any pod-level resources.
        let sized_as_a_whole = pod.cpu.pod_request.is_some()
            || pod.cpu.pod_limit.is_some()
            || pod.memory.pod_request.is_some()
            || pod.memory.pod_limit.is_some();
        let quota = self.quotas.iter().find(|quota| {
            !sized_as_a_whole
                && quota.left(Measure::Limit(Resource::Cpu)).is_some()
                && quota.applies_to(pod) == Some(true)
        });
        let range = || self.limit_ranges.iter().find(|range| range.demands_cpu_limit(pod));
        quota.map(|it| it.title()).or_else(|| range().map(|it| it.title()))
    }
}

type ResourceList = Option<BTreeMap<String, Quantity>>;

fn amount<A: Amount>(quantities: &ResourceList, key: &str) -> Option<A> {
    A::from_quantity(&quantities.as_ref()?.get(key)?.0)
}
