//! A ResourceQuota: which pods it counts, and how many of them it can ever hold.

use k8s_openapi::api::core::v1 as core;

use super::{Breach, Constraint, ResourceList, RuleId, amount};
use crate::amount::{Amount, Cpu, quantity};
use crate::text;
use crate::workload::{Counted, Demand, Measure, Pod, Resource, Role, Total};

/// A ResourceQuota. Verdicts rest on its hard limits, since what is in use changes by the second.
#[derive(Clone, Debug)]
pub struct Quota {
    title: String,
    limits: Vec<HardLimit>,
    scopes: Vec<core::ScopedResourceSelectorRequirement>,
}

/// In millicores, bytes or pods.
#[derive(Clone, Copy, Debug)]
struct HardLimit {
    /// The request or the limit that it adds up. `None` if it counts pods.
    measure: Option<Measure>,
    most: u64,
    used: u64,
}

/// How many executors a quota can ever hold beside their driver.
pub struct Capacity {
    pub executors: u64,
    /// The hard limit that runs out first, as in [`Breach::rule`].
    pub rule: String,
}

/// One hard limit of a quota to which some pod would be charged. Amounts are in the limit's units.
#[derive(Clone, Copy)]
pub struct Charge<'a> {
    quota: &'a Quota,
    limit: HardLimit,
    /// That pod's.
    share: u64,
}

impl Charge<'_> {
    /// What any pod takes of it.
    pub fn of(self, pod: &Pod) -> u64 {
        let share = self.limit.share_of(pod).filter(|_| self.quota.applies_to(pod) == Some(true));
        share.unwrap_or_default()
    }

    pub fn used(self) -> u64 {
        self.limit.used
    }

    pub fn left(self) -> u64 {
        self.limit.most.saturating_sub(self.limit.used)
    }

    /// For how many more such pods.
    pub fn room(self) -> u64 {
        self.left().checked_div(self.share).unwrap_or(u64::MAX)
    }

    pub fn rule(self) -> String {
        self.quota.rule(self.limit)
    }

    pub fn show(self, amount: u64) -> String {
        self.limit
            .measure
            .map_or_else(|| text::counted(amount, "pod"), |it| it.resource().show(amount))
    }

    /// Such as `ResourceQuota team to CPU requests of 8 CPUs`, which would leave this much `more`.
    pub fn raised_for(self, more: u64) -> String {
        let raised = HardLimit { most: self.limit.used.saturating_add(more), ..self.limit };
        format!("{} to {}", self.quota.title, raised.describe())
    }
}

impl Quota {
    /// A quota in a cluster, which applies only once its controller has written `status.hard`.
    pub fn enforced(object: &core::ResourceQuota) -> Self {
        Self::read(object, object.status.as_ref().map_or(&None, |status| &status.hard))
    }

    /// A quota in a file, as it will apply.
    pub fn declared(object: &core::ResourceQuota) -> Self {
        match object.spec.as_ref().filter(|spec| spec.hard.is_some()) {
            Some(spec) => Self::read(object, &spec.hard),
            None => Self::enforced(object),
        }
    }

