//! A pod must be within every matching policy's `driver` or `executor` bounds.

use super::{Check, Context, Finding, Run};
use crate::amount::{Amount, Cores, Memory};
use crate::policy::{Action, PodBounds};
use crate::workload::{Pod, Workload};

pub static CHECK: Check =
    Check { id: "pod-out-of-bounds", default: Action::Enforce, run: Run::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, policy) in context.rules.policies().enumerate() {
        for pod in &workload.pods {
            let PodBounds { min_cores, max_cores, min_memory, max_memory } =
                policy.spec.bounds(pod.role);
            let bound = Bound { pod, policy: &policy.name };
            let mut report = |broken: Option<Finding>| {
                if let Some(finding) = broken {
                    findings.push(Finding { policy: Some(index), ..finding });
                }
            };
            report(min_cores.and_then(|least| bound.min_cores(Cores(least.into()))));
            report(max_cores.and_then(|most| bound.max_cores(Cores(most.into()))));
            report(min_memory.and_then(|least| bound.min_memory(least.0)));
            report(max_memory.and_then(|most| bound.max_memory(most.0)));
        }
    }
    findings
}

struct Bound<'a> {
    pod: &'a Pod,
    policy: &'a str,
}

impl Bound<'_> {
    fn finding(&self, field: &'static str, has: &str, bound: &str) -> Finding {
        let (role, policy) = (self.pod.role, self.policy);
        let message = format!(
            "{} would {has}, and policy {policy} {bound} ({role}.{field}).",
            role.subject()
        );
        CHECK.finding(role, message).about(field)
    }

    fn min_cores(&self, least: Cores) -> Option<Finding> {
        let cores = self.pod.cores.as_ref().filter(|cores| cores.value < least)?;
        let finding = self.finding(
            "minCores",
            &format!("have {cores}"),
            &format!("demands at least {}", least.0),
        );
        Some(finding.ranked(least.0 - cores.value.0).fix(self.pod.set_cores(least)))
    }

    fn max_cores(&self, most: Cores) -> Option<Finding> {
        let counted = self.pod.counted_cpu().filter(|&counted| counted > most.cpu())?;
        let has = match self.pod.cores.as_ref().filter(|cores| cores.value.cpu() == counted) {
            Some(cores) => format!("have {cores}"),
            None => format!("request {}", self.pod.cpu.request.as_ref()?),
        };
        let finding = self.finding("maxCores", &has, &format!("allows at most {}", most.0));
        Some(
            finding
                .over_by(counted.minus(most.cpu()))
                .fix(self.pod.cap_cpu(most.cpu()).unwrap_or_default()),
        )
    }

    fn min_memory(&self, least: Memory) -> Option<Finding> {
        let limit = self.pod.memory.binding_limit().filter(|limit| limit.value < least)?;
        let finding = self.finding(
            "minMemory",
            &format!("have {limit}"),
            &format!("demands at least {least}"),
        );
        Some(
            finding
                .over_by(least.minus(limit.value))
                .fix(self.pod.fit_memory(least.round_up()).unwrap_or_default()),
        )
    }

    fn max_memory(&self, most: Memory) -> Option<Finding> {
        let counted = self.pod.counted_memory().filter(|counted| counted.value > most)?;
        let finding = self.finding(
            "maxMemory",
            &format!("have {counted}"),
            &format!("allows at most {most}"),
        );
        Some(
            finding
                .over_by(counted.value.minus(most))
                .fix(self.pod.fit_memory(most).unwrap_or_default()),
        )
    }
}
