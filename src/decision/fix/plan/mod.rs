//! The sizes nearest to a job's own that meet some demands. This is arithmetic alone.

mod cpu;
mod memory;
mod split;
mod task;
mod totals;

use self::task::PodTask;
pub use self::task::Style;
use crate::workload::{Demand, Edit, Pod, Resource, Role, Workload};

/// An edit, and what it is for.
#[derive(Clone, PartialEq, Eq)]
pub struct Step {
    pub edit: Edit,
    aim: Aim,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Size(Role, Resource),
    ExecutorCount,
    /// A finding asked for this very edit.
    Literal,
}

impl Step {
    fn new(edit: Edit, aim: Aim) -> Self {
        Self { edit, aim }
    }

    pub fn literal(edit: Edit) -> Self {
        Self::new(edit, Aim::Literal)
    }

    /// Whether both are among several edits that size one pod's memory.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        self != other && self.aim == other.aim && matches!(self.aim, Aim::Size(_, Resource::Memory))
    }

    pub fn serves(&self, demand: &Demand) -> bool {
        match self.aim {
            Aim::Size(role, resource) => demand.concerns(role, resource),
            Aim::ExecutorCount => demand.concerns_executor_count(),
            Aim::Literal => false,
        }
    }
}

/// `None` if the demands cannot all be met.
pub fn plan(job: &Workload, demands: &[Demand], style: Style) -> Option<Vec<Step>> {
    let demands = totals::share_out(job, demands, style)?;
    let mut steps = Vec::new();
    let mut sizes = Vec::new();
    for pod in &job.pods {
        let task = PodTask { pod, demands: &demands, style };
        let (cpu, memory) = (cpu::plan(task)?, memory::plan(task)?);
        for (resource, edits) in
            [(Resource::Cpu, cpu.edits(pod)), (Resource::Memory, memory.edits(pod))]
        {
            steps.extend(
                edits.into_iter().map(|edit| Step::new(edit, Aim::Size(pod.role, resource))),
            );
        }
        sizes.push((pod.role, memory.amounts(cpu.amounts(pod.amounts()))));
    }
    let cap = totals::cap_executors(job, &demands, &sizes)?;
    steps.extend(cap.into_iter().map(|edit| Step::new(edit, Aim::ExecutorCount)));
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
