//! Cores that fit only because the limit is rounded up. Stackable does this by design, and a
//! single core cannot be made smaller.

use super::cores_over_limit::throttled;
use super::{Check, Context, Finding, Run};
use crate::amount::Cores;
use crate::policy::Action;
use crate::workload::Pod;

pub static CHECK: Check =
    Check { id: "cores-over-fractional-limit", default: Action::Warn, run: Run::EachPod(run) };

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let cores = pod.cores.as_ref()?.value;
    let allowed = context.rules.cores_per_cpu().0.multiply(pod.cpu.binding_limit()?.value);
    if cores.cpu() <= allowed || cores > allowed.whole_above().max(Cores::ONE) {
        return None;
    }
    let default = if cores == Cores::ONE { Action::Advise } else { CHECK.default };
    Some(Finding {
        default,
        ..throttled(&CHECK, pod, context, "would be throttled under full load")?
    })
}
