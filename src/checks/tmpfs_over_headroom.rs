//! Files in a memory-backed volume count against the memory limit. One is mounted with no size limit,
//! or with more than the JVM leaves.
//!
//! - Example: `spark.kubernetes.local.dirs.tmpfs=true`, which keeps shuffle files in memory.
//! - Fix: set it to `false`. For a volume with a `sizeLimit`, add that to the overhead. The volume is never shrunk.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Method, Severity};
use crate::amount::{Amount, Memory};
use crate::workload::{Fix, Pod, Tmpfs};

pub static CHECK: Check =
    Check { id: "tmpfs-over-headroom", default: Severity::Warn, method: Method::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    if pod.tmpfs.is_empty() {
        return None;
    }
    let limit = pod.memory.binding_limit()?;
    let headroom = MemoryFit::of(pod).map(|fit| fit.headroom());
    let total = Memory::total(pod.tmpfs.iter().filter_map(|volume| volume.size));
    let subject = pod.role.subject();
    let message = match pod.tmpfs.iter().find(|volume| volume.size.is_none()) {
        Some(Tmpfs { name, .. }) => format!(
            "{subject} would keep volume {name} in memory with no size limit, and be OOM-killed if its files fill the limit of {}.",
            limit.value
        ),
        None => format!(
            "{subject} could keep {total} of files in memory with only {} to spare under the limit of {}, and be OOM-killed.",
            headroom.filter(|&headroom| total > headroom)?,
            limit.value
        ),
    };

    let finding =
        CHECK.finding(pod.role, message).over_by(total.minus(headroom.unwrap_or_default()));
    let unbounded = pod.tmpfs.iter().filter(|volume| volume.size.is_none());
    let Some(mut edits) = unbounded.map(|it| it.switch_off.clone()).collect::<Option<Fix>>() else {
        return Some(finding.advise(
            "give each memory-backed volume a sizeLimit, and add that to the memory overhead",
        ));
    };
    edits.dedup();
    if headroom.is_none_or(|headroom| total <= headroom) {
        return Some(finding.fix(edits));
    }
    // A smaller volume would fail the job as it filled, and the JVM still needs what it has to spare.
    let heap = pod.heap.as_ref().map(|heap| heap.value);
    edits.extend(pod.set_memory(heap, limit.value.plus(total.round_up())));
    Some(finding.fix(edits).advise("keep the files on disk, with no medium for the volume"))
}