    fn read(object: &core::ResourceQuota, hard: &ResourceList) -> Self {
        let spec = object.spec.clone().unwrap_or_default();
        let mut scopes = spec.scope_selector.and_then(|s| s.match_expressions).unwrap_or_default();
        scopes.extend(spec.scopes.into_iter().flatten().map(|scope_name| {
            core::ScopedResourceSelectorRequirement {
                scope_name,
                operator: "Exists".into(),
                values: None,
            }
        }));
        let used = object.status.as_ref().map_or(&None, |status| &status.used);
        let measures =
            [Resource::Cpu, Resource::Memory].map(|it| [Measure::Request(it), Measure::Limit(it)]);
        let limits = measures.into_iter().flatten().map(Some).chain([None]).filter_map(|measure| {
            let used = stated(used, measure).unwrap_or_default();
            Some(HardLimit { measure, most: stated(hard, measure)?, used })
        });
        let name = text::name(object.metadata.name.as_deref().unwrap_or_default());
        Self { title: format!("ResourceQuota {name}"), limits: limits.collect(), scopes }
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// What is not in use, if it limits this measure.
    pub(super) fn left(&self, measure: Measure) -> Option<u64> {
        self.left_beside(measure, 0)
    }

    /// Its status and the pods come by different watches, so it may not yet count all that is `seen`.
    pub(super) fn left_beside(&self, measure: Measure, seen: u64) -> Option<u64> {
        let limit = self.limits.iter().find(|limit| limit.measure == Some(measure))?;
        let used = if self.scopes.is_empty() { limit.used.max(seen) } else { limit.used };
        Some(limit.most.saturating_sub(used))
    }

    /// `None` when a scope turns on something that is not known.
    pub(super) fn applies_to(&self, pod: &Pod) -> Option<bool> {
        let matches = || self.scopes.iter().map(|scope| in_scope(scope, pod));
        if matches().any(|matched| matched == Some(false)) {
            return Some(false);
        }
        matches().all(|matched| matched.is_some()).then_some(true)
    }

    pub(super) fn breaches(&self, pods: &[&Pod]) -> Vec<Breach> {
        let pods: Vec<&Pod> =
            pods.iter().copied().filter(|pod| self.applies_to(pod) == Some(true)).collect();
        self.limits.iter().filter_map(|&limit| self.breach(limit, &pods)).collect()
    }

    fn breach(&self, limit: HardLimit, pods: &[&Pod]) -> Option<Breach> {
        let shares = || pods.iter().filter_map(|pod| Some((pod.role, limit.share_of(pod)?)));
        let total = shares().map(|(_, share)| share).fold(0, u64::saturating_add);
        let excess = total.checked_sub(limit.most).filter(|&excess| excess > 0)?;
        let (role, _) = shares().max_by_key(|&(_, share)| share)?;
        let mut actual = HardLimit { most: total, ..limit }.describe();
        let demand = limit.measure.map(|measure| {
            let parts = shares().map(|(role, share)| {
                let whose = if role == Role::Driver { "the" } else { "one" };
                format!("{} for {whose} {role}", measure.resource().show(share))
            });
            actual = format!("{actual} ({})", parts.collect::<Vec<_>>().join(", "));
            let own = pods.iter().filter_map(|pod| measure.of(pod.amounts()));
            let of_sidecars = own.fold(total, u64::saturating_sub);
            let has_executor = pods.iter().any(|pod| pod.role == Role::Executor);
            Demand::Total(Total {
                measure,
                most: limit.most.saturating_sub(of_sidecars),
                counts_driver: pods.iter().any(|pod| pod.role != Role::Executor),
                executors: if has_executor { Counted::One } else { Counted::None },
            })
        });
        let (resource, constraint) = match limit.measure {
            Some(Measure::Request(resource)) => (resource.key(), Constraint::TotalRequests),
            Some(limits) => (limits.resource().key(), Constraint::TotalLimits),
            None => ("pods", Constraint::Count),
        };
        let id = RuleId { object: self.title.clone(), resource, constraint };
        Some(Breach { role, id, origin: None, rule: self.rule(limit), actual, excess, demand })
    }

    pub(super) fn capacity(&self, driver: Option<&Pod>, executor: &Pod) -> Option<Capacity> {
        if self.applies_to(executor) != Some(true) {
            return None;
        }
        let driver = driver.filter(|driver| self.applies_to(driver) == Some(true));
        let of_each = self.limits.iter().filter_map(|&limit| {
            let taken = driver.and_then(|driver| limit.share_of(driver)).unwrap_or_default();
            Some((limit.most.saturating_sub(taken).checked_div(limit.share_of(executor)?)?, limit))
        });
        let (executors, limit) = of_each.min_by_key(|&(executors, _)| executors)?;
        Some(Capacity { executors, rule: self.rule(limit) })
    }

    pub(super) fn charges(&self, pod: &Pod) -> impl Iterator<Item = Charge<'_>> {
        let limits = self.limits.iter().filter(|_| self.applies_to(pod) == Some(true));
        limits.filter_map(|&limit| Some(Charge { quota: self, limit, share: limit.share_of(pod)? }))
    }

    fn rule(&self, limit: HardLimit) -> String {
        format!("{} allows {} in all", self.title, limit.describe())
    }
}

impl HardLimit {
    /// What the pod is charged, with its sidecars.
    fn share_of(self, pod: &Pod) -> Option<u64> {
        self.measure.map_or(Some(1), |measure| measure.of(pod.whole_amounts()))
    }

    /// Such as `CPU limits of 4 CPUs`.
    fn describe(self) -> String {
        let Some(measure) = self.measure else { return text::counted(self.most, "pod") };
        let side = if matches!(measure, Measure::Request(_)) { "requests" } else { "limits" };
        let resource = measure.resource();
        format!("{} {side} of {}", resource.noun(), resource.show(self.most))
    }
}

/// The lowest of the keys under which a quota can state this measure, or with none a count of pods.
fn stated(quantities: &ResourceList, measure: Option<Measure>) -> Option<u64> {
    let keys = match measure {
        Some(Measure::Request(it)) => vec![it.key().into(), format!("requests.{}", it.key())],
        Some(limit) => vec![format!("limits.{}", limit.resource().key())],
        None => vec!["pods".into(), "count/pods".into()],
    };
    let read = |key: &String| match measure.map(Measure::resource) {
        Some(Resource::Cpu) => amount(quantities, key).map(Cpu::units),
        _ => quantity::whole(&quantities.as_ref()?.get(key)?.0),
    };
    keys.iter().filter_map(read).min()
}

fn in_scope(scope: &core::ScopedResourceSelectorRequirement, pod: &Pod) -> Option<bool> {
    let traits = &pod.quota_traits;
    let has_requests = pod.cpu.request.is_some() || pod.memory.request.is_some();
    match scope.scope_name.as_str() {
        "Terminating" => traits.terminating,
        "NotTerminating" => traits.terminating.map(|terminating| !terminating),
        "BestEffort" => has_requests.then_some(false),
        "NotBestEffort" => has_requests.then_some(true),
        "PriorityClass" => {
            let class = traits.priority_class.as_ref()?;
            let listed = scope.values.iter().flatten().any(|value| value == class);
            match scope.operator.as_str() {
                "In" => Some(listed),
                "NotIn" => Some(!listed),
                "Exists" => Some(!class.is_empty()),
                "DoesNotExist" => Some(class.is_empty()),
                _ => None,
            }
        }
        "CrossNamespacePodAffinity" => traits.has_affinity.filter(|has| !has),
        "VolumeAttributesClass" => Some(false),
        _ => None,
    }
}
