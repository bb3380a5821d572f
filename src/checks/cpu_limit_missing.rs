//! Spark sets no CPU limit by default. A ResourceQuota on `limits.cpu` demands one, and so does a
//! LimitRange with a ratio or a Pod maximum.
//!
//! - Example: `spark.executor.cores=2` and no limit, in such a namespace.
//! - Fix: `spark.kubernetes.executor.limit.cores=2`, and the same for the driver.
//! - Repair on an executor pod: sets a CPU limit.

use super::{Change, Check, Context, Doubt, Finding, Run, Severity};
use crate::workload::{Demand, Limit, Pod, Role};

pub static CHECK: Check =
    Check { id: "cpu-limit-missing", default: Severity::Enforce, run: Run::EachPod(run) };

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let (Limit::Absent(_), None) = (&pod.cpu.limit, &pod.cpu.pod_limit) else {
        return None;
    };
    let demander = context.namespace.demands_cpu_limit(pod)?;
    let message = format!(
        "{} would have no CPU limit, and {demander} demands one, so Kubernetes would refuse the pod.",
        pod.role.subject()
    );
    let needed = pod.counted_cpu();
    let repair = needed.map(Change::CpuLimit);
    let finding = CHECK
        .finding(pod.role, message)
        .demanding([Demand::HasCpuLimit(pod.role)])
        .repair(repair.clone(), repair);
    // A worker is refused only for a value that it states.
    let default = if pod.role == Role::Worker { Severity::Warn } else { CHECK.default };
    Some(Finding { default, doubt: Some(Doubt::MissingField), ..finding.shown_by_resources() })
}
