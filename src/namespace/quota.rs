//! A ResourceQuota: which pods it counts, and how many of them it can ever hold.

use k8s_openapi::api::core::v1 as core;

use super::{Breach, Constraint, Quantities, RuleId, amount};
use crate::amount::{Amount, Cpu, Memory, quantity};
use crate::text;
use crate::workload::{Allowance, Counted, Demand, Measure, Pair, Pod, Resource, Role, Total};

/// A ResourceQuota. Verdicts rest on its hard limits, since what is in use changes by the second.
#[derive(Clone, Debug)]
pub struct Quota {
    title: String,
    cpu: Pair<Cpu>,
    memory: Pair<Memory>,
    memory_used: Pair<Memory>,
    pods: Option<u64>,
    scopes: Vec<core::ScopedResourceSelectorRequirement>,
}

/// How many executors a quota can ever hold beside their driver.
pub struct Capacity {
    pub executors: u64,
    /// The hard limit that runs out first, as in [`Breach::rule`].
    pub rule: String,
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

    fn read(object: &core::ResourceQuota, hard: &Quantities) -> Self {
        let spec = object.spec.clone().unwrap_or_default();
        let mut scopes = spec.scope_selector.and_then(|s| s.match_expressions).unwrap_or_default();
        scopes.extend(spec.scopes.into_iter().flatten().map(|scope_name| {
            core::ScopedResourceSelectorRequirement {
                scope_name,
                operator: "Exists".into(),
                values: None,
            }
        }));
        let count = |key| quantity::whole(&hard.as_ref()?.get(key)?.0);
        let name = text::name(object.metadata.name.as_deref().unwrap_or_default());
        Self {
            title: format!("ResourceQuota {name}"),
            cpu: pair(hard),
            memory: pair(hard),
            memory_used: pair(object.status.as_ref().map_or(&None, |status| &status.used)),
            pods: ["pods", "count/pods"].into_iter().filter_map(count).min(),
            scopes,
        }
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub(super) fn counts_cpu_limits(&self) -> bool {
        self.cpu.limit.is_some()
    }

    pub(super) fn counts_memory(&self) -> bool {
        self.memory.request.or(self.memory.limit).is_some()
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
        let Some(last) = pods.last() else {
            return Vec::new();
        };
        let mut breaches = self.exceeded(self.cpu, &pods, |pod| &pod.cpu);
        breaches.extend(self.exceeded(self.memory, &pods, |pod| &pod.memory));
        let count = pods.len() as u64;
        breaches.extend(self.pods.filter(|&hard| count > hard).map(|hard| Breach {
            role: last.role,
            id: self.rule_id("pods", Constraint::Count),
            origin: None,
            rule: self.count_rule(hard),
            actual: text::counted(count, "pod"),
            excess: count - hard,
            demand: None,
        }));
        breaches
    }

    pub(super) fn memory_left(&self) -> Pair<Memory> {
        let left = |side: fn(Pair<Memory>) -> Option<Memory>| {
            Some(side(self.memory)?.minus(side(self.memory_used).unwrap_or_default()))
        };
        Pair { request: left(|pair| pair.request), limit: left(|pair| pair.limit) }
    }

    pub(super) fn capacity(&self, driver: Option<&Pod>, executor: &Pod) -> Option<Capacity> {
        if self.applies_to(executor) != Some(true) {
            return None;
        }
        let driver = driver.filter(|driver| self.applies_to(driver) == Some(true));
        let by_count = self.pods.map(|hard| Capacity {
            executors: hard.saturating_sub(driver.is_some().into()),
            rule: self.count_rule(hard),
        });
        let by_cpu = self.capacities(self.cpu, driver.map(|pod| &pod.cpu), &executor.cpu);
        let by_memory =
            self.capacities(self.memory, driver.map(|pod| &pod.memory), &executor.memory);
        by_cpu
            .into_iter()
            .chain(by_memory)
            .chain([by_count])
            .flatten()
            .min_by_key(|it| it.executors)
    }

    fn capacities<A: Amount>(
        &self,
        hard: Pair<A>,
        driver: Option<&Allowance<A>>,
        executor: &Allowance<A>,
    ) -> [Option<Capacity>; 2] {
        let side = |name, of: fn(Pair<A>) -> Option<A>| {
            let hard = of(hard)?;
            let room = hard.minus(driver.and_then(|it| of(it.whole_pod())).unwrap_or_default());
            Some(Capacity {
                executors: room.units().checked_div(of(executor.whole_pod())?.units())?,
                rule: self.total_rule(name, hard),
            })
        };
        [side("requests", |pair| pair.request), side("limits", |pair| pair.limit)]
    }

    fn count_rule(&self, hard: u64) -> String {
        format!("{} allows {} in all", self.title, text::counted(hard, "pod"))
    }

    fn total_rule<A: Amount>(&self, side: &str, hard: A) -> String {
        format!("{} allows {} {side} of {hard} in all", self.title, A::NOUN)
    }

    fn rule_id(&self, resource: &'static str, constraint: Constraint) -> RuleId {
        RuleId { object: self.title.clone(), resource, constraint }
    }

    fn exceeded<A: Amount>(
        &self,
        hard: Pair<A>,
        pods: &[&Pod],
        allowance: fn(&Pod) -> &Allowance<A>,
    ) -> Vec<Breach> {
        let side = |constraint, name: &str, of: fn(Pair<A>) -> Option<A>, measure: Measure| {
            let hard = of(hard)?;
            let shares =
                || pods.iter().filter_map(|&pod| Some((pod, of(allowance(pod).whole_pod())?)));
            let total = A::total(shares().map(|(_, share)| share));
            if total <= hard {
                return None;
            }
            let (largest, _) = shares().max_by_key(|&(_, share)| share)?;
            let excess = total.minus(hard);
            let own = A::total(pods.iter().filter_map(|pod| of(allowance(pod).container())));
            let parts: Vec<String> = shares()
                .map(|(pod, share)| match pod.role {
                    Role::Driver => format!("{share} for the driver"),
                    Role::Executor => format!("{share} for one executor"),
                    Role::Worker => format!("{share} for one worker"),
                })
                .collect();
            Some(Breach {
                role: largest.role,
                id: self.rule_id(A::KEY, constraint),
                origin: None,
                rule: self.total_rule(name, hard),
                actual: format!("{} {name} of {total} ({})", A::NOUN, parts.join(", ")),
                excess: excess.units(),
                demand: Some(Demand::Total(Total {
                    measure,
                    most: hard.minus(total.minus(own)).units(),
                    counts_driver: pods.iter().any(|pod| pod.role != Role::Executor),
                    executors: if pods.iter().any(|pod| pod.role == Role::Executor) {
                        Counted::One
                    } else {
                        Counted::None
                    },
                })),
            })
        };
        let requests = side(
            Constraint::TotalRequests,
            "requests",
            |pair| pair.request,
            Measure::Request(Resource::of::<A>()),
        );
        let limits = side(
            Constraint::TotalLimits,
            "limits",
            |pair| pair.limit,
            Measure::Limit(Resource::of::<A>()),
        );
        requests.into_iter().chain(limits).collect()
    }
}

fn pair<A: Amount>(amounts: &Quantities) -> Pair<A> {
    let requests = [A::KEY.to_owned(), format!("requests.{}", A::KEY)];
    Pair {
        request: requests.iter().filter_map(|key| amount(amounts, key)).min(),
        limit: amount(amounts, &format!("limits.{}", A::KEY)),
    }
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
