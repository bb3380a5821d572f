//! The driver plus the most executors that the job may run are over a policy's `application` bounds.
//! Dynamic allocation with no maximum is over any of them.
//!
//! - Example: 3 executors of 4 cores and a driver of 1 are 13, under `application.maxCores: 12`.
//! - Fix: `spark.executor.instances=2`, or set `spark.dynamicAllocation.maxExecutors`.

use super::{ApplicationBounds, Bound, Check, Context, Doubt, Finding, Run, Severity, Topic};
use crate::amount::{Amount, Cores, Cpu, Memory};
use crate::text::counted;
use crate::workload::{
    Counted, Demand, Measure, Origin, Pod, Resource, Role, Scale, Total, Workload,
};

pub static CHECK: Check =
    Check { id: "application-too-large", default: Severity::Enforce, run: Run::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    if !workload.whole {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for bounds in context.bounds {
        let application =
            Application { workload, policy: bounds.policy, bounds: bounds.application };
        findings.extend(
            application.findings().map(|finding| Finding { policy: Some(bounds.rank), ..finding }),
        );
    }
    findings
}

struct Application<'a> {
    workload: &'a Workload,
    policy: &'a str,
    bounds: ApplicationBounds,
}

impl Application<'_> {
    fn findings(&self) -> impl Iterator<Item = Finding> {
        let cores = |cpu: Cpu| match cpu.whole_below() {
            whole if whole.cpu() == cpu => whole.to_string(),
            _ => format!("{} cores", cpu.decimal()),
        };
        let findings = match &self.workload.scale {
            Some(Scale::Unbounded { origin, .. }) => [self.unbounded(origin), None, None],
            _ => [
                self.executors(),
                self.max_cpu()
                    .and_then(|most| self.sum(Bound::MaxCores, most, Pod::counted_cpu, cores)),
                self.bounds.max_memory.and_then(|most| {
                    self.sum(Bound::MaxMemory, most, memory, |sum| sum.to_string())
                }),
            ],
        };
        let scale = self.workload.scale.as_ref().and_then(Scale::origin);
        findings
            .into_iter()
            .flatten()
            .map(move |finding| finding.citing(scale).demanding(self.demands()))
    }

    fn max_cpu(&self) -> Option<Cpu> {
        self.bounds.max_cores.map(Cores::cpu)
    }

    fn unbounded(&self, cause: &Origin) -> Option<Finding> {
        let message = format!(
            "{cause}, so the job could grow past the application bounds of policy {}.",
            self.policy
        );
        (self.bounds != ApplicationBounds::default())
            .then(|| Finding { doubt: Some(Doubt::MissingSetting), ..CHECK.finding(None, message) })
    }

    fn executors(&self) -> Option<Finding> {
        let most = self.bounds.max_executors?;
        let count = self.workload.executor_count().filter(|&count| count > most)?;
        let message = format!(
            "the job would run {}, and policy {} allows at most {most} (application.maxExecutors).",
            self.describe(count),
            self.policy
        );
        Some(
            CHECK
                .finding(None, message)
                .about(Topic::Bound(Bound::MaxExecutors))
                .ranked(count - most),
        )
    }

    /// What is not known counts as nothing, so the sum is never more than the truth.
    fn sum<A: Amount>(
        &self,
        field: Bound,
        most: A,
        share: fn(&Pod) -> Option<A>,
        show: fn(A) -> String,
    ) -> Option<Finding> {
        let driver = self.workload.pod(Role::Driver).and_then(share);
        let executors =
            self.workload.executor_count().zip(self.workload.pod(Role::Executor).and_then(share));
        let total =
            A::total(driver.into_iter().chain(executors.map(|(count, each)| each.times(count))));
        if total <= most {
            return None;
        }
        let parts = driver.map(|share| format!("{} for the driver", show(share))).into_iter();
        let parts = parts.chain(
            executors.map(|(count, each)| format!("{} x {}", self.describe(count), show(each))),
        );
        let message = format!(
            "the job would use {} = {}, and policy {} allows at most {} (application.{field}).",
            parts.collect::<Vec<_>>().join(" + "),
            show(total),
            self.policy,
            show(most)
        );
        Some(CHECK.finding(None, message).about(Topic::Bound(field)).over_by(total.minus(most)))
    }

    fn describe(&self, count: u64) -> String {
        match self.workload.scale.as_ref().and_then(Scale::origin) {
            Some(origin) => format!("{} ({origin})", counted(count, "executor")),
            None => counted(count, "executor"),
        }
    }

    /// All of the policy's bounds, since a cap on the executors has to be within each.
    fn demands(&self) -> impl Iterator<Item = Demand> {
        let executors = match self.workload.scale {
            None | Some(Scale::Unknown) => Counted::None,
            Some(_) => Counted::All,
        };
        let total = |resource, most| {
            Demand::Total(Total {
                measure: Measure::Counted(resource),
                most,
                counts_driver: true,
                executors,
            })
        };
        let demands = [
            Some(Demand::CappedExecutors),
            self.bounds.max_executors.map(Demand::MostExecutors),
            self.max_cpu().map(|most| total(Resource::Cpu, most.units())),
            self.bounds.max_memory.map(|most| total(Resource::Memory, most.units())),
        ];
        demands.into_iter().flatten()
    }
}

fn memory(pod: &Pod) -> Option<Memory> {
    pod.counted_memory().map(|memory| memory.value)
}
