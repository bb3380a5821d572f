//! The memory fits, but leaves less than Spark's overhead for threads, buffers and native code.
//!
//! - Example: `spark.executor.memory=8g` with `spark.executor.memoryOverhead=256m`.
//! - Fix: `spark.executor.memoryOverhead=819m`, or remove the setting.
//! - Repair on an executor pod: if a policy asks, as for `heap-over-limit`.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Run, Severity};
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "thin-headroom", default: Severity::Warn, run: Run::EachPod(run) };

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let fit = MemoryFit::of(pod).filter(MemoryFit::holds_everything)?;
    let (headroom, overhead) = (fit.headroom(), fit.heap.value.overhead());
    if headroom >= overhead {
        return None;
    }
    let message = format!(
        "{} would have {headroom} to spare, not Spark's usual {overhead}, with a heap of {} under a limit of {}, and may be OOM-killed.",
        pod.role.subject(),
        fit.heap,
        fit.limit
    );
    Some(fit.finding(&CHECK, message))
}
