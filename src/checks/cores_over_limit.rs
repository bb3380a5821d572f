//! Spark runs one task for each core, whatever its container is allowed, and the kernel throttles them
//! all. Cores above the CPU *request* are fine.
//!
//! - Example: `spark.executor.cores=4` with `spark.kubernetes.executor.limit.cores=2`. The limit may
//!   also come from a pod template or a LimitRange's default.
//! - Fix: `spark.executor.cores=2`, or `spark.kubernetes.executor.limit.cores=4`.
//! - Repair on an executor pod: raises the CPU limit to the cores.

use super::{Change, Check, Context, CoresPerCpu, Finding, Harm, Method, Severity, Topic};
use crate::amount::{Amount, Cores, Ratio};
use crate::workload::{Demand, Pod, Role};

pub static CHECK: Check =
    Check { id: "cores-over-limit", default: Severity::Enforce, method: Method::EachPod(run) };

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let allowed = context.cores_per_cpu.ratio.multiply(pod.cpu.binding_limit()?.value);
    if pod.cores.as_ref()?.value <= allowed.whole_above().max(Cores::ONE) {
        return None;
    }
    throttled(&CHECK, pod, context, "would be throttled")
}

/// The finding for cores that exceed the limit, by however little.
pub(super) fn throttled(
    check: &'static Check,
    pod: &Pod,
    context: Context,
    consequence: &str,
) -> Option<Finding> {
    let (cores, limit) = (pod.cores.as_ref()?, pod.cpu.binding_limit()?);
    let CoresPerCpu { ratio, policy } = context.cores_per_cpu;
    let allowed = ratio.multiply(limit.value);
    let needed = ratio.divide(cores.value.cpu());
    let fitting = Some(allowed.whole_below().max(Cores::ONE))
        .filter(|&n| n >= pod.fewest_cores() && n < cores.value);

    let one_task_each =
        pod.role == Role::Executor && pod.task_cpus.is_none_or(|cpus| cpus == Cores::ONE.cpu());
    let activity = match cores.value.0 {
        tasks @ 2.. if one_task_each => format!("run {tasks} tasks at once ({})", cores.origin),
        _ if pod.role == Role::Worker => format!("offer {cores}"),
        _ => format!("use {cores}"),
    };
    let allowance = match policy {
        Some(policy) if ratio != Ratio::ONE => {
            format!(", above the {ratio} cores for each CPU that policy {policy} allows")
        }
        _ => String::new(),
    };
    let message = match pod.role {
        // A driver runs no tasks, so its cores say only what it expects to have.
        Role::Driver => {
            format!("the driver would ask for {cores} that it can never get on {limit}{allowance}.")
        }
        role => {
            let pronoun = if role == Role::Executor { "they" } else { "it" };
            format!(
                "{} would {activity} on {limit}{allowance}, so {pronoun} {consequence}.",
                role.subject()
            )
        }
    };

    let exact = check.id != CHECK.id;
    let finding = check
        .finding(pod.role, message)
        .about(Topic::CoresInLimit)
        .citing([&cores.origin, &limit.origin])
        .over_by(cores.value.cpu().minus(allowed))
        .demanding([Demand::CoresInLimit { role: pod.role, per_cpu: ratio, exact }])
        .repair(Some(Change::CpuLimit(needed)), fitting.map(Change::Cores));
    Some(Finding { harm: Harm::Slows, ..finding })
}
