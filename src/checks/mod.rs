//! Pure functions from a workload to findings, one to a file. Each file opens with the check's
//! section of docs/checks.md. What a finding leads to is for a policy to say.

mod bounds;
mod census;
mod change;
mod finding;
mod memory_fit;
mod postmortem;

pub use self::application_too_large::{application_caps, held_at_cap, over_cap};
pub use self::bounds::{Bound, CoresPerCpu, StatedBound};
pub use self::census::{Census, Minimum, Running};
pub use self::change::Change;
pub use self::evicted::evicted;
pub use self::finding::{Doubt, Finding, FindingKey, Harm, Repairs, Topic};
pub use self::oversized::oversized;
pub use self::postmortem::Postmortem;
use crate::jobs::{Declared, Kills};
use crate::manifest::status::Cause;
use crate::namespace::{Namespace, Nodes};
use crate::workload::{Pod, Workload};

pub static EVICTED: &Check = &evicted::CHECK;
pub static STUCK_PENDING: &Check = &stuck_pending::CHECK;
pub static APPLICATION_TOO_LARGE: &Check = &application_too_large::CHECK;
pub static QUOTA_FULL: &Check = &quota_full::CHECK;

macro_rules! checks {
    ($($file:ident,)*) => {
        $(mod $file;)*

        /// Findings are reported, and repairs tried, in this order.
        pub static ALL: &[&Check] = &[$(&$file::CHECK),*];
    };
}

checks! {
    invalid_value,
    cores_over_limit,
    request_over_limit,
    cores_over_fractional_limit,
    cpu_limit_missing,
    local_threads_over_limit,
    heap_over_limit,
    memory_over_limit,
    heap_over_template_limit,
    heap_too_small,
    never_fits,
    pod_out_of_bounds,
    application_too_large,
    oom_killed,
    heap_exhausted,
    evicted,
    stuck_pending,
    quota_full,
    quota_shortfall,
    no_node_fits,
    gang_too_small,
    thin_headroom,
    tmpfs_over_headroom,
    ignored_setting,
    unreadable_value,
    unbounded_executors,
    executor_sizing,
    idle_cpu,
    oversized,
}

#[derive(Debug)]
pub struct Check {
    pub id: &'static str,
    pub default: Severity,
    method: Method,
}

/// What a finding leads to when no policy says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Enforce,
    Warn,
    Advise,
}

#[derive(Debug)]
enum Method {
    EachPod(fn(&Pod, Context) -> Option<Finding>),
    Whole(fn(&Workload, Context) -> Vec<Finding>),
    /// Explains a death. Only [`explain`] runs it.
    Death(Cause, fn(Postmortem) -> Finding),
    /// It needs more than a workload, and has a function of its own.
    Elsewhere,
    /// No policy makes more of it than a warning, and it never speaks against another's fix.
    OnlyWarns(fn(&Workload) -> Vec<Finding>),
    /// The same, for a pod's eviction. Only [`evicted`] runs it.
    Eviction,
    /// The same, on an application among its namespace's pods. Only [`run_on_running`] runs it.
    Running(fn(Running) -> Option<Finding>),
}

impl Check {
    pub fn only_warns(&self) -> bool {
        matches!(self.method, Method::OnlyWarns(_) | Method::Eviction | Method::Running(_))
    }
}

/// All that a check may know beside the workload.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub namespace: &'a Namespace,
    pub nodes: &'a Nodes,
    pub cores_per_cpu: CoresPerCpu<'a>,
    /// In the order of their policies.
    pub bounds: &'a [StatedBound<'a>],
    /// What the job's pods have died of.
    pub kills: &'a Kills,
}

impl Context<'_> {
    /// Whether this pod, or one like it, has run out of memory.
    fn has_died(self, pod: &Pod) -> bool {
        let is_recorded =
            |cause| Declared::of(pod).is_some_and(|size| self.kills.find(cause, size).is_some());
        !pod.deaths.is_empty() || is_recorded(Cause::OomKilled) || is_recorded(Cause::HeapExhausted)
    }
}

/// The findings of the checks that are `wanted`.
pub fn run(workload: &Workload, context: Context, wanted: impl Fn(&Check) -> bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in ALL.iter().filter(|check| wanted(check)) {
        match check.method {
            Method::EachPod(run) => {
                findings.extend(workload.pods.iter().filter_map(|pod| run(pod, context)));
            }
            Method::Whole(run) => findings.extend(run(workload, context)),
            Method::OnlyWarns(run) => findings.extend(run(workload)),
            Method::Death(..) | Method::Eviction | Method::Running(_) | Method::Elsewhere => {}
        }
    }
    findings
}

/// What keeps a running application waiting.
pub fn run_on_running(running: Running) -> impl Iterator<Item = Finding> {
    ALL.iter().filter_map(move |check| match check.method {
        Method::Running(run) => run(running),
        _ => None,
    })
}

/// The finding for a death of this cause.
pub fn explain(cause: Cause, death: Postmortem) -> Option<Finding> {
    ALL.iter().find_map(|check| match check.method {
        Method::Death(explained, run) if explained == cause => Some(run(death)),
        _ => None,
    })
}
