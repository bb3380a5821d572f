//! A Spark container of this job ended as `OOMKilled`, at this declared size. The heap has its own cap, so
//! most likely the memory beside it ran out. A node that runs out of memory is reported the same way, and
//! first kills pods that use more than they request. Exit code 137 with the reason `Error` is a probable kill, unless
//! the pod was deleted, evicted or disrupted, or has a liveness or startup probe.
//! It never refuses: `enforce` means `patch`, and `deny` means `warn`. See [My job was OOM-killed](oom.md).
//!
//! - Example: a PySpark task that needs 1 GiB, on an executor with a `512m` heap in 896 MiB.
//! - Fix: `spark.executor.memoryOverhead=1152m`, three times what there was beside the heap. Where the rules
//!   allow under half of that step, it also halves the cores. With no room and no cores to halve, it moves
//!   up to a quarter of the heap to the overhead.
//! - Repair, by default with `serve --rescue`: raises the memory of the job's pods, and leaves the heap.

use super::postmortem::capped;
use super::{Check, Finding, Method, Postmortem, Severity};
use crate::amount::{Amount, Memory};
use crate::jobs::next_limit;
use crate::manifest::status::{Cause, Certainty};

const BESIDE: &str = " Python workers, native code and network buffers live beside the heap, so a larger heap would not help.";

pub static CHECK: Check = Check {
    id: "oom-killed",
    default: Severity::Warn,
    method: Method::Death(Cause::OomKilled, run),
};

fn run(death: Postmortem) -> Finding {
    let Postmortem { pod, asked, .. } = death;
    let Some((limit, stated)) = death.limit.zip(pod.memory.binding_limit()) else {
        let message = format!("{} with no memory limit, so its node ran out.", subject(death));
        return CHECK.finding(pod.role, message).advise("request all the memory that it uses");
    };
    let heap = pod.heap.as_ref().map(|heap| heap.value);
    let wanted = next_limit(limit.max(heap.unwrap_or_default()), heap).max(stated.value);
    let finding = CHECK
        .finding(pod.role, message(death, limit, stated.value))
        .over_by(wanted.minus(stated.value))
        .citing([&stated.origin])
        .citing(pod.heap.as_ref().map(|heap| &heap.origin));

    let with_limit = |limit| asked.set_memory(heap, limit);
    let Some(most) = death.largest_limit(stated.value, wanted, with_limit) else {
        return capped(finding, None, wanted);
    };
    if most == wanted {
        return finding.fix(with_limit(most));
    }
    let is_far_short = most.minus(limit) < wanted.minus(most);
    let fewer_tasks = if is_far_short { death.with_fewer_tasks(&with_limit(most)) } else { None };
    let smaller_heap = || {
        let smaller = heap?.minus(Memory::mib(heap?.whole_mib() / 4).min(wanted.minus(most)));
        let smaller = Some(smaller.max(Memory::MIN_SAFE_HEAP)).filter(|&it| Some(it) < heap)?;
        Some(asked.set_memory(Some(smaller), most)).filter(death.allows)
    };
    let fix =
        fewer_tasks.or_else(|| (most > limit).then(|| with_limit(most))).or_else(smaller_heap);
    capped(finding, fix, wanted)
}

fn message(death: Postmortem, limit: Memory, stated: Memory) -> String {
    let pod = death.pod;
    let (cause, lesson) = match &pod.heap {
        Some(heap) if heap.value >= limit => (format!("its heap of {heap} did not fit"), ""),
        Some(heap) => {
            (format!("the {} beside its heap of {heap} ran out", limit.minus(heap.value)), BESIDE)
        }
        None => ("the memory beside its heap ran out".into(), ""),
    };
    let lead = format!("{} at a memory limit of {limit}", subject(death));
    let message = match pod.memory.container().request.filter(|&request| request < stated) {
        Some(request) => format!(
            "{lead}: either {cause}, or its node ran out of memory.{lesson} It requests only {request}, \
             and a full node first kills pods that use more than they request."
        ),
        None => format!(
            "{lead}: most likely {cause}.{lesson} A full node is reported the same way, but seldom \
             kills a pod that requests its whole limit."
        ),
    };
    if death.certainty == Certainty::MayBeTheHeap {
        return format!(
            "{message} Its JVM has an OnOutOfMemoryError option, so a full heap may also be the cause."
        );
    }
    message
}

fn subject(Postmortem { pod, certainty, .. }: Postmortem) -> String {
    match certainty {
        Certainty::Reported => format!("{} was OOM-killed", pod.role.one()),
        _ => format!("{} ended with 137, and was probably OOM-killed", pod.role.one()),
    }
}
