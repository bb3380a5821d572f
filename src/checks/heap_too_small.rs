//! The heap must reach Spark's minimum. Settings can lower that, so it is judged only with them.

use super::{Check, Context, Finding, Run};
use crate::amount::{Amount, Memory};
use crate::policy::Action;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "heap-too-small", default: Action::Enforce, run: Run::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let minimum = pod.min_heap?;
    let heap = pod.heap.as_ref().filter(|heap| heap.value < minimum)?;
    let message = format!(
        "{} would have a heap of {heap}, and Spark does not start on less than {minimum}.",
        pod.role.subject()
    );
    let enough = minimum.max(Memory::MIN_SAFE_HEAP).to_spark();
    Some(
        CHECK
            .finding(pod.role, message)
            .over_by(minimum.minus(heap.value))
            .fix([heap.origin.place.set(enough)]),
    )
}
