//! A LimitRange: the defaults that it gives a pod, and the bounds that the pod must keep.

use std::sync::Arc;

use k8s_openapi::api::core::v1 as core;

use super::{Breach, Constraint, RuleId, Scope, amount};
use crate::amount::{Amount, Cpu, Memory, Ratio};
use crate::text;
use crate::workload::{
    Allowance, Demand, Limit, Measure, Origin, Pair, Pod, Resource, Role, Source,
};

#[derive(Clone, Debug)]
pub struct LimitRange {
    title: String,
    pub(super) cpu: Ranges<Cpu>,
    pub(super) memory: Ranges<Memory>,
}

#[derive(Clone, Debug)]
pub(super) struct Ranges<A> {
    container: RangeItem<A>,
    pod: RangeItem<A>,
}

#[derive(Clone, Debug, Default)]
struct RangeItem<A> {
    min: Option<A>,
    max: Option<A>,
    max_ratio: Option<Ratio>,
    default: Pair<A>,
}

impl From<&core::LimitRange> for LimitRange {
    fn from(object: &core::LimitRange) -> Self {
        let name = text::name(object.metadata.name.as_deref().unwrap_or_default());
        let items = object.spec.as_ref().map_or(&[][..], |spec| &spec.limits);
        Self {
            title: format!("LimitRange {name}"),
            cpu: Ranges::read(items),
            memory: Ranges::read(items),
        }
    }
}

impl LimitRange {
    pub fn title(&self) -> &str {
        &self.title
    }

    pub(super) fn breaches(&self, pod: &Pod) -> Vec<Breach> {
        let mut breaches = self.cpu.breaches(&self.title, pod.role, &pod.cpu);
        breaches.extend(self.memory.breaches(&self.title, pod.role, &pod.memory));
        breaches
    }

    pub(super) fn demands_cpu_limit(&self, pod: &Pod) -> bool {
        // A sidecar's limit satisfies a rule on the whole pod.
        let of_pod = self.cpu.pod.max.is_some() || self.cpu.pod.max_ratio.is_some();
        self.cpu.container.max_ratio.is_some() || (of_pod && pod.cpu.whole_pod().limit.is_none())
    }
}

impl<A: Amount> Ranges<A> {
    fn read(items: &[core::LimitRangeItem]) -> Self {
        let range = |kind| items.iter().find(|item| item.type_ == kind).map(RangeItem::read);
        Self {
            container: range("Container").unwrap_or_default(),
            pod: range("Pod").unwrap_or_default(),
        }
    }

    fn breaches(&self, title: &str, role: Role, allowance: &Allowance<A>) -> Vec<Breach> {
        let mut whole = allowance.whole_pod();
        if matches!(allowance.limit, Limit::Unknown) {
            whole.limit = None;
        }
        let scopes = [
            (&self.container, Scope::Container, allowance.container(), Pair::default()),
            (&self.pod, Scope::Pod, whole, allowance.sidecars()),
        ];
        let breaches = scopes.into_iter().flat_map(|(range, scope, has, sidecars)| {
            let measured = Portion { title, role, allowance, scope, has, sidecars };
            [measured.over_max(range), measured.under_min(range), measured.over_ratio(range)]
        });
        breaches.flatten().collect()
    }
}

/// The Spark container or its whole pod, as one LimitRange sees it.
struct Portion<'a, A> {
    title: &'a str,
    role: Role,
    allowance: &'a Allowance<A>,
    scope: Scope,
    has: Pair<A>,
    /// The part of that which is not the Spark container's.
    sidecars: Pair<u64>,
}

#[derive(Clone, Copy)]
enum Fault<A> {
    Request(A),
    Limit(A),
}

