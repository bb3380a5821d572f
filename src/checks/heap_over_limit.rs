//! A driver's heap is above its memory limit, or an executor's leaves under 64 MiB of it. The JVM
//! starts, and is killed once its heap has filled. Stock Spark never does this: it takes zero overhead,
//! an override, a hand-written pod, another webhook or a resize.
//!
//! - Example: `spark.executorEnv.SPARK_EXECUTOR_MEMORY=4g` in a pod that Spark sized for the default `1g`.
//! - Fix: `spark.executor.memory=4g`, which sizes the pod too.
//! - Repair on an executor pod: raises the memory to the heap plus overhead.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Method, Severity};
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "heap-over-limit", default: Severity::Enforce, method: Method::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let fit = MemoryFit::of(pod).filter(|fit| !fit.holds_heap())?;
    let MemoryFit { heap, limit, .. } = fit;
    let fault = if heap.value > limit.value { "" } else { ", leaving no room for the JVM itself" };
    let hint = if limit.value.whole_mib() == 0 {
        " In Kubernetes, m means a thousandth: write Mi."
    } else {
        ""
    };
    let message = format!(
        "{} would have a heap of {heap} under a memory limit of {limit}{fault}, and be OOM-killed as the heap fills.{hint}",
        pod.role.subject()
    );
    Some(fit.finding(&CHECK, message))
}
