//! Files in a memory-backed volume count against the memory limit. One is mounted with no size limit,
//! or with more than the JVM leaves.
//!
//! - Example: `spark.kubernetes.local.dirs.tmpfs=true`, which keeps shuffle files in memory.
//! - Fix: set it to `false`, or give the volume a `sizeLimit` and add that to the overhead.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Run, Severity};
use crate::amount::{Amount, Memory};
use crate::workload::{Pod, Tmpfs};

pub static CHECK: Check =
    Check { id: "tmpfs-over-headroom", default: Severity::Warn, run: Run::EachPod(run) };

/// A pod with more volumes than this gets advice, not a page of edits.
const MAX_EDITS: usize = 4;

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

    // The JVM needs some of the headroom too.
    let share =
        headroom.map(|headroom| Memory::mib(headroom.whole_mib() / 2 / pod.tmpfs.len() as u64));
    let share = share.filter(|share| share.units() > 0);
    let edit = |volume: &Tmpfs| {
        volume.switch_off.clone().or_else(|| Some(volume.size_place.set(share?.to_quantity())))
    };
    let finding =
        CHECK.finding(pod.role, message).over_by(total.minus(headroom.unwrap_or_default()));
    Some(match pod.tmpfs.iter().map(edit).collect::<Option<Vec<_>>>() {
        Some(edits) if edits.len() <= MAX_EDITS => finding.fix(edits),
        _ => finding.advise(
            "give each memory-backed volume a sizeLimit, and add that to the memory overhead",
        ),
    })
}
