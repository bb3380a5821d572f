//! Whether a fix makes a job likelier to run out of memory.

use crate::amount::{Amount, Memory};
use crate::checks::Topic;
use crate::decision::trial::Trial;
use crate::workload::{Pod, Workload};

/// Whether a pod has less beside its heap than it had.
pub(super) fn crowds(fixed: &Workload, original: &Workload) -> bool {
    fixed.pods.iter().zip(&original.pods).any(|(new, old)| beside_heap(new) < beside_heap(old))
}

/// Whether the pods of `trial` are no likelier to run out of memory than those of `other`, or at
/// least keep the share beside the heap that they had.
pub(super) fn is_as_safe(trial: &Trial, other: &Trial, original: &Workload) -> bool {
    let is_tight = |trial: &Trial, pod: &Pod| {
        trial.findings().any(|it| it.topic == Topic::HeapInLimit && it.role == Some(pod.role))
    };
    let mut pods = trial.workload.pods.iter().zip(&other.workload.pods).zip(&original.pods);
    pods.all(|((own, others), old)| {
        share(own) >= share(others).min(share(old))
            && (!is_tight(trial, own) || is_tight(other, others))
    })
}

fn beside_heap(pod: &Pod) -> Option<Memory> {
    Some(pod.memory.binding_limit()?.value.minus(pod.heap.as_ref()?.value))
}

/// In thousandths of the limit.
fn share(pod: &Pod) -> Option<u64> {
    (beside_heap(pod)?.whole_mib() * 1000)
        .checked_div(pod.memory.binding_limit()?.value.whole_mib())
}
