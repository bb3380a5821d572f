//! A pod is outside a policy's `driver` or `executor` bounds. The message names the policy.
//!
//! - Example: `spark.executor.cores=8` under `executor.maxCores: 4`.
//! - Fix: `spark.executor.cores=4`, or ask the policy's owner for an exemption.

use super::{Bound, Check, Context, Finding, PodBounds, Run, Severity, Topic};
use crate::amount::{Amount, Cores, Memory};
use crate::workload::{Demand, Measure, Pod, Resource, Sizing, Workload};

pub static CHECK: Check =
    Check { id: "pod-out-of-bounds", default: Severity::Enforce, run: Run::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for bounds in context.bounds {
        for pod in &workload.pods {
            let PodBounds { min_cores, max_cores, min_memory, max_memory } =
                bounds.of_pod(pod.role);
            let bound = BoundedPod { pod, policy: bounds.policy };
            let mut report = |broken: Option<Finding>| {
                if let Some(finding) = broken {
                    findings.push(Finding { policy: Some(bounds.rank), ..finding });
                }
            };
            report(min_cores.and_then(|least| bound.min_cores(least)));
            report(max_cores.and_then(|most| bound.max_cores(most)));
            report(min_memory.and_then(|least| bound.min_memory(least)));
            report(max_memory.and_then(|most| bound.max_memory(most)));
        }
    }
    findings
}

struct BoundedPod<'a> {
    pod: &'a Pod,
    policy: &'a str,
}

impl BoundedPod<'_> {
    fn finding(&self, field: Bound, has: &str, bound: &str) -> Finding {
        let (role, policy) = (self.pod.role, self.policy);
        let message = format!(
            "{} would {has}, and policy {policy} {bound} ({role}.{field}).",
            role.subject()
        );
        CHECK.finding(role, message).about(Topic::Bound(field))
    }

    /// A driver pod does not show how its memory divides, so there may be no edit that is sure to be safe.
    fn in_words(&self, finding: Finding, total: Memory) -> Finding {
        match (&self.pod.heap, &self.pod.sizing) {
            (None, Some(Sizing { heap_place, overhead_place, .. })) => finding.advise(format!(
                "change {} and {} in proportion, to {} in all",
                heap_place.name(),
                overhead_place.name(),
                total.to_spark()
            )),
            _ => finding,
        }
    }

    fn min_cores(&self, least: Cores) -> Option<Finding> {
        let cores = self.pod.cores.as_ref().filter(|cores| cores.value < least)?;
        let finding = self.finding(
            Bound::MinCores,
            &format!("have {cores}"),
            &format!("demands at least {}", least.0),
        );
        Some(
            finding
                .citing([&cores.origin])
                .ranked(least.0 - cores.value.0)
                .demanding([Demand::AtLeast(self.pod.role, Measure::Cores, least.cpu().units())]),
        )
    }

    fn max_cores(&self, most: Cores) -> Option<Finding> {
        let counted = self.pod.counted_cpu().filter(|&counted| counted > most.cpu())?;
        let (has, origin) = match (&self.pod.cores, &self.pod.cpu.request) {
            (Some(cores), _) if cores.value.cpu() == counted => {
                (format!("have {cores}"), &cores.origin)
            }
            (_, Some(request)) => (format!("request {request}"), &request.origin),
            (_, None) => return None,
        };
        let finding = self.finding(Bound::MaxCores, &has, &format!("allows at most {}", most.0));
        Some(finding.citing([origin]).over_by(counted.minus(most.cpu())).demanding([
            Demand::AtMost(self.pod.role, Measure::Counted(Resource::Cpu), most.cpu().units()),
        ]))
    }

    fn min_memory(&self, least: Memory) -> Option<Finding> {
        let limit = self.pod.memory.binding_limit().filter(|limit| limit.value < least)?;
        let finding = self.finding(
            Bound::MinMemory,
            &format!("have {limit}"),
            &format!("demands at least {least}"),
        );
        let finding = self.in_words(finding, least);
        Some(finding.citing([&limit.origin]).over_by(least.minus(limit.value)).demanding([
            Demand::AtLeast(self.pod.role, Measure::Limit(Resource::Memory), least.units()),
        ]))
    }

    fn max_memory(&self, most: Memory) -> Option<Finding> {
        let counted = self.pod.counted_memory().filter(|counted| counted.value > most)?;
        let finding = self.finding(
            Bound::MaxMemory,
            &format!("have {counted}"),
            &format!("allows at most {most}"),
        );
        let finding = self.in_words(finding, most);
        Some(finding.citing([&counted.origin]).over_by(counted.value.minus(most)).demanding([
            Demand::AtMost(self.pod.role, Measure::Counted(Resource::Memory), most.units()),
        ]))
    }
}
