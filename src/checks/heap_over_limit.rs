//! A driver's heap must fit its memory limit, and an executor's must leave 64 MiB of it.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "heap-over-limit", default: Action::Enforce, run: Run::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let fit = MemoryFit::of(pod).filter(|fit| !fit.holds_heap())?;
    let MemoryFit { heap, limit, .. } = fit;
    let fault = if heap.value > limit.value { "" } else { ", leaving no room for the JVM itself" };
    let hint = if limit.value.whole_mib() == 0 {
        " In Kubernetes, m means a thousandth: write Mi."
    } else {
        ""
    };
    let message = format!(
        "{} would have a heap of {heap} under a memory limit of {limit}{fault}, and be OOM-killed.{hint}",
        pod.role.subject()
    );
    Some(fit.finding(&CHECK, message))
}
