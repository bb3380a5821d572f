//! What the planner is to do for one pod.

use crate::amount::Amount;
use crate::workload::{Demand, Measure, Pod, Resource};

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

/// One pod, and all that is asked of its job.
#[derive(Clone, Copy)]
pub struct PodTask<'a> {
    pub pod: &'a Pod,
    pub demands: &'a [Demand],
    pub style: Style,
}

/// The least and the most that a number may be.
#[derive(Clone, Copy)]
pub struct Range<A> {
    pub least: A,
    pub most: A,
}

impl<'a> PodTask<'a> {
    pub fn about(self, resource: Resource) -> impl Iterator<Item = &'a Demand> {
        let is_own = move |demand: &&Demand| {
            !matches!(demand, Demand::Total(_)) && demand.concerns(self.pod.role, resource)
        };
        self.demands.iter().filter(is_own)
    }

    pub fn range<A: Amount>(self, measure: Measure) -> Range<A> {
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
}

impl<A: Ord + Copy> Range<A> {
    /// The nearest value within it, unless it is empty.
    pub fn nearest(self, value: A) -> Option<A> {
        (self.least <= self.most).then(|| value.clamp(self.least, self.most))
    }

    pub fn at_least(self, least: A) -> Self {
        Self { least: self.least.max(least), ..self }
    }

    pub fn at_most(self, most: A) -> Self {
        Self { most: self.most.min(most), ..self }
    }
}
