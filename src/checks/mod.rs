//! Pure functions from a workload to findings, one to a file.
//!
//! What a finding leads to is for the policy to say.

mod application_too_large;
mod change;
mod cores_over_fractional_limit;
mod cores_over_limit;
mod cpu_limit_missing;
mod executor_sizing;
mod finding;
mod heap_over_limit;
mod heap_over_template_limit;
mod heap_too_small;
mod idle_cpu;
mod ignored_setting;
mod invalid_value;
mod local_threads_over_limit;
mod memory_fit;
mod memory_over_limit;
mod never_fits;
mod pod_out_of_bounds;
mod request_over_limit;
mod thin_headroom;
mod tmpfs_over_headroom;
mod unbounded_executors;
mod unreadable_value;

pub use self::change::Change;
pub use self::finding::{Finding, Repairs};
use crate::namespace::Namespace;
use crate::policy::{Action, Rules};
use crate::workload::{Pod, Workload};

/// Findings are reported, and repairs tried, in this order.
pub static ALL: [&Check; 20] = [
    &invalid_value::CHECK,
    &cores_over_limit::CHECK,
    &request_over_limit::CHECK,
    &cores_over_fractional_limit::CHECK,
    &cpu_limit_missing::CHECK,
    &local_threads_over_limit::CHECK,
    &heap_over_limit::CHECK,
    &memory_over_limit::CHECK,
    &heap_over_template_limit::CHECK,
    &heap_too_small::CHECK,
    &never_fits::CHECK,
    &pod_out_of_bounds::CHECK,
    &application_too_large::CHECK,
    &thin_headroom::CHECK,
    &tmpfs_over_headroom::CHECK,
    &ignored_setting::CHECK,
    &unreadable_value::CHECK,
    &unbounded_executors::CHECK,
    &executor_sizing::CHECK,
    &idle_cpu::CHECK,
];

#[derive(Debug)]
pub struct Check {
    pub id: &'static str,
    pub default: Action,
    run: Run,
}

#[derive(Debug)]
enum Run {
    EachPod(fn(&Pod, Context) -> Option<Finding>),
    Whole(fn(&Workload, Context) -> Vec<Finding>),
}

/// Where a workload would run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub namespace: &'a Namespace,
    pub rules: &'a Rules<'a>,
}

pub fn run_all(workload: &Workload, context: Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in ALL.into_iter().filter(|check| context.rules.may_report(check)) {
        match check.run {
            Run::EachPod(run) => {
                findings.extend(workload.pods.iter().filter_map(|pod| run(pod, context)));
            }
            Run::Whole(run) => findings.extend(run(workload, context)),
        }
    }
    findings
}
