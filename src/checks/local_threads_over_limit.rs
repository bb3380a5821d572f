//! A driver that runs the tasks itself has more threads than CPUs.
//!
//! - Example: `--master 'local[8]'` in a container with a limit of 2 CPUs.
//! - Fix: `--master 'local[2]'`, or raise the limit.

use super::{Check, Context, Finding, Method, Severity};
use crate::amount::{Amount, Cores};
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "local-threads-over-limit", default: Severity::Warn, method: Method::EachPod(run) };

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let (threads, limit) = (pod.local_threads.as_ref()?, pod.cpu.binding_limit()?);
    let ratio = context.cores_per_cpu.ratio;
    let allowed = ratio.multiply(limit.value);
    if threads.value.cpu() <= allowed {
        return None;
    }
    let message = format!(
        "the driver would run local[{}] ({}) on {limit}, so it would be throttled.",
        threads.value.0, threads.origin
    );
    let fitting = Some(allowed.whole_below()).filter(|&fitting| fitting >= Cores::ONE);
    let finding = CHECK
        .finding(pod.role, message)
        .citing([&threads.origin, &limit.origin])
        .over_by(threads.value.cpu().minus(allowed))
        .fix(fitting.map(|fitting| threads.origin.place.set(format!("local[{}]", fitting.0))))
        .fix([limit.set_quantity(ratio.divide(threads.value.cpu()))]);
    Some(finding)
}
