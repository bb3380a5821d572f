//! Spark sets no CPU limit by default. A ResourceQuota on `limits.cpu` demands one, and so does a
//! LimitRange with a ratio or a Pod maximum.
//!
//! - Example: `spark.executor.cores=2` and no limit, in such a namespace.
//! - Fix: `spark.kubernetes.executor.limit.cores=2`, and the same for the driver.
//! - Repair on an executor pod: sets a CPU limit of its cores, or only of its request where a quota
//!   would hold fewer than 32 such pods.

use super::{Change, Check, Context, Doubt, Finding, Method, Severity};
use crate::amount::Cpu;
use crate::namespace::Namespace;
use crate::workload::{Demand, Limit, Pod, Role};

pub static CHECK: Check =
    Check { id: "cpu-limit-missing", default: Severity::Enforce, method: Method::EachPod(run) };

const ROOMY_QUOTA_PODS: u64 = 32;

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let (Limit::Absent(_), None) = (&pod.cpu.limit, &pod.cpu.pod_limit) else {
        return None;
    };
    let demander = context.namespace.demands_cpu_limit(pod)?;
    let message = format!(
        "{} would have no CPU limit, and {demander} demands one, so Kubernetes would refuse the pod.",
        pod.role.subject()
    );
    let repair = limit_to_give(pod, context.namespace).map(Change::CpuLimit);
    let finding = CHECK
        .finding(pod.role, message)
        .demanding([Demand::HasCpuLimit(pod.role)])
        .repair(repair.clone(), repair);
    // A worker is refused only for a value that it states.
    let default = if pod.role == Role::Worker { Severity::Warn } else { CHECK.default };
    Some(Finding { default, doubt: Some(Doubt::MissingField), ..finding })
}

/// Enough for the cores, if the quota has room to spare. Otherwise only the request, which is the
/// least that any limit can be, so that the quota holds as many executors as it ever could.
fn limit_to_give(pod: &Pod, namespace: &Namespace) -> Option<Cpu> {
    let for_cores = pod.counted_cpu()?;
    let mut repaired = pod.clone();
    Change::CpuLimit(for_cores).apply(&mut repaired);
    let has_room =
        namespace.capacity(None, &repaired).is_none_or(|quota| quota.executors >= ROOMY_QUOTA_PODS);
    match pod.cpu.container().request {
        Some(request) if !has_room || namespace.forbids(pod, &repaired) => Some(request),
        _ => Some(for_cores),
    }
}
