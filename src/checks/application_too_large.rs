//! The driver and the most executors that a job may run must be within every matching policy's
//! `application` bounds. A job with no cap on its executors is within none.

use super::{Check, Context, Finding, Run};
use crate::amount::{Amount, Cores, Cpu, Memory};
use crate::policy::{Action, ApplicationBounds};
use crate::text::counted;
use crate::workload::{Edit, Pod, Role, Scale, Workload};

pub static CHECK: Check =
    Check { id: "application-too-large", default: Action::Enforce, run: Run::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    if !workload.whole {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (index, policy) in context.rules.policies().enumerate() {
        let application =
            Application { workload, policy: &policy.name, bounds: policy.spec.application };
        findings.extend(
            application.findings().map(|finding| Finding { policy: Some(index), ..finding }),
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
            Some(Scale::Unbounded { origin, .. }) => [self.unbounded(&origin.name), None, None],
            _ => [
                self.executors(),
                self.max_cpu().and_then(|most| self.sum("maxCores", most, Pod::counted_cpu, cores)),
                self.max_memory()
                    .and_then(|most| self.sum("maxMemory", most, memory, |sum| sum.to_string())),
            ],
        };
        findings.into_iter().flatten().map(|finding| match self.cap() {
            Some(cap) => finding.fix([cap]),
            None => finding.advise("make the driver and the executors smaller"),
        })
    }

    fn max_cpu(&self) -> Option<Cpu> {
        self.bounds.max_cores.map(|most| Cores(most.into()).cpu())
    }

    fn max_memory(&self) -> Option<Memory> {
        self.bounds.max_memory.map(|most| most.0)
    }

    fn unbounded(&self, cause: &str) -> Option<Finding> {
        let message = format!(
            "{cause}, so the job could grow past the application bounds of policy {}.",
            self.policy
        );
        (self.bounds != ApplicationBounds::default()).then(|| CHECK.finding(None, message))
    }

    fn executors(&self) -> Option<Finding> {
        let most = u64::from(self.bounds.max_executors?);
        let count = self.workload.executor_count().filter(|&count| count > most)?;
        let message = format!(
            "the job would run {}, and policy {} allows at most {most} (application.maxExecutors).",
            self.describe(count),
            self.policy
        );
        Some(CHECK.finding(None, message).about("maxExecutors").ranked(count - most))
    }

    /// What is not known counts as nothing, so the sum is never more than the truth.
    fn sum<A: Amount>(
        &self,
        field: &'static str,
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
        Some(CHECK.finding(None, message).about(field).over_by(total.minus(most)))
    }

    fn describe(&self, count: u64) -> String {
        match self.workload.scale.as_ref().and_then(Scale::origin) {
            Some(origin) => format!("{} ({origin})", counted(count, "executor")),
            None => counted(count, "executor"),
        }
    }

    /// Caps the executors at the most that are within all three bounds.
    fn cap(&self) -> Option<Edit> {
        let fitting = [
            self.bounds.max_executors.map(u64::from),
            self.max_cpu().and_then(|most| self.fitting(most, Pod::counted_cpu)),
            self.max_memory().and_then(|most| self.fitting(most, memory)),
        ];
        self.workload.cap_executors(fitting.into_iter().flatten().min().filter(|&count| count > 0)?)
    }

    fn fitting<A: Amount>(&self, most: A, share: fn(&Pod) -> Option<A>) -> Option<u64> {
        let room = most.minus(self.workload.pod(Role::Driver).and_then(share).unwrap_or_default());
        room.units().checked_div(self.workload.pod(Role::Executor).and_then(share)?.units())
    }
}

fn memory(pod: &Pod) -> Option<Memory> {
    pod.counted_memory().map(|memory| memory.value)
}
