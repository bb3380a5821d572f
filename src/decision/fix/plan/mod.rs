//! The sizes nearest to a job's own that meet some demands. This is arithmetic alone.

mod cpu;
mod memory;
mod split;
mod totals;

use crate::amount::Amount;
use crate::workload::{Amounts, Demand, Edit, Measure, Pod, Resource, Role, Workload};

/// Which way to go where there is a choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Spark uses less, and a limit rises only if it must.
    WithinLimits,
    /// Limits rise as far as they may, and Spark uses less only if it must.
    RaiseLimits,
    /// The last resort: an executor may have fewer cores than one task takes now.
    SmallerTasks,
}

/// An edit, and what it is for.
#[derive(Clone, PartialEq, Eq)]
pub struct Step {
    pub edit: Edit,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Size(Role, Resource),
    ExecutorCount,
    /// A finding asked for this very edit.
    Literal,
}

impl Step {
    fn new(edit: Edit, purpose: Purpose) -> Self {
        Self { edit, purpose }
    }

    pub fn literal(edit: Edit) -> Self {
        Self::new(edit, Purpose::Literal)
    }

    /// Whether both are among several edits that size one pod's memory.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        self != other
            && self.purpose == other.purpose
            && matches!(self.purpose, Purpose::Size(_, Resource::Memory))
    }

    pub fn serves(&self, demand: &Demand) -> bool {
        match self.purpose {
            Purpose::Size(role, resource) => demand.concerns(role, resource),
            Purpose::ExecutorCount => demand.concerns_executor_count(),
            Purpose::Literal => false,
        }
    }
}

/// `None` if the demands cannot all be met.
pub fn plan(job: &Workload, demands: &[Demand], style: Style) -> Option<Vec<Step>> {
    let demands = totals::share_out(job, demands, style)?;
    let mut steps = Vec::new();
    let mut sizes = Vec::new();
    for pod in &job.pods {
        let asked = Asked { pod, demands: &demands, style };
        let (cpu, memory) = (cpu::plan(asked)?, memory::plan(asked)?);
        for (resource, edits) in
            [(Resource::Cpu, cpu.edits(pod)), (Resource::Memory, memory.edits(pod))]
        {
            steps.extend(
                edits.into_iter().map(|edit| Step::new(edit, Purpose::Size(pod.role, resource))),
            );
        }
        sizes.push((pod.role, memory.amounts(cpu.amounts(pod.amounts()))));
    }
    let cap = totals::cap_executors(job, &demands, &sizes)?;
    steps.extend(cap.into_iter().map(|edit| Step::new(edit, Purpose::ExecutorCount)));
    Some(steps)
}

/// The positions of a few demands that cannot be met together, none of which could be left out.
/// `None` if the fault is that a size is not known.
pub fn conflict(job: &Workload, demands: &[Demand], style: Style) -> Option<Vec<usize>> {
    let mut kept: Vec<usize> = (0..demands.len()).collect();
    for candidate in 0..demands.len() {
        let others = kept.iter().filter(|&&at| at != candidate).map(|&at| demands[at].clone());
        if plan(job, &others.collect::<Vec<_>>(), style).is_none() {
            kept.retain(|&at| at != candidate);
        }
    }
    let is_blind = |pod: &Pod| {
        pod.heap.is_none()
            && kept.iter().any(|&at| demands[at].concerns(pod.role, Resource::Memory))
    };
    (!job.pods.iter().any(is_blind)).then_some(kept)
}

/// One pod, and all that is asked of its job.
#[derive(Clone, Copy)]
struct Asked<'a> {
    pod: &'a Pod,
    demands: &'a [Demand],
    style: Style,
}

/// The least and the most that a number may be.
#[derive(Clone, Copy)]
struct Range<A> {
    least: A,
    most: A,
}

impl<'a> Asked<'a> {
    fn about(self, resource: Resource) -> impl Iterator<Item = &'a Demand> {
        let is_own = move |demand: &&Demand| {
            !matches!(demand, Demand::Total(_)) && demand.concerns(self.pod.role, resource)
        };
        self.demands.iter().filter(is_own)
    }

    fn range<A: Amount>(self, measure: Measure) -> Range<A> {
        let has_limit = self.pod.memory.binding_limit().is_some();
        let applies = |demanded| match (demanded, measure) {
            (Measure::Counted(Resource::Cpu), Measure::Cores | Measure::Request(Resource::Cpu)) => {
                true
            }
            (Measure::Counted(Resource::Memory), Measure::Limit(Resource::Memory)) => has_limit,
            (Measure::Counted(Resource::Memory), Measure::Heap) => !has_limit,
            _ => demanded == measure,
        };
        let (mut least, mut most) = (0, u64::MAX);
        for demand in self.about(measure.resource()) {
            match *demand {
                Demand::AtLeast(_, demanded, units) if applies(demanded) => {
                    least = least.max(units);
                }
                Demand::AtMost(_, demanded, units) if applies(demanded) => most = most.min(units),
                _ => {}
            }
        }
        Range { least: A::from_units(least), most: A::from_units(most) }
    }

    /// What the pod would have of one resource.
    fn amounts(self, resource: Resource) -> Option<Amounts> {
        let now = self.pod.amounts();
        Some(match resource {
            Resource::Cpu => cpu::plan(self)?.amounts(now),
            Resource::Memory => memory::plan(self)?.amounts(now),
        })
    }
}

impl<A: Ord + Copy> Range<A> {
    /// The nearest value within it, unless it is empty.
    fn nearest(self, value: A) -> Option<A> {
        (self.least <= self.most).then(|| value.clamp(self.least, self.most))
    }

    fn at_least(self, least: A) -> Self {
        Self { least: self.least.max(least), ..self }
    }

    fn at_most(self, most: A) -> Self {
        Self { most: self.most.min(most), ..self }
    }
}
