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
    container: Range<A>,
    pod: Range<A>,
}

#[derive(Clone, Debug, Default)]
struct Range<A> {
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
        let range = |kind| items.iter().find(|item| item.type_ == kind).map(Range::read);
        Self {
            container: range("Container").unwrap_or_default(),
            pod: range("Pod").unwrap_or_default(),
        }
    }

    fn breaches(&self, title: &str, role: Role, allowance: &Allowance<A>) -> Vec<Breach> {
        let (own, resource) = (allowance.container(), Resource::of::<A>());
        let mut whole = allowance.whole_pod();
        if matches!(allowance.limit, Limit::Unknown) {
            whole.limit = None;
        }
        let mut breaches = Vec::new();
        let scopes = [
            (Scope::Container, "container", &self.container, own),
            (Scope::Pod, "pod", &self.pod, whole),
        ];
        for (scope, noun, range, has) in scopes {
            let mut breach = |(constraint, rule): (Constraint, String),
                              side: &str,
                              actual: A,
                              excess: A,
                              needed: Demand| {
                let source = if side == "limit" {
                    allowance.stated_limit()
                } else {
                    allowance.request.as_ref()
                };
                let actual = match source {
                    Some(source) if source.value == actual => source.to_string(),
                    _ => format!("{actual} with sidecars"),
                };
                breaches.push(Breach {
                    role,
                    id: RuleId { object: title.into(), resource: A::KEY, constraint },
                    origin: source.map(|source| source.origin.clone()),
                    rule: format!("{title} {rule}"),
                    actual: format!("a {} {side} of {actual}", A::NOUN),
                    excess: excess.units(),
                    demand: Some(needed),
                });
            };
            let sidecars = if scope == Scope::Pod { allowance.sidecars() } else { Pair::default() };
            let at_most = |measure, max: A, taken: Option<u64>| {
                Demand::AtMost(role, measure, max.units().saturating_sub(taken.unwrap_or_default()))
            };

            if let Some(max) = range.max {
                let wording = || (Constraint::Max(scope), format!("allows a {noun} at most {max}"));
                if let Some(limit) = has.limit.filter(|&limit| limit > max) {
                    let excess = limit.minus(max);
                    breach(
                        wording(),
                        "limit",
                        limit,
                        excess,
                        at_most(Measure::Limit(resource), max, sidecars.limit),
                    );
                } else if let Some(request) = has.request.filter(|&request| request > max) {
                    let excess = request.minus(max);
                    breach(
                        wording(),
                        "request",
                        request,
                        excess,
                        at_most(Measure::Request(resource), max, sidecars.request),
                    );
                }
            }
            let Some(request) = has.request else { continue };
            // Sidecars that are injected later may bring a pod up to its minimum.
            if let Some(min) = range.min.filter(|&min| request < min && scope == Scope::Container) {
                let wording = format!("demands at least {min} of a {noun}");
                breach(
                    (Constraint::Min(scope), wording),
                    "request",
                    request,
                    min.minus(request),
                    Demand::AtLeast(role, Measure::Request(resource), min.units()),
                );
            }
            if let Some((ratio, limit)) = range.max_ratio.zip(has.limit)
                && ratio.multiply(request) < limit
            {
                let wording = format!(
                    "allows a {noun} a {} limit of at most {ratio} times its request",
                    A::NOUN
                );
                let short = ratio.divide(limit).minus(request);
                let needed = Demand::LimitNearRequest { role, resource, ratio, sidecars };
                breach((Constraint::Ratio(scope), wording), "limit", limit, short, needed);
            }
        }
        breaches
    }
}

impl<A: Amount> Range<A> {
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
    ranges: &[LimitRange],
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
