//! A request may not exceed its limit. Kubernetes refuses such a pod too, but out of the
//! submitter's sight and without naming the setting.

use super::memory_fit::MemoryFit;
use super::{Change, Check, Context, Finding, Run};
use crate::amount::{Amount, Cpu};
use crate::policy::Action;
use crate::workload::{Pod, Sourced, Stage, Workload};

pub static CHECK: Check =
    Check { id: "request-over-limit", default: Action::Enforce, run: Run::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    workload.pods.iter().flat_map(|pod| [cpu(pod, context), memory(pod)]).flatten().collect()
}

fn cpu(pod: &Pod, context: Context) -> Option<Finding> {
    let (request, limit) = (pod.cpu.request.as_ref()?, pod.cpu.stated_limit()?);
    let finding = over(pod, request, limit)?;
    let raise = Change::CpuLimit(request.value);
    let lowered = Some(limit.value).filter(|&limit| limit > Cpu::default());
    let may_raise = lowered.is_none() || raise.suits(pod, context.namespace);
    // Where the request is only the cores in disguise, lowering it alone would leave them throttled.
    let within = |most| {
        let by_cores = pod.cap_cpu(most).filter(|_| pod.request_follows_cores());
        by_cores.unwrap_or_else(|| vec![request.set_quantity(most)])
    };
    let finding = finding
        .fix(may_raise.then(|| limit.set_quantity(request.value)))
        .fix(lowered.map(within).unwrap_or_default())
        .repair(Some(raise), lowered.map(Change::CpuRequest));
    Some(finding.shown_by_resources())
}

/// Only Kubeflow's `memoryLimit` can part the two. One that is below the heap has its own check.
fn memory(pod: &Pod) -> Option<Finding> {
    let heap_fits = pod.stage == Stage::Forecast && MemoryFit::of(pod)?.holds_everything();
    let (request, limit) =
        (pod.memory.request.as_ref().filter(|_| heap_fits)?, pod.memory.stated_limit()?);
    Some(over(pod, request, limit)?.fix([limit.set_quantity(request.value)]))
}

fn over<A: Amount>(pod: &Pod, request: &Sourced<A>, limit: &Sourced<A>) -> Option<Finding> {
    if request.value <= limit.value {
        return None;
    }
    let message = format!(
        "{} would request {request} under a limit of {limit}, and Kubernetes refuses such a pod.",
        pod.role.subject()
    );
    Some(CHECK.finding(pod.role, message).about(A::KEY).over_by(request.value.minus(limit.value)))
}
