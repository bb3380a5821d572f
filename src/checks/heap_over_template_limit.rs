//! Spark silently overwrites a pod template's memory limit, so whoever wrote it believes in a cap that
//! is not there. For a template that Stackable generated, this only warns.
//!
//! - Example: `spark.executor.memory=4g` with `limits.memory: 2Gi` in the template.
//! - Fix: `spark.executor.memory=1664m`, or raise or remove the template's limit.

use super::{Check, Context, Finding, Method, Severity};
use crate::amount::Amount;
use crate::workload::{Demand, Pod, TemplateLimit};

pub static CHECK: Check = Check {
    id: "heap-over-template-limit",
    default: Severity::Enforce,
    method: Method::EachPod(run),
};

fn run(pod: &Pod, _: Context) -> Option<Finding> {
    let TemplateLimit { limit, generated } = pod.template_limit.as_ref()?;
    let heap = pod.heap.as_ref().filter(|heap| heap.value > limit.value)?;

    let message = format!(
        "{} would have a heap of {heap}, above the template's limit of {limit}. Spark overwrites that limit, so it would not hold.",
        pod.role.subject()
    );

    let finding = CHECK
        .finding(pod.role, message)
        .citing([&heap.origin, &limit.origin])
        .over_by(heap.value.minus(limit.value))
        .demanding([Demand::HeapInTemplate(pod.role)]);
    Some(Finding { default: if *generated { Severity::Warn } else { CHECK.default }, ..finding })
}
