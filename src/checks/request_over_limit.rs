//! Kubernetes refuses a pod that requests more than its limit. Only the driver hears that about an
//! executor, so the job hangs or dies. Unless `request.cores` is set, Spark requests as many CPUs as it
//! has cores. This also covers a Kubeflow `memoryLimit` below the memory that Spark requests.
//!
//! - Example: `spark.kubernetes.driver.limit.cores=200m`, while the driver requests 1 CPU by default.
//! - Fix: raise the limit to `1`, or set `spark.kubernetes.driver.request.cores=200m`.
//! - Repair on an executor pod: raises the CPU limit to the request.

use super::memory_fit::MemoryFit;
use super::{Change, Check, Context, Finding, Method, Severity, Topic};
use crate::amount::{Amount, Cpu};
use crate::workload::{Demand, Pod, Resource, Sourced, Stage, Workload};

pub static CHECK: Check =
    Check { id: "request-over-limit", default: Severity::Enforce, method: Method::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    workload.pods.iter().flat_map(|pod| [cpu(pod), memory(pod)]).flatten().collect()
}

fn cpu(pod: &Pod) -> Option<Finding> {
    let (request, limit) = (pod.cpu.request.as_ref()?, pod.cpu.stated_limit()?);
    let finding = over(pod, request, limit)?;
    let raise = Change::CpuLimit(request.value);
    let lowered = Some(limit.value).filter(|&limit| limit > Cpu::default());
    Some(finding.repair(Some(raise), lowered.map(Change::CpuRequest)))
}

/// Spark makes the request equal to the limit, so only Kubeflow's `memoryLimit` can put the limit
/// below it. A limit below the heap is for `heap-over-limit`.
fn memory(pod: &Pod) -> Option<Finding> {
    if pod.stage != Stage::Forecast || !MemoryFit::of(pod)?.holds_everything() {
        return None;
    }
    let (request, limit) = (pod.memory.request.as_ref()?, pod.memory.stated_limit()?);
    over(pod, request, limit)
}

fn over<A: Amount>(pod: &Pod, request: &Sourced<A>, limit: &Sourced<A>) -> Option<Finding> {
    if request.value <= limit.value {
        return None;
    }
    let message = format!(
        "{} would request {request} under a limit of {limit}, and Kubernetes refuses such a pod.",
        pod.role.subject()
    );
    Some(
        CHECK
            .finding(pod.role, message)
            .about(Topic::Request(A::KEY))
            .demanding([Demand::RequestInLimit(pod.role, Resource::of::<A>())])
            .citing([&request.origin, &limit.origin])
            .over_by(request.value.minus(limit.value)),
    )
}
