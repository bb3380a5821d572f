//! A heap fits, but not together with the off-heap and PySpark memory. With a `local` master the driver
//! holds the off-heap memory, and Spark leaves it out of the pod's size.
//!
//! - Example: `spark.executor.pyspark.memory=2g` in client mode, where Spark leaves it out of the pod's size.
//! - Fix: `spark.executor.memoryOverhead=2432m`.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Run, Severity};
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "memory-over-limit", default: Severity::Enforce, run: Run::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let fit = MemoryFit::of(pod).filter(|fit| fit.holds_heap() && !fit.holds_everything())?;
    let parts = pod.heap.iter().chain(&pod.off_heap).chain(&pod.pyspark).map(ToString::to_string);
    let message = format!(
        "{} could use {} = {} under a memory limit of {}, and would be OOM-killed as that fills.",
        pod.role.subject(),
        parts.collect::<Vec<_>>().join(" + "),
        fit.used(),
        fit.limit
    );
    Some(fit.finding(&CHECK, message))
}
