//! A pod should not reserve far more CPU than Spark will use.

use super::{Check, Context, Finding, Run};
use crate::amount::Amount;
use crate::policy::Action;
use crate::workload::Pod;

pub static CHECK: Check = Check { id: "idle-cpu", default: Action::Advise, run: Run::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let cores = pod.local_threads.iter().chain(&pod.cores).max_by_key(|cores| cores.value)?;
    let request =
        pod.cpu.request.as_ref().filter(|request| request.value >= cores.value.cpu().times(2))?;
    let message = format!(
        "{} would reserve {request} to use {cores}, so the rest may sit idle.",
        pod.role.subject()
    );
    let more_cores = pod.cores.as_ref().filter(|_| pod.local_threads.is_none());
    let finding = CHECK
        .finding(pod.role, message)
        .over_by(request.value.minus(cores.value.cpu()))
        .fix(more_cores.map(|cores| cores.set(request.value.whole_below())))
        .fix([request.set_quantity(cores.value.cpu())]);
    Some(finding)
}
