//! One pod's heap, memory request and memory limit.

use super::split::{Proportions, Split};
use super::task::{PodTask, Range, Style};
use crate::amount::bisect::largest;
use crate::amount::{Amount, Memory};
use crate::workload::{
    Amounts, Demand, Fix, Limit, Measure, Overhead, Pod, Resource, Sizing, Sourced, Spare,
};

const ANY: Range<Memory> = Range { least: Memory::mib(0), most: Memory::mib(u64::MAX) };

/// What is not known stays `None`.
#[derive(Clone, Copy)]
pub struct Plan {
    heap: Option<Memory>,
    request: Option<Memory>,
    limit: Option<Memory>,
    /// Off-heap and PySpark memory, if they are planned.
    extras: Option<(Memory, Memory)>,
    /// The heap and the total that Spark is to size the pod with, if they are planned.
    sum: Option<(Memory, Memory)>,
    template_limit: Option<Memory>,
}

/// What the demands allow.
struct Allowed {
    heap: Range<Memory>,
    request: Range<Memory>,
    limit: Range<Memory>,
    spare: Option<Spare>,
}

pub fn plan(task: PodTask) -> Option<Plan> {
    let pod = task.pod;
    let mut plan = Plan {
        heap: pod.heap.as_ref().map(|heap| heap.value),
        request: pod.memory.container().request,
        limit: pod.memory.binding_limit().map(|limit| limit.value),
        extras: None,
        sum: None,
        template_limit: None,
    };
    if task.about(Resource::Memory).next().is_none() {
        return Some(plan);
    }
    let allowed = Allowed::new(task);
    match &pod.sizing {
        Some(sizing) if sizing.sets_limit => plan.size_by_spark(pod, sizing, &allowed)?,
        sizing => {
            plan.fit_own_limit(pod, &allowed, task.style)?;
            plan.fit_request(pod, sizing.as_ref(), &allowed)?;
            plan.fit_ratios(task);
        }
    }
    if task.demands.contains(&Demand::HeapInTemplate(pod.role))
        && pod.template_limit.as_ref().map(|it| it.limit.value) < plan.heap
    {
        plan.template_limit = plan.limit.max(plan.heap);
    }
    Some(plan)
}

impl Allowed {
    fn new(task: PodTask) -> Self {
        let pod = task.pod;
        let mut allowed = Self {
            heap: task.range(Measure::Heap),
            request: task.range(Measure::Request(Resource::Memory)),
            limit: task.range(Measure::Limit(Resource::Memory)),
            spare: None,
        };
        allowed.limit = allowed.limit.at_least(allowed.request.least);
        if let (Limit::Set(_), Some(of_pod)) = (&pod.memory.limit, &pod.memory.pod_limit) {
            allowed.limit = allowed.limit.at_most(of_pod.value);
        }
        for demand in task.about(Resource::Memory) {
            match (demand, &pod.template_limit) {
                (Demand::Room(_, spare), _) => allowed.spare = allowed.spare.max(Some(*spare)),
                // The template's limit was meant for the whole container, so the overhead must fit too.
                (Demand::HeapInTemplate(_), Some(template))
                    if task.style == Style::WithinLimits =>
                {
                    let most = template.limit.value;
                    allowed.heap =
                        allowed.heap.at_most(pod.heap_within(most).unwrap_or(most.round_down()));
                }
                _ => {}
            }
        }
        allowed
    }

    fn proportions(&self, pod: &Pod, heap: Memory, beside: Memory, rule: Overhead) -> Proportions {
        let extra =
            |part: &Option<Sourced<Memory>>| part.as_ref().map_or(Memory::default(), |it| it.value);
        let now = Split {
            heap,
            spare: beside.minus(pod.extras()),
            off_heap: extra(&pod.off_heap),
            pyspark: extra(&pod.pyspark),
        };
        let needs_overhead = match self.spare {
            Some(Spare::Overhead) => true,
            Some(Spare::Margin) => now.spare < Memory::JVM_MARGIN,
            None => false,
        };
        Proportions { now, rule, needs_overhead }
    }
}

impl Plan {
    /// Spark makes the request and the limit the sum of the parts.
    fn size_by_spark(&mut self, pod: &Pod, sizing: &Sizing, allowed: &Allowed) -> Option<()> {
        let Some(limit) = self.limit else {
            self.heap = Some(allowed.heap.nearest(self.heap?)?);
            return Some(());
        };
        let heap = self.heap.or_else(|| likely_heap(limit))?;
        let beside = match sizing.overhead.of(heap) {
            // An override has made the heap larger than Spark knows, so Spark is to be told.
            Some(overhead) if sizing.heap.is_some_and(|sized| sized <= heap) => {
                overhead.plus(sizing.extras)
            }
            _ => limit.minus(heap),
        };
        let follows_rule =
            sizing.extras == pod.extras() && sizing.heap.is_some_and(|sized| sized <= heap);
        let rule = if follows_rule { sizing.overhead } else { Overhead::Unknown };
        let total = allowed.limit.at_most(allowed.request.most);
        let split = allowed.proportions(pod, heap, beside, rule).fit(allowed.heap, total)?;
        if (split.heap, split.total()) != (heap, limit) {
            self.take(split);
            self.sum = Some((split.heap, split.total()));
            (self.request, self.limit) = (Some(split.total()), Some(split.total()));
        }
        Some(())
    }

