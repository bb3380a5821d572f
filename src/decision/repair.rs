//! Which of the findings' possible repairs are allowed, and safe.

use std::mem::discriminant;

use super::{Entrance, Judge, Outcome, Ruling};
use crate::amount::Amount;
use crate::checks::Change;
use crate::policy::{Action, Strategy};
use crate::workload::{Allowance, Carrier, Pair, Pod, ResourceField, Role, Stage, Workload};

#[derive(Clone, Debug)]
pub struct Repair {
    pub role: Role,
    pub change: Change,
    /// The check for which it was made.
    pub check: &'static str,
}

pub(super) struct Repaired {
    workload: Workload,
    pub repairs: Vec<Repair>,
    /// What is still found.
    pub rulings: Vec<Ruling>,
}

/// Makes repairs one at a time, judging again after each. `None` if none can be made.
///
/// Each repair clears its finding, and limits only rise while Spark's values only fall, so it ends.
pub(super) fn attempt(
    workload: &Workload,
    rulings: &[Ruling],
    entrance: Entrance,
    judge: Judge,
    rule_on: &dyn Fn(&Workload) -> Vec<Ruling>,
) -> Option<Repaired> {
    if rulings.iter().any(|ruling| ruling.refuses() && ruling.action == Action::Deny) {
        return None;
    }
    let step = |workload: &Workload, rulings: &[Ruling]| {
        let step = Step { workload, rulings, entrance, judge, rule_on };
        rulings.iter().filter(|ruling| ruling.refuses()).find_map(|ruling| step.repair(ruling))
    };
    let mut done = step(workload, rulings)?;
    while let Some(mut next) = step(&done.workload, &done.rulings) {
        let replaced = |old: &Repair, new: &Repair| {
            old.role == new.role
                && discriminant(&old.change) == discriminant(&new.change)
                && !matches!(old.change, Change::Respell(_))
        };
        done.repairs.retain(|old| !next.repairs.iter().any(|new| replaced(old, new)));
        done.repairs.append(&mut next.repairs);
        done = Repaired { repairs: done.repairs, ..next };
    }
    Some(done)
}

struct Step<'a> {
    workload: &'a Workload,
    rulings: &'a [Ruling],
    entrance: Entrance,
    judge: Judge<'a>,
    rule_on: &'a dyn Fn(&Workload) -> Vec<Ruling>,
}

impl Step<'_> {
    fn repair(&self, ruling: &Ruling) -> Option<Repaired> {
        let finding = &ruling.finding;
        let before = self.workload.pod(finding.role?)?;
        let change = match self.judge.rules.strategy() {
            Strategy::RaiseLimits => finding.repairs.raise.as_ref(),
            Strategy::ShrinkSpark => finding.repairs.shrink.as_ref(),
        };
        let change = change.filter(|change| {
            self.is_allowed(ruling, before, change) && can_be_made(before, change)
        })?;
        if finding.only_slow
            && matches!(change, Change::CpuLimit(_))
            && self.might_exhaust_quota(before)
        {
            return None;
        }

        let mut workload = self.workload.clone();
        let pod = workload.pod_mut(before.role)?;
        let changes: Vec<Change> =
            [change.clone()].into_iter().chain(follower(before, change)).collect();
        for change in &changes {
            change.apply(pod);
        }
        if self.judge.context.namespace.forbids(before, pod) {
            return None;
        }
        let rulings = (self.rule_on)(&workload);
        let blocking = || rulings.iter().filter(|ruling| ruling.refuses());
        let cleared = !blocking().any(|ruling| ruling.finding.is_same_as(finding));
        let harmful = blocking()
            .any(|new| new.finding.is_new_or_worse(self.rulings.iter().map(|old| &old.finding)));
        let repair = |change| Repair { role: before.role, change, check: finding.check.id };
        (cleared && !harmful).then(|| Repaired {
            workload,
            repairs: changes.into_iter().map(repair).collect(),
            rulings,
        })
    }

    /// Under `enforce`, a person who can see a refusal gets one.
    fn is_allowed(&self, ruling: &Ruling, pod: &Pod, change: &Change) -> bool {
        let carrier = carrier(pod, change);
        let on_pod = matches!(carrier, None | Some(Carrier::Env(_)));
        let rewriting = self.judge.rules.strategy() == Strategy::ShrinkSpark;
        let in_settings = rewriting && matches!(carrier, Some(Carrier::Env(_) | Carrier::Setting));
        let patch = ruling.action == Action::Patch && pod.stage != Stage::NoPod;
        match (self.entrance, pod.role) {
            (Entrance::Resize, _) => false,
            (Entrance::Pod, Role::Executor) => ruling.action != Action::Deny && on_pod,
            (Entrance::Pod, Role::Driver) => patch && on_pod,
            (Entrance::Gate | Entrance::Forecast, Role::Executor) => {
                patch && (on_pod || in_settings)
            }
            (Entrance::Gate, Role::Driver) => patch && in_settings,
            (Entrance::Forecast, Role::Driver) => {
                patch && (in_settings || ruling.finding.repairs.from_resources)
            }
        }
    }

    /// A pod that would run, slowly, must not be refused for quota instead.
    fn might_exhaust_quota(&self, pod: &Pod) -> bool {
        let Pair { request, limit } = pod.cpu.container();
        request <= limit && self.judge.context.namespace.may_charge_cpu_limit(pod)
    }
}