impl<A: Amount> Portion<'_, A> {
    fn over_max(&self, range: &RangeItem<A>) -> Option<Breach> {
        let (max, resource) = (range.max?, Resource::of::<A>());
        let (fault, actual, measure, taken) = match self.has {
            Pair { limit: Some(limit), .. } if limit > max => {
                (Fault::Limit(limit), limit, Measure::Limit(resource), self.sidecars.limit)
            }
            Pair { request: Some(request), .. } if request > max => (
                Fault::Request(request),
                request,
                Measure::Request(resource),
                self.sidecars.request,
            ),
            _ => return None,
        };
        let rule = format!("allows a {} at most {max}", self.noun());
        let most = max.units().saturating_sub(taken.unwrap_or_default());
        let demand = Demand::AtMost(self.role, measure, most);
        Some(self.breach(Constraint::Max(self.scope), &rule, fault, actual.minus(max), demand))
    }

    fn under_min(&self, range: &RangeItem<A>) -> Option<Breach> {
        let (min, request) = range.min.zip(self.has.request)?;
        // Sidecars that are injected later may bring a pod up to its minimum.
        if request >= min || self.scope == Scope::Pod {
            return None;
        }
        let (rule, fault) =
            (format!("demands at least {min} of a container"), Fault::Request(request));
        let demand = Demand::AtLeast(self.role, Measure::Request(Resource::of::<A>()), min.units());
        Some(self.breach(Constraint::Min(self.scope), &rule, fault, min.minus(request), demand))
    }

    fn over_ratio(&self, range: &RangeItem<A>) -> Option<Breach> {
        let (ratio, request, limit) = (range.max_ratio?, self.has.request?, self.has.limit?);
        if limit <= ratio.multiply(request) {
            return None;
        }
        let rule = format!(
            "allows a {} a {} limit of at most {ratio} times its request",
            self.noun(),
            A::NOUN
        );
        let (resource, sidecars) = (Resource::of::<A>(), self.sidecars);
        let demand = Demand::LimitNearRequest { role: self.role, resource, ratio, sidecars };
        let short = ratio.divide(limit).minus(request);
        Some(self.breach(Constraint::Ratio(self.scope), &rule, Fault::Limit(limit), short, demand))
    }

    fn breach(
        &self,
        constraint: Constraint,
        rule: &str,
        fault: Fault<A>,
        excess: A,
        demand: Demand,
    ) -> Breach {
        let (side, actual, source) = match fault {
            Fault::Request(actual) => ("request", actual, self.allowance.request.as_ref()),
            Fault::Limit(actual) => ("limit", actual, self.allowance.stated_limit()),
        };
        let actual = match source {
            Some(source) if source.value == actual => source.to_string(),
            _ => format!("{actual} with sidecars"),
        };
        Breach {
            role: self.role,
            id: RuleId { object: self.title.into(), resource: A::KEY, constraint },
            origin: source.map(|source| source.origin.clone()),
            rule: format!("{} {rule}", self.title),
            actual: format!("a {} {side} of {actual}", A::NOUN),
            excess: excess.units(),
            demand: Some(demand),
        }
    }

    fn noun(&self) -> &'static str {
        match self.scope {
            Scope::Container => "container",
            Scope::Pod => "pod",
        }
    }
}

impl<A: Amount> RangeItem<A> {
    /// With the defaults that the API server stores, so that a file means the same as the object.
    fn read(item: &core::LimitRangeItem) -> Self {
        let (min, max) = (amount(&item.min, A::KEY), amount(&item.max, A::KEY));
        let limit = amount(&item.default, A::KEY).or(max);
        let request = amount(&item.default_request, A::KEY).or(limit).or(min);
        let ratio = item.max_limit_request_ratio.as_ref().and_then(|ratios| ratios.get(A::KEY));
        Self {
            min,
            max,
            max_ratio: ratio.and_then(|ratio| Ratio::from_quantity(&ratio.0)),
            default: Pair { request, limit },
        }
    }
}

pub(super) fn apply_defaults<A: Amount>(
    ranges: &[Arc<LimitRange>],
    allowance: &mut Allowance<A>,
    of: fn(&LimitRange) -> &Ranges<A>,
) {
    let mut defaults = ranges.iter().filter_map(|range| {
        let default = of(range).container.default;
        Some((range.title(), default.limit?, default.request))
    });
    let Some((title, limit, request)) = defaults.next() else {
        return;
    };
    // Of two different defaults, Kubernetes picks one unpredictably.
    let agreed = defaults.all(|(_, other, _)| other == limit);
    if let Limit::Absent(place) = &allowance.limit {
        allowance.limit = if agreed {
            Limit::Set(Origin::new(Source::LimitRange(Some(title.into())), place.clone()).of(limit))
        } else {
            Limit::Unknown
        };
    }
    if !agreed {
        return;
    }
    for neighbour in &mut allowance.neighbours {
        let Pair { request: own_request, limit: own_limit } = neighbour.amounts;
        neighbour.amounts =
            Pair { request: own_request.or(request), limit: own_limit.or(Some(limit)) };
    }
}
