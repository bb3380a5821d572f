//! A heap fits, but not together with the off-heap and PySpark memory. With a `local` master the driver
//! holds the off-heap memory, and Spark leaves it out of the pod's size.
//! Or a standalone worker offers more than its limit. That is only a warning if the offer is Spark's default.
//!
//! - Example: `spark.executor.pyspark.memory=2g` in client mode, where Spark leaves it out of the pod's size.
//! - Fix: `spark.executor.memoryOverhead=2432m`.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Method, Severity};
use crate::amount::{Amount, Memory};
use crate::workload::{Offer, Pod, Role, Sourced};

pub static CHECK: Check =
    Check { id: "memory-over-limit", default: Severity::Enforce, method: Method::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    if pod.role == Role::Worker {
        return of_worker(pod);
    }
    let fit = MemoryFit::of(pod).filter(|fit| fit.holds_heap() && !fit.holds_everything())?;
    let parts = pod.heap.iter().chain(&pod.off_heap).chain(&pod.pyspark).map(ToString::to_string);
    let message = format!(
        "{} could use {} = {} under a memory limit of {}, and would be OOM-killed as that fills.",
        pod.role.subject(),
        parts.collect::<Vec<_>>().join(" + "),
        fit.used(),
        fit.limit
    );
    Some(fit.finding(&CHECK, message))
}

fn of_worker(pod: &Pod) -> Option<Finding> {
    let (offer, limit) = (pod.offer.as_ref()?, pod.memory.binding_limit()?);
    let offered = offer.under(limit.value);
    if offered.value <= limit.value {
        return None;
    }
    let message = format!(
        "the worker would offer {offered} under a memory limit of {limit}, and be OOM-killed as executors fill it."
    );
    let default = if offer.stated.is_some() { CHECK.default } else { Severity::Warn };
    Some(Finding { default, ..with_balances(CHECK.finding(pod.role, message), offer, limit) })
}

/// Adds the two ways to make a worker's offer and its own JVM fit.
pub(super) fn with_balances(finding: Finding, offer: &Offer, limit: &Sourced<Memory>) -> Finding {
    let (needed, room) = offer.balances(limit.value);
    finding
        .citing([&offer.under(limit.value).origin, &limit.origin])
        .over_by(needed.minus(limit.value))
        .fix(room.map(|room| offer.place.set(room.to_spark())))
        .fix([limit.origin.place.set(needed.to_quantity())])
}