/// How the value that `change` replaces reaches the JVM. `None` for a request or a limit.
fn carrier(pod: &Pod, change: &Change) -> Option<Carrier> {
    match change {
        Change::CpuLimit(_)
        | Change::CpuRequest(_)
        | Change::MemoryLimit(_)
        | Change::MemoryRequest(_) => None,
        _ => Some(change.origin(pod).map_or(Carrier::Other, |origin| origin.carrier)),
    }
}

fn can_be_made(pod: &Pod, change: &Change) -> bool {
    let free = |field| !pod.computed_from.contains(&field);
    match *change {
        Change::CpuLimit(limit) => free(ResourceField::CpuLimit) && can_hold(&pod.cpu, limit),
        Change::CpuRequest(_) => free(ResourceField::CpuRequest),
        Change::MemoryLimit(limit) | Change::MemoryRequest(limit) => {
            free(ResourceField::Memory) && can_hold(&pod.memory, limit)
        }
        Change::Cores(_) | Change::Heap(_) => !pod.custom_profile,
        Change::Respell(_) => true,
    }
}

/// A container's limit may not pass the pod's, nor what a quantity can hold.
fn can_hold<A: Amount>(allowance: &Allowance<A>, limit: A) -> bool {
    limit.units() < 1 << 62
        && allowance.pod_limit.as_ref().is_none_or(|pod_limit| limit <= pod_limit.value)
}

/// A memory request that equalled its limit rises with it, if the pod's own request has room.
fn follower(pod: &Pod, change: &Change) -> Option<Change> {
    let Change::MemoryLimit(raised) = *change else {
        return None;
    };
    let Pair { request, limit } = pod.memory.container();
    let request = request.filter(|&request| Some(request) == limit)?;
    let total = pod.memory.peak(|pair| pair.request)?.plus(raised.minus(request));
    pod.memory.pod_request.is_none_or(|room| total <= room).then_some(Change::MemoryRequest(raised))
}

/// What was changed for a ruling, or for the finding whose repair cleared it too.
pub(super) fn note(workload: &Workload, repairs: &[Repair], ruling: &Ruling) -> Option<String> {
    let pod = workload.pod(ruling.finding.role?)?;
    let of_pod = || repairs.iter().filter(|repair| repair.role == pod.role);
    let has_own = of_pod().any(|repair| repair.check == ruling.finding.check.id);
    let relevant = of_pod().filter(|repair| !has_own || repair.check == ruling.finding.check.id);
    let changes: Vec<String> = relevant.map(|repair| repair.change.describe(pod)).collect();
    let lead = if ruling.outcome == Outcome::Repaired {
        "Repaired"
    } else {
        "To be repaired as pods are created"
    };
    Some(format!("{lead}: {}.", changes.join(", ")))
}
