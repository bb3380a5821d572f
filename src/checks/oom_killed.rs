//! A Spark container of this job ended as `OOMKilled`, at this declared size. The heap has its own cap, so
//! what ran out is the memory beside it. A bare exit code 137, an eviction and a deletion do not count.
//! It never refuses: `enforce` means `patch`, and `deny` means `warn`. See [My job was OOM-killed](oom.md).
//!
//! - Example: a PySpark task that needs 1 GiB, on an executor with a `512m` heap in 896 MiB.
//! - Fix: `spark.executor.memoryOverhead=1152m`, three times what there was beside the heap.
//! - Repair, by default with `serve --rescue`: raises the memory of the job's pods, and leaves the heap.

use super::{Check, Context, Finding, Run, Severity};
use crate::amount::{Amount, Memory};
use crate::jobs::next_limit;
use crate::manifest::status::Cause;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "oom-killed", default: Severity::Warn, run: Run::Death(Cause::OomKilled, run) };

fn run(pod: &Pod, died_at: Option<Memory>, context: Context) -> Finding {
    let (subject, heap) = (pod.role.one(), pod.heap.as_ref());
    let Some((limit, stated)) = died_at.zip(pod.memory.binding_limit()) else {
        let message =
            format!("{subject} was OOM-killed with no memory limit, so its node ran out.");
        return CHECK.finding(pod.role, message).advise("request all the memory that it uses");
    };
    let cause = match heap {
        Some(heap) if heap.value >= limit => format!("its heap of {heap} does not fit"),
        Some(heap) => format!(
            "the {} beside its heap of {heap} ran out. Python workers, native code and network \
             buffers live there, so a larger heap would not help",
            limit.minus(heap.value)
        ),
        None => "the memory beside its heap ran out".into(),
    };
    let message = format!("{subject} was OOM-killed at a memory limit of {limit}: {cause}.");

    let held = heap.map_or(limit, |heap| limit.max(heap.value));
    let needed = next_limit(held, heap.map(|heap| heap.value)).max(stated.value);
    let finding = CHECK.finding(pod.role, message).over_by(needed.minus(stated.value));
    let finding = finding.citing([&stated.origin]).citing(heap.map(|heap| &heap.origin));
    let allowed = context.most_memory.map_or(needed, |most| most.min(needed));
    match (heap, &pod.sizing) {
        _ if allowed <= limit => finding.advise(
            "no larger limit is allowed here, so run fewer tasks at once, or lower the heap and keep the limit",
        ),
        (Some(heap), _) => finding.fix(pod.set_memory(heap.value, allowed)),
        (None, Some(sizing)) => finding.advise(format!(
            "raise {} by {}",
            sizing.overhead_place.name(),
            allowed.minus(stated.value).to_spark()
        )),
        (None, None) => finding.fix([stated.set_quantity(allowed)]),
    }
}
