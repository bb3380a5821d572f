//! The cores fit only if the limit is rounded up, so a full load is throttled a little. Stackable sizes
//! executors this way on purpose. For a single core it is only advice.
//!
//! - Example: `spark.executor.cores=2` with `spark.kubernetes.executor.limit.cores=1800m`.
//! - Fix: raise the limit to `2`, or lower the cores to `1`.
//! - Repair on an executor pod: if a policy asks, as for `cores-over-limit`.

use super::cores_over_limit::throttled;
use super::{Check, Context, Finding, Method, Severity};
use crate::amount::Cores;
use crate::workload::Pod;

pub static CHECK: Check = Check {
    id: "cores-over-fractional-limit",
    default: Severity::Warn,
    method: Method::EachPod(run),
};

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let cores = pod.cores.as_ref()?.value;
    let allowed = context.cores_per_cpu.ratio.multiply(pod.cpu.binding_limit()?.value);
    if cores.cpu() <= allowed || cores > allowed.whole_above().max(Cores::ONE) {
        return None;
    }
    let default = if cores == Cores::ONE { Severity::Advise } else { CHECK.default };
    Some(Finding {
        default,
        ..throttled(&CHECK, pod, context, "would be throttled under full load")?
    })
}
