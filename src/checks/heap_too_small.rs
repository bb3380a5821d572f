//! Spark does not start on a heap under 450 MiB, unless `spark.testing.reservedMemory` lowers that.
//!
//! - Example: `--executor-memory 256m`.
//! - Fix: `--executor-memory 512m`. Some collectors report less than they are given, so 450m is too close.

use super::{Check, Context, Finding, Method, Severity};
use crate::amount::{Amount, Memory};
use crate::workload::{Demand, Measure, Pod};

pub static CHECK: Check =
    Check { id: "heap-too-small", default: Severity::Enforce, method: Method::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let minimum = pod.min_heap?;
    let heap = pod.heap.as_ref().filter(|heap| heap.value < minimum)?;
    let message = format!(
        "{} would have a heap of {heap}, and Spark does not start on less than {minimum}.",
        pod.role.subject()
    );
    let enough = minimum.max(Memory::MIN_SAFE_HEAP);
    Some(
        CHECK
            .finding(pod.role, message)
            .citing([&heap.origin])
            .over_by(minimum.minus(heap.value))
            .demanding([Demand::AtLeast(pod.role, Measure::Heap, enough.units())]),
    )
}
