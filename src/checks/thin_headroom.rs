//! The memory fits, but leaves less than Spark's overhead for threads, buffers and native code.
//! Or a standalone worker's offer fits, but not together with its own JVM.
//!
//! - Example: `spark.executor.memory=8g` with `spark.executor.memoryOverhead=256m`.
//! - Fix: `spark.executor.memoryOverhead=819m`, or remove the setting.
//! - Repair on an executor pod: if a policy asks, as for `heap-over-limit`.

use super::memory_fit::MemoryFit;
use super::memory_over_limit::with_balances;
use super::{Check, Context, Finding, Method, Severity};
use crate::amount::Amount;
use crate::workload::{Pod, Role};

pub static CHECK: Check =
    Check { id: "thin-headroom", default: Severity::Warn, method: Method::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    if pod.role == Role::Worker {
        return of_worker(pod);
    }
    let fit = MemoryFit::of(pod).filter(MemoryFit::holds_everything)?;
    let (headroom, overhead) = (fit.headroom(), fit.heap.value.overhead());
    if headroom >= overhead {
        return None;
    }
    let message = format!(
        "{} would have {headroom} to spare, not Spark's usual {overhead}, with a heap of {} under a limit of {}, and may be OOM-killed.",
        pod.role.subject(),
        fit.heap,
        fit.limit
    );
    Some(fit.finding(&CHECK, message))
}

fn of_worker(pod: &Pod) -> Option<Finding> {
    let (offer, limit) = (pod.offer.as_ref()?, pod.memory.binding_limit()?);
    let (offered, own) = (offer.under(limit.value), &offer.own_heap);
    if offered.value > limit.value || offered.value.plus(own.value) <= limit.value {
        return None;
    }
    let message = format!(
        "the worker would offer {offered} under a memory limit of {limit}, leaving {} for its own heap of {own}, and may be OOM-killed.",
        limit.value.minus(offered.value)
    );
    Some(with_balances(CHECK.finding(pod.role, message), offer, limit))
}
