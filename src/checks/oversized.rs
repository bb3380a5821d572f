//! The executors were measured to use far less than they reserve. It takes three runs of at least 10 samples at
//! this declared size, or one run that was measured for a day. It is not given while the job's record lists a kill, an
//! eviction or a failed run, nor for a job whose name is a guess. Only `why`, `audit` and `check --cluster` show it.
//!
//! - Example: `spark.executor.memory=16g` with a peak of 2 GiB, and 4 CPUs of which 1 is used.
//! - Fix for memory, where the highest peak is under 60% of the heap: a heap of that peak plus a quarter, but at least
//!   half of what it was, and `1g`. The overhead is stated, so that it does not fall with the heap. A Python or R job gets
//!   none, since samples miss its workers' spikes.
//! - Fix for CPU, where the 90th percentile is under 60% of the request: a request of that plus a quarter, and at least
//!   `100m`. Spark's cores stay. A pod that requests its CPU limit gets none.

use super::{Check, Finding, Method, Severity};
use crate::amount::{Amount, Cpu, Memory, bisect};
use crate::jobs::{Hours, Measured};
use crate::spark::Language;
use crate::text::counted;
use crate::workload::{Fix, Pod};

pub static CHECK: Check =
    Check { id: "oversized", default: Severity::Advise, method: Method::Elsewhere };

const LEAST_HEAP: Memory = Memory::mib(1024);
const LEAST_MILLICORES: u64 = 100;

/// One amount that can be smaller.
struct Cut<A> {
    from: A,
    to: A,
    fix: Fix,
}

/// The finding, and what its fix would have saved. `allows` judges the job with a fix made.
pub fn oversized(
    pod: &Pod,
    measured: &Measured,
    allows: &dyn Fn(&Fix) -> bool,
) -> Option<(Finding, Hours)> {
    let heap = smaller_heap(pod, measured, allows);
    let heap_fix = heap.as_ref().map_or(&[][..], |cut| &cut.fix);
    let cpu = smaller_request(pod, measured, &|fix| allows(&[heap_fix, fix].concat()));

    let (mut uses, mut savings) = (Vec::new(), Vec::new());
    let saved = Hours::of(Cut::gain(cpu.as_ref()), Cut::gain(heap.as_ref()), measured.pod_time);
    if let Some(Cut { from, .. }) = &heap {
        uses.push(format!("peaked at {} with a heap of {from}", measured.memory.round_up()));
        savings.push(format!("{:.1} GiB-hours", saved.gib_hours()));
    }
    if let Some(Cut { from, .. }) = &cpu {
        uses.push(format!("used at most {} of {from} for 90% of the time", measured.cpu.decimal()));
        savings.push(format!("{:.1} core-hours", saved.core_hours()));
    }
    let condition = match (&heap, measured.language) {
        (Some(_), None) => " The smaller heap is safe only if it runs no Python.",
        _ => "",
    };
    let message = format!(
        "In {}, its executors {}. The smaller size would have saved about {}.{condition}",
        counted(measured.runs, "measured run"),
        uses.join(", and "),
        savings.join(" and "),
    );
    let fix = [heap_fix, cpu.as_ref().map_or(&[], |cut| &cut.fix)].concat();
    (!fix.is_empty()).then(|| (CHECK.finding(pod.role, message).fix(fix), saved))
}

fn smaller_heap(
    pod: &Pod,
    measured: &Measured,
    allows: &dyn Fn(&Fix) -> bool,
) -> Option<Cut<Memory>> {
    let (heap, sizing) = (pod.heap.as_ref()?.value, pod.sizing.as_ref()?);
    let has_workers =
        measured.language.is_some_and(|it| it != Language::Jvm) || pod.pyspark.is_some();
    if has_workers || sizing.heap != Some(heap) || !is_far_under(measured.memory, heap) {
        return None;
    }
    // A built pod shows only the sum, which Spark requests.
    let shown = || Some(pod.memory.container().request?.minus(heap));
    let overhead = sizing.overhead.of(heap).or_else(shown).filter(|it| it.units() > 0)?;
    let half = Memory::from_units(heap.units().div_ceil(2));
    let wanted = plus_a_quarter(measured.memory).max(half).max(LEAST_HEAP).round_up();
    let fix = |heap: Memory| {
        vec![sizing.heap_place.set(heap.to_spark()), sizing.overhead_place.set(overhead.to_spark())]
    };
    Cut::allowed(heap, wanted, Memory::mib(1), fix, allows)
}

fn smaller_request(
    pod: &Pod,
    measured: &Measured,
    allows: &dyn Fn(&Fix) -> bool,
) -> Option<Cut<Cpu>> {
    let request = pod.cpu.request.as_ref()?;
    if pod.cpu.container().limit == Some(request.value)
        || !is_far_under(measured.cpu, request.value)
    {
        return None;
    }
    let wanted = plus_a_quarter(measured.cpu).max(Cpu::from_units(LEAST_MILLICORES));
    let fix = |cpu| vec![request.set_quantity(cpu)];
    Cut::allowed(request.value, wanted, Cpu::from_units(1), fix, allows)
}

impl<A: Amount> Cut<A> {
    /// As near to `wanted` as the rules allow, in whole steps. A cut of under a tenth is not worth making.
    fn allowed(
        from: A,
        wanted: A,
        step: A,
        fix: impl Fn(A) -> Fix,
        allows: &dyn Fn(&Fix) -> bool,
    ) -> Option<Self> {
        let most = from.minus(A::from_units(from.units().div_ceil(10)));
        let span = most.units().checked_sub(wanted.units())? / step.units();
        let size = |steps: u64| wanted.plus(step.times(span - steps));
        let holds = |steps| allows(&fix(size(steps)));
        let to = size(if holds(span) { span } else { bisect::largest(0, span, holds)? });
        Some(Self { from, to, fix: fix(to) })
    }

    fn gain(cut: Option<&Self>) -> A {
        cut.map(|cut| cut.from.minus(cut.to)).unwrap_or_default()
    }
}

fn is_far_under<A: Amount>(used: A, reserved: A) -> bool {
    used.times(5) < reserved.times(3)
}

fn plus_a_quarter<A: Amount>(amount: A) -> A {
    amount.plus(A::from_units(amount.units().div_ceil(4)))
}
