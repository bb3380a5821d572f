//! Memory that fits should still leave Spark's overhead, for threads, buffers and native code.

use super::memory_fit::MemoryFit;
use super::{Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "thin-headroom", default: Action::Warn, run: Run::EachPod(run) };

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
