use crate::amount::{Amount, Memory};
use crate::checks::Topic;
use crate::decision::assessment::Assessment;
use crate::workload::{Pod, Workload};

/// A job with some edits made, and what is found in it.
pub(super) struct Trial<'a> {
    pub workload: Workload,
    pub found: Vec<Assessment<'a>>,
}

impl Trial<'_> {
    /// Whether a pod has less beside its heap than it had.
    pub fn crowds(&self, original: &Workload) -> bool {
        self.workload
            .pods
            .iter()
            .zip(&original.pods)
            .any(|(new, old)| beside_heap(new) < beside_heap(old))
    }

    /// Whether its pods are no likelier to run out of memory than those of the `other` trial, or at
    /// least keep the share beside the heap that they had.
    pub fn is_as_safe(&self, other: &Self, original: &Workload) -> bool {
        let is_tight = |trial: &Self, pod: &Pod| {
            trial.found.iter().any(|it| {
                it.finding.topic == Topic::HeapInLimit && it.finding.role == Some(pod.role)
            })
        };
        let mut pods = self.workload.pods.iter().zip(&other.workload.pods).zip(&original.pods);
        pods.all(|((own, others), old)| {
            share(own) >= share(others).min(share(old))
                && (!is_tight(self, own) || is_tight(other, others))
        })
    }
}

fn beside_heap(pod: &Pod) -> Option<Memory> {
    Some(pod.memory.binding_limit()?.value.minus(pod.heap.as_ref()?.value))
}

/// In thousandths of the limit.
fn share(pod: &Pod) -> Option<u64> {
    (beside_heap(pod)?.whole_mib() * 1000)
        .checked_div(pod.memory.binding_limit()?.value.whole_mib())
}