    /// The limit is written somewhere of its own, if there is one.
    fn fit_own_limit(&mut self, pod: &Pod, allowed: &Allowed, style: Style) -> Option<()> {
        if let Some(heap) = &mut self.heap {
            *heap = allowed.heap.nearest(*heap)?;
        }
        let Some(now) = self.limit else { return Some(()) };
        let mut limit = allowed.limit.nearest(now)?;
        if style != Style::WithinLimits {
            limit = allowed
                .limit
                .nearest(now.max(self.request.unwrap_or_default().min(allowed.request.most)))?;
        }
        if let Some(heap) = self.heap
            && (limit < now || allowed.spare.is_some())
        {
            let proportions = allowed.proportions(pod, heap, now.minus(heap), Overhead::Unknown);
            let most = if style == Style::WithinLimits { limit } else { allowed.limit.most };
            let split = proportions.fit(allowed.heap.at_most(heap), ANY.at_most(most))?;
            self.take(split);
            limit = limit.max(split.total());
        }
        self.limit = Some(limit);
        Some(())
    }

    /// With `sizing`, Spark computes the request and an operator then replaces the limit.
    fn fit_request(&mut self, pod: &Pod, sizing: Option<&Sizing>, allowed: &Allowed) -> Option<()> {
        let Some(request) = self.request else { return Some(()) };
        let range = self.limit.map_or(allowed.request, |limit| allowed.request.at_most(limit));
        let Some((sizing, sized)) = sizing.and_then(|sizing| Some((sizing, sizing.heap?))) else {
            self.request = Some(range.nearest(request)?);
            return Some(());
        };
        let is_real = pod.heap.as_ref().is_some_and(|heap| heap.origin.place == sizing.heap_place);
        let heap = match self.heap {
            Some(heap) if is_real => allowed.heap.at_most(heap),
            _ => ANY.at_most(sized),
        };
        let proportions = allowed.proportions(pod, sized, request.minus(sized), sizing.overhead);
        let split = Proportions { needs_overhead: false, ..proportions }.fit(heap, range)?;
        let real = if is_real { Some(split.heap) } else { self.heap };
        self.take(split);
        (self.heap, self.request, self.sum) =
            (real, Some(split.total()), Some((split.heap, split.total())));
        Some(())
    }

    fn fit_ratios(&mut self, task: PodTask) {
        for demand in task.about(Resource::Memory) {
            if let (&Demand::LimitNearRequest { ratio, sidecars, .. }, Some(request), Some(limit)) =
                (demand, &mut self.request, &mut self.limit)
            {
                match self.sum {
                    Some(_) => {
                        *limit = sidecars.most_limit(ratio, *request).round_down().min(*limit);
                    }
                    None => {
                        *request = sidecars.least_request(ratio, *limit).round_up().max(*request);
                    }
                }
            }
        }
    }

    fn take(&mut self, split: Split) {
        (self.heap, self.extras) = (Some(split.heap), Some((split.off_heap, split.pyspark)));
    }

    pub fn amounts(self, rest: Amounts) -> Amounts {
        Amounts { heap: self.heap, memory_request: self.request, memory_limit: self.limit, ..rest }
    }

    pub fn edits(self, pod: &Pod) -> Fix {
        let mut edits = Fix::new();
        let (off_heap, pyspark) = self.extras.unzip();

        for (old, new) in
            [(&pod.heap, self.heap), (&pod.off_heap, off_heap), (&pod.pyspark, pyspark)]
        {
            if let Some((old, new)) = old.as_ref().zip(new)
                && old.value != new
            {
                edits.push(old.origin.place.set(new.to_spark()));
            }
        }
        let sets_limit = pod.sizing.as_ref().is_some_and(|sizing| sizing.sets_limit);
        if let Some((sizing, (heap, total))) = pod.sizing.as_ref().zip(self.sum) {
            // Spark adds all of the extras to the pod, or only the off-heap memory, or neither.
            let sized = match sizing.extras {
                none if none.units() == 0 => none,
                all if all == pod.extras() => Memory::total(off_heap.into_iter().chain(pyspark)),
                _ => off_heap.unwrap_or_default(),
            };
            let overhead = total.minus(heap.round_up()).minus(sized);
            edits.retain(|edit| edit.place != sizing.heap_place);
            edits.splice(..0, sizing.set(heap, overhead));
        } else if let Some((old, request)) = pod.memory.request.as_ref().zip(self.request)
            && old.value != request
        {
            edits.push(old.set_quantity(request));
        }
        if let Some((old, limit)) = pod.memory.binding_limit().zip(self.limit)
            && old.value != limit
            && !sets_limit
        {
            edits.push(old.set_quantity(limit));
        }
        if let Some((old, limit)) = pod.template_limit.as_ref().zip(self.template_limit) {
            edits.push(old.limit.set_quantity(limit));
        }
        edits
    }
}

/// A driver pod does not show its heap. This is the round one that Spark's defaults would have
/// given this limit, if there is one.
fn likely_heap(limit: Memory) -> Option<Memory> {
    Overhead::defaults().into_iter().find_map(|rule| {
        let total = |mib| rule.of(Memory::mib(mib)).map(|overhead| Memory::mib(mib).plus(overhead));
        let heap = largest(1, limit.whole_mib(), |mib| total(mib) <= Some(limit))?;
        (total(heap) == Some(limit) && (heap % 128 == 0 || heap % 100 == 0))
            .then_some(Memory::mib(heap))
    })
}
