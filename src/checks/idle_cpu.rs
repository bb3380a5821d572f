//! The CPU request is at least twice Spark's cores, so most of what is reserved may sit idle.
//!
//! - Example: `spark.kubernetes.executor.request.cores=4` with the default of 1 core.
//! - Fix: `spark.executor.cores=4`, or lower the request. A job that has run out of memory, or has a large
//!   overhead, is offered only the lower request.

use super::{Check, Context, Finding, Method, Severity};
use crate::amount::Amount;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "idle-cpu", default: Severity::Advise, method: Method::EachPod(run) };

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let cores = pod.local_threads.iter().chain(&pod.cores).max_by_key(|cores| cores.value)?;
    let request =
        pod.cpu.request.as_ref().filter(|request| request.value >= cores.value.cpu().times(2))?;
    let message = format!(
        "{} would reserve {request} to use {cores}, so the rest may sit idle.",
        pod.role.subject()
    );
    let needs_its_memory = context.has_died(pod) || pod.has_large_overhead();
    let more_cores =
        pod.cores.as_ref().filter(|_| pod.local_threads.is_none() && !needs_its_memory);
    let finding = CHECK
        .finding(pod.role, message)
        .citing([&request.origin, &cores.origin])
        .over_by(request.value.minus(cores.value.cpu()))
        .fix(more_cores.map(|cores| cores.set(request.value.whole_below())))
        .fix([request.set_quantity(cores.value.cpu())]);
    Some(finding)
}
