//! A pod is outside a policy's `driver` or `executor` bounds. The message names the policy.
//!
//! - Example: `spark.executor.cores=8` under `executor.maxCores: 4`.
//! - Fix: `spark.executor.cores=4`, or ask the policy's owner for an exemption.

use super::{Bound, Check, Context, Finding, Method, Severity, StatedBound, Topic};
use crate::amount::{Amount, Cores, Memory};
use crate::workload::{Demand, Measure, Origin, Pod, Resource, Sizing, Workload};

pub static CHECK: Check =
    Check { id: "pod-out-of-bounds", default: Severity::Enforce, method: Method::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    context
        .bounds
        .iter()
        .filter_map(|&stated| broken(workload.pod(stated.role?)?, stated))
        .collect()
}

fn broken(pod: &Pod, stated: StatedBound) -> Option<Finding> {
    let StatedBound { policy, rank, bound, value, .. } = stated;
    let (cpu, memory) = (Cores(value).cpu().units(), Memory::from_units(value));
    let (measure, wanted, shown) = match bound {
        Bound::MinCores => (Measure::Cores, cpu, value.to_string()),
        Bound::MaxCores => (Measure::Counted(Resource::Cpu), cpu, value.to_string()),
        Bound::MinMemory => (Measure::Limit(Resource::Memory), value, memory.to_string()),
        Bound::MaxMemory => (Measure::Counted(Resource::Memory), value, memory.to_string()),
        Bound::MaxExecutors => return None,
    };
    let (role, (units, has, origin)) = (pod.role, measured(pod, bound)?);
    let (demand, verb) = match bound {
        Bound::MinCores | Bound::MinMemory => {
            (units < wanted).then_some((Demand::AtLeast(role, measure, wanted), "demands at least"))
        }
        _ => (units > wanted).then_some((Demand::AtMost(role, measure, wanted), "allows at most")),
    }?;
    let message = format!(
        "{} would {has}, and policy {policy} {verb} {shown} ({role}.{bound}).",
        role.subject()
    );
    let finding = Finding { policy: Some(rank), ..CHECK.finding(role, message) }
        .about(Topic::Bound(bound))
        .citing([origin])
        .ranked(units.abs_diff(wanted))
        .demanding([demand]);
    // A driver pod does not show how its memory divides, so there may be no edit that is sure to be safe.
    Some(match (measure.resource(), &pod.heap, &pod.sizing) {
        (Resource::Memory, None, Some(Sizing { heap_place, overhead_place, .. })) => {
            let (heap, overhead, total) =
                (heap_place.name(), overhead_place.name(), memory.to_spark());
            finding.advise(format!("change {heap} and {overhead} in proportion, to {total} in all"))
        }
        _ => finding,
    })
}

/// What a bound counts of a pod: in millicores or bytes, in words, and where it came from.
fn measured(pod: &Pod, bound: Bound) -> Option<(u64, String, &Origin)> {
    let memory = match (bound, &pod.cores, &pod.cpu.request) {
        (Bound::MinMemory, ..) => pod.memory.binding_limit()?,
        (Bound::MaxMemory, ..) => pod.counted_memory()?,
        (Bound::MaxCores, cores, Some(request))
            if cores.as_ref().is_none_or(|cores| cores.value.cpu() < request.value) =>
        {
            return Some((request.value.units(), format!("request {request}"), &request.origin));
        }
        (_, cores, _) => {
            return cores
                .as_ref()
                .map(|it| (it.value.cpu().units(), format!("have {it}"), &it.origin));
        }
    };
    Some((memory.value.units(), format!("have {memory}"), &memory.origin))
}
