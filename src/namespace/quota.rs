use k8s_openapi::api::core::v1 as core;

use super::{Breach, Constraint, Quantities, Remedy, RuleId, Target, amount};
use crate::amount::{Amount, Cpu, Memory, quantity};
use crate::text;
use crate::workload::{Allowance, Pair, Pod, Role};

/// A ResourceQuota's hard limits. What is in use changes by the second, so it is not judged.
#[derive(Clone, Debug)]
pub struct Quota {
    title: String,
    cpu: Pair<Cpu>,
    memory: Pair<Memory>,
    pods: Option<u64>,
    scopes: Vec<core::ScopedResourceSelectorRequirement>,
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
            cpu: hard_pair(hard),
            memory: hard_pair(hard),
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
        let mut breaches = self.exceeded(self.cpu, &pods, |pod| &pod.cpu, Remedy::Cpu);
        breaches.extend(self.exceeded(self.memory, &pods, |pod| &pod.memory, Remedy::Memory));
        let count = pods.len() as u64;
        breaches.extend(self.pods.filter(|&hard| count > hard).map(|hard| Breach {
            role: last.role,
            id: self.rule_id("pods", Constraint::Count),
            origin: None,
            rule: format!("{} allows {} in all", self.title, text::counted(hard, "pod")),
            actual: text::counted(count, "pod"),
            excess: count - hard,
            remedy: None,
        }));
        breaches
    }

    fn rule_id(&self, resource: &'static str, constraint: Constraint) -> RuleId {
        RuleId { object: self.title.clone(), resource, constraint }
    }

    fn exceeded<A: Amount>(
        &self,
        hard: Pair<A>,
        pods: &[&Pod],
        allowance: fn(&Pod) -> &Allowance<A>,
        remedy: fn(Target<A>) -> Remedy,
    ) -> Vec<Breach> {
        let side =
            |constraint, name: &str, of: fn(Pair<A>) -> Option<A>, target: fn(A) -> Target<A>| {
                let hard = of(hard)?;
                let shares =
                    || pods.iter().filter_map(|&pod| Some((pod, of(allowance(pod).whole_pod())?)));
                let total = A::total(shares().map(|(_, share)| share));
                if total <= hard {
                    return None;
                }
                let (largest, _) = shares().max_by_key(|&(_, share)| share)?;
                let excess = total.minus(hard);
                let parts: Vec<String> = shares()
                    .map(|(pod, share)| match pod.role {
                        Role::Driver => format!("{share} for the driver"),
                        Role::Executor => format!("{share} for one executor"),
                    })
                    .collect();
                Some(Breach {
                    role: largest.role,
                    id: self.rule_id(A::KEY, constraint),
                    origin: None,
                    rule: format!("{} allows {} {name} of {hard} in all", self.title, A::NOUN),
                    actual: format!("{} {name} of {total} ({})", A::NOUN, parts.join(", ")),
                    excess: excess.units(),
                    remedy: of(allowance(largest).container())
                        .map(|own| remedy(target(own.minus(excess)))),
                })
            };
        let requests =
            side(Constraint::TotalRequests, "requests", |pair| pair.request, Target::RequestAtMost);
        let limits =
            side(Constraint::TotalLimits, "limits", |pair| pair.limit, Target::LimitAtMost);
        requests.into_iter().chain(limits).collect()
    }
}

fn hard_pair<A: Amount>(hard: &Quantities) -> Pair<A> {
    let requests = [A::KEY.to_owned(), format!("requests.{}", A::KEY)];
    Pair {
        request: requests.iter().filter_map(|key| amount(hard, key)).min(),
        limit: amount(hard, &format!("limits.{}", A::KEY)),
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
