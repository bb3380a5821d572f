//! A Spark container of this job exited with 52, at this declared size: its JVM threw `OutOfMemoryError`.
//! More memory beside the heap would not help, and sparkfit never imposes a larger heap, so it only ever
//! warns. See [My job was OOM-killed](oom.md).
//!
//! - Example: a skewed partition that does not fit in `spark.executor.memory=4g`.
//! - Fix: `spark.executor.memory=6g`, half as much again. The memory beside it grows in proportion.
//!   Where the rules allow no larger heap, it halves the cores.

use super::postmortem::capped;
use super::{Check, Finding, Method, Postmortem, Severity};
use crate::amount::{Amount, Memory};
use crate::manifest::status::Cause;

pub static CHECK: Check = Check {
    id: "heap-exhausted",
    default: Severity::Warn,
    method: Method::Death(Cause::HeapExhausted, run),
};

fn run(death: Postmortem) -> Finding {
    let Postmortem { pod, asked, .. } = death;
    let lead = format!("{} exited with 52, an OutOfMemoryError", pod.role.one());
    let limit = pod.memory.binding_limit().map(|limit| limit.value);
    let Some(heap) = &pod.heap else {
        let finding = CHECK.finding(pod.role, format!("{lead}: its heap ran out."));
        let setting = pod.sizing.as_ref().map_or("the heap".into(), |it| it.heap_place.name());
        // Half as much heap again takes at most half as much memory again.
        return match limit.map(half_again) {
            Some(wanted) if !(death.allows)(&asked.set_memory(None, wanted)) => {
                capped(finding, None, wanted)
            }
            _ => finding.advise(format!("raise {setting} by half")),
        };
    };
    let message = format!("{lead}: its heap of {heap} ran out.");
    let finding = CHECK.finding(pod.role, message).citing([&heap.origin]);
    let larger = half_again(heap.value);
    let Some(limit) = limit else {
        return finding.fix([heap.origin.place.set(larger.to_spark())]);
    };

    let wanted =
        scaled(limit, larger, heap.value).round_up().max(larger.with_overhead().plus(pod.extras()));
    let heap_in = |total: Memory| {
        let in_proportion = scaled(heap.value, total, limit).round_down();
        in_proportion.min(pod.heap_within(total).unwrap_or_default()).clamp(heap.value, larger)
    };
    let with_limit = |total| {
        let mut fix = asked.set_memory(Some(heap_in(total)), total);
        let outgrown = asked.template_limit.iter().filter(|it| it.limit.value < heap_in(total));
        fix.extend(outgrown.map(|template| template.limit.set_quantity(total)));
        fix
    };
    let finding = finding.over_by(wanted.minus(limit));
    let most = death.largest_limit(limit, wanted, with_limit);
    match most.filter(|&most| heap_in(most) > heap.value) {
        Some(most) if most == wanted => finding.fix(with_limit(most)),
        Some(most) => capped(finding, Some(with_limit(most)), wanted),
        None => capped(finding, death.with_fewer_tasks(&[]), wanted),
    }
}

fn half_again(size: Memory) -> Memory {
    size.plus(Memory::from_units(size.units() / 2)).round_up()
}

/// `amount`, grown as `from` grows `to`.
fn scaled(amount: Memory, to: Memory, from: Memory) -> Memory {
    let bytes =
        u128::from(amount.units()) * u128::from(to.units()) / u128::from(from.units().max(1));
    Memory::from_units(bytes.try_into().unwrap_or(u64::MAX))
}
