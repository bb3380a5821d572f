//! An executor's off-heap and PySpark memory must fit beside its heap.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "memory-over-limit", default: Action::Enforce, run: Run::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let fit = MemoryFit::of(pod).filter(|fit| fit.holds_heap() && !fit.holds_everything())?;
    let parts = pod.heap.iter().chain(&pod.off_heap).chain(&pod.pyspark).map(ToString::to_string);
    let message = format!(
        "{} would use {} = {} under a memory limit of {}, and be OOM-killed.",
        pod.role.subject(),
        parts.collect::<Vec<_>>().join(" + "),
        fit.used(),
        fit.limit
    );
    Some(fit.finding(&CHECK, message))
}
