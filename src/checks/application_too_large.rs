//! The driver plus the most executors that the job may run are over a policy's `application` bounds.
//! Dynamic allocation with no maximum is over any of them. In client mode there are no settings to
//! read, so the live executors are counted, and a breach only warns unless executors are held.
//!
//! - Example: 3 executors of 4 cores and a driver of 1 are 13, under `application.maxCores: 12`.
//! - Fix: `spark.executor.instances=2`, or set `spark.dynamicAllocation.maxExecutors`.

use super::{Bound, Check, Context, Doubt, Finding, Method, Severity, StatedBound, Topic};
use crate::amount::{Amount, Cores, Cpu, Memory};
use crate::text::counted;
use crate::workload::{
    Counted, Crowd, Demand, Edit, Headcount, Measure, Place, Pod, Resource, Role, Scale, Total,
    Workload,
};

pub static CHECK: Check =
    Check { id: "application-too-large", default: Severity::Enforce, method: Method::Whole(run) };

fn run(job: &Workload, context: Context) -> Vec<Finding> {
    let bounds: Vec<_> =
        context.bounds.iter().filter(|it| job.whole && it.role.is_none()).collect();
    let mut findings = Vec::new();
    for of_policy in bounds.chunk_by(|a, b| a.rank == b.rank) {
        let StatedBound { policy, rank, .. } = *of_policy[0];
        let broken = if let Some(Scale::Unbounded { origin, .. }) = &job.scale {
            let message = format!(
                "{origin}, so the job could grow past the application bounds of policy {policy}."
            );
            vec![Finding { doubt: Some(Doubt::MissingSetting), ..CHECK.finding(None, message) }]
        } else {
            of_policy.iter().filter_map(|stated| broken(job, stated)).collect()
        };
        // Each demands all of the policy's bounds, since a cap on the executors has to be within each.
        findings.extend(broken.into_iter().map(|finding| {
            Finding { policy: Some(rank), ..finding }
                .citing(job.scale.as_ref().and_then(Scale::origin))
                .demanding([Demand::CappedExecutors])
                .demanding(of_policy.iter().map(|stated| demand(job, stated)))
        }));
    }
    findings
}

/// Each bound on the whole application, with a finding to ask the policies about.
pub fn application_caps<'a>(
    bounds: &'a [StatedBound],
) -> impl Iterator<Item = (&'a StatedBound<'a>, Headcount, Finding)> {
    bounds.iter().filter(|stated| stated.role.is_none()).map(|stated| {
        let (none, value) = (Headcount::unbounded(), stated.value);
        let cap = match stated.bound {
            Bound::MaxCores => Headcount { cpu: Cores(value).cpu(), ..none },
            Bound::MaxMemory => Headcount { memory: Memory::from_units(value), ..none },
            _ => Headcount { executors: value, ..none },
        };
        let finding = CHECK.finding(None, String::new()).about(Topic::Bound(stated.bound));
        (stated, cap, Finding { policy: Some(stated.rank), ..finding })
    })
}

/// The bounds that a client-mode application is over, the tightest first. One fix clears them all.
pub fn over_cap(crowd: Crowd, bounds: &[StatedBound]) -> Vec<Finding> {
    let wanted = crowd.live.plus(crowd.held);
    let mut broken: Vec<_> =
        application_caps(bounds).filter(|(_, cap, _)| !wanted.is_within(*cap)).collect();
    broken.sort_by_key(|(_, cap, _)| cap.holds(crowd.largest));
    let fit = broken.first().map_or(0, |(_, cap, _)| cap.holds(crowd.largest));
    let findings = broken.into_iter().map(|(&StatedBound { policy, bound, .. }, cap, finding)| {
        let (total, most) = match bound {
            Bound::MaxCores => (format!(" with {} cores", wanted.cpu.decimal()), cores(cap.cpu)),
            Bound::MaxMemory => (format!(" with {}", wanted.memory), cap.memory.to_string()),
            _ => (String::new(), cap.executors.to_string()),
        };
        let message = format!(
            "the application has asked for {}{total}, and policy {policy} allows at most {most} (application.{bound}).{}",
            counted(wanted.executors, "executor"),
            waiting(crowd).map(|it| format!(" It has {it}.")).unwrap_or_default(),
        );
        capped_at(Finding { message, ..finding }, fit)
    });
    findings.collect()
}

