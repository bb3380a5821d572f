//! A Spark container of this job exited with 52, at this declared size: its JVM threw `OutOfMemoryError`.
//! More memory beside the heap would not help, and sparkfit never imposes a larger heap, so it only ever
//! warns. See [My job was OOM-killed](oom.md).
//!
//! - Example: a skewed partition that does not fit in `spark.executor.memory=4g`.
//! - Fix: `spark.executor.memory=6g`, half as much again. The memory beside it grows in proportion.

use super::{Check, Context, Finding, Run, Severity};
use crate::amount::{Amount, Memory};
use crate::manifest::status::Cause;
use crate::workload::Pod;

pub static CHECK: Check = Check {
    id: "heap-exhausted",
    default: Severity::Warn,
    run: Run::Death(Cause::HeapExhausted, run),
};

fn run(pod: &Pod, _: Option<Memory>, context: Context) -> Finding {
    let lead = format!("{} exited with 52, an OutOfMemoryError", pod.role.one());
    let Some(heap) = &pod.heap else {
        let setting = pod.sizing.as_ref().map_or("the heap".into(), |it| it.heap_place.name());
        let finding = CHECK.finding(pod.role, format!("{lead}: its heap ran out."));
        return finding.advise(format!("raise {setting} by half"));
    };
    let message = format!("{lead}: its heap of {heap} ran out.");
    let finding = CHECK.finding(pod.role, message).citing([&heap.origin]);
    let larger = heap.value.plus(Memory::from_units(heap.value.units() / 2)).round_up();
    let Some(limit) = pod.memory.binding_limit().map(|limit| limit.value) else {
        return finding.fix([heap.origin.place.set(larger.to_spark())]);
    };

    let needed =
        scaled(limit, larger, heap.value).round_up().max(larger.with_overhead().plus(pod.extras()));
    let allowed = context.most_memory.map_or(needed, |most| most.min(needed));
    let finding = finding.over_by(needed.minus(limit));
    let with_overhead = allowed.minus(pod.extras()).largest_heap().unwrap_or_default();
    match scaled(heap.value, allowed, limit).round_down().min(with_overhead).min(larger) {
        fitting if fitting > heap.value => finding.fix(pod.set_memory(fitting, allowed)),
        _ => finding.advise(
            "no larger heap is allowed here, so run fewer tasks at once, or make partitions smaller",
        ),
    }
}

/// `amount`, grown as `from` grows `to`.
fn scaled(amount: Memory, to: Memory, from: Memory) -> Memory {
    let bytes =
        u128::from(amount.units()) * u128::from(to.units()) / u128::from(from.units().max(1));
    Memory::from_units(bytes.try_into().unwrap_or(u64::MAX))
}
