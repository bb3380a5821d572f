//! A pod that Spark would build breaks a LimitRange, or the driver and one executor together exceed a
//! quota's hard limit. Waiting would not help. What other pods use of a quota is not counted.
//!
//! - Example: `spark.executor.memory=8g` where a LimitRange allows a container 4Gi.
//! - Fix: `spark.executor.memory=3712m`, which is 4Gi with the overhead.

use super::{Check, Context, Finding, Method, Severity, Topic};
use crate::namespace::Breach;
use crate::workload::{Pod, Role, Stage, Workload};

pub static CHECK: Check =
    Check { id: "never-fits", default: Severity::Enforce, method: Method::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    let forecast = || workload.pods.iter().filter(|pod| pod.stage == Stage::Forecast);
    if forecast().next().is_none() {
        return Vec::new();
    }
    let ranges = forecast().flat_map(|pod| context.namespace.limit_range_breaches(pod));
    let ranges = ranges.map(|breach| finding(breach.role.subject(), breach.role, &breach));

    let together: Vec<&Pod> = workload.scheduled_pods().collect();
    let last = if workload.pod(Role::Executor).is_some() { Role::Executor } else { Role::Driver };
    let quotas = context.namespace.quota_breaches(&together);
    ranges.chain(quotas.iter().map(|breach| finding("the job", last, breach))).collect()
}

fn finding(subject: &str, kept_out: Role, breach: &Breach) -> Finding {
    let Breach { role, rule, actual, .. } = breach;
    let consequence = match kept_out {
        Role::Executor => "no executor would ever start",
        Role::Driver | Role::Worker => "Kubernetes would refuse the pod",
    };
    let message = format!("{subject} would need {actual}, but {rule}, so {consequence}.");

    let finding = CHECK
        .finding(*role, message)
        .about(Topic::Rule(breach.id.clone()))
        .citing(&breach.origin)
        .ranked(breach.excess);
    match &breach.demand {
        Some(demand) => finding.demanding([demand.clone()]),
        None => finding.advise("ask for a namespace that allows more"),
    }
}