/// For a reader who may not read the policies, but sees that executors are held.
pub fn held_at_cap(crowd: Crowd) -> Option<Finding> {
    let message =
        format!("the application is at a policy's cap on its size: it has {}.", waiting(crowd)?);
    Some(capped_at(CHECK.finding(None, message), crowd.live.executors))
}

fn waiting(Crowd { live, held, .. }: Crowd) -> Option<String> {
    let running = counted(live.executors, "executor");
    (held.executors > 0).then(|| {
        format!("{running} running, and {} held until there is room under the cap", held.executors)
    })
}

/// Its pods do not show whether it allocates executors dynamically.
fn capped_at(finding: Finding, executors: u64) -> Finding {
    if executors == 0 {
        return finding.advise("ask for smaller executors, since not one of these fits");
    }
    let set = |key| [Edit { place: Place::conf(key), value: Some(executors.to_string()) }];
    finding.fix(set("spark.dynamicAllocation.maxExecutors")).fix(set("spark.executor.instances"))
}

fn broken(job: &Workload, stated: &StatedBound) -> Option<Finding> {
    let StatedBound { policy, bound, value, .. } = *stated;
    let (would, most, excess) = match bound {
        Bound::MaxCores => sum(job, Cores(value).cpu(), Pod::counted_cpu, cores)?,
        Bound::MaxMemory => {
            let memory = |pod: &Pod| Some(pod.counted_memory()?.value);
            sum(job, Memory::from_units(value), memory, |sum| sum.to_string())?
        }
        _ => {
            let count = job.executor_count().filter(|&count| count > value)?;
            (format!("run {}", executors(job, count)), value.to_string(), count - value)
        }
    };
    let message = format!(
        "the job would {would}, and policy {policy} allows at most {most} (application.{bound})."
    );
    Some(CHECK.finding(None, message).about(Topic::Bound(bound)).ranked(excess))
}

/// For a sum that is over `most`: both in words, and the excess. What is not known counts as nothing.
fn sum<A: Amount>(
    job: &Workload,
    most: A,
    share: fn(&Pod) -> Option<A>,
    show: fn(A) -> String,
) -> Option<(String, String, u64)> {
    let driver = job.pod(Role::Driver).and_then(share);
    let others = job.executor_count().zip(job.pod(Role::Executor).and_then(share));
    let total = A::total(driver.into_iter().chain(others.map(|(count, each)| each.times(count))));
    if total <= most {
        return None;
    }
    let driver = driver.map(|share| format!("{} for the driver", show(share)));
    let others = others.map(|(count, each)| format!("{} x {}", executors(job, count), show(each)));
    let parts: Vec<_> = driver.into_iter().chain(others).collect();
    let would = format!("use {} = {}", parts.join(" + "), show(total));
    Some((would, show(most), total.minus(most).units()))
}

fn cores(cpu: Cpu) -> String {
    match cpu.whole_below() {
        whole if whole.cpu() == cpu => whole.to_string(),
        _ => format!("{} cores", cpu.decimal()),
    }
}

fn executors(job: &Workload, count: u64) -> String {
    match job.scale.as_ref().and_then(Scale::origin) {
        Some(origin) => format!("{} ({origin})", counted(count, "executor")),
        None => counted(count, "executor"),
    }
}

fn demand(job: &Workload, stated: &StatedBound) -> Demand {
    let (resource, most) = match stated.bound {
        Bound::MaxCores => (Resource::Cpu, Cores(stated.value).cpu().units()),
        Bound::MaxMemory => (Resource::Memory, stated.value),
        _ => return Demand::MostExecutors(stated.value),
    };
    let executors = match job.scale {
        None | Some(Scale::Unknown) => Counted::None,
        Some(_) => Counted::All,
    };
    Demand::Total(Total {
        measure: Measure::Counted(resource),
        most,
        counts_driver: true,
        executors,
    })
}
