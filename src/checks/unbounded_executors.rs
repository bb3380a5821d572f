//! Nothing caps the job, so it can take the whole cluster.
//!
//! - Example: `spark.dynamicAllocation.enabled=true` alone, or Mesos or standalone with no `spark.cores.max`.
//! - Fix: set `spark.dynamicAllocation.maxExecutors` or `spark.cores.max`.

use super::{Check, Context, Finding, Method, Severity};
use crate::workload::{Demand, Scale, Workload};

pub static CHECK: Check =
    Check { id: "unbounded-executors", default: Severity::Advise, method: Method::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let Some(Scale::Unbounded { origin, .. }) = &workload.scale else {
        return Vec::new();
    };
    let message = format!("{origin}, so the job could take the whole cluster.");
    vec![CHECK.finding(None, message).citing([origin]).demanding([Demand::CappedExecutors])]
}
