//! A quota's hard limit can never hold the driver and the executors that the job starts with. The job
//! runs on fewer, while its driver keeps asking for the rest. The message says how many fit. What other
//! pods use of the quota is not counted.
//!
//! - Example: 50 executors of 4 cores where a ResourceQuota allows 16 CPUs.
//! - Fix: `spark.executor.instances=3`, or a larger quota.

use super::{Check, Context, Finding, Method, Severity};
use crate::workload::{Role, Workload};

pub static CHECK: Check = Check {
    id: "quota-shortfall",
    default: Severity::Warn,
    method: Method::Whole(|workload, context| Vec::from_iter(run(workload, context))),
};

fn run(workload: &Workload, context: Context) -> Option<Finding> {
    let wanted = workload.initial_executors.as_ref()?;
    let executor = workload.scheduled_pod(Role::Executor)?;
    let capacity = context.namespace.capacity(workload.scheduled_pod(Role::Driver), executor)?;
    let fitting = capacity.executors;
    // Where not even one fits, never-fits says so.
    if !(1..wanted.value).contains(&fitting) {
        return None;
    }
    let message = format!(
        "the job would start with {} executors ({}), but {}, so only {fitting} would ever run.",
        wanted.value, wanted.origin, capacity.rule
    );
    let finding =
        CHECK.finding(None, message).citing([&wanted.origin]).ranked(wanted.value - fitting);
    Some(finding.fix([wanted.origin.place.set(fitting.to_string())]))
}
