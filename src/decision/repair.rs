//! Which of the findings' possible repairs are allowed, and safe.

use std::mem::discriminant;

use super::assessment::Assessment;
use super::judge::Judge;
use super::outcome::Mercy;
use super::{Circumstances, Entrance, Phase};
use crate::amount::Amount;
use crate::checks::{Change, Doubt, Finding, Harm};
use crate::policy::{Action, Strategy};
use crate::workload::{Allowance, Carrier, Pair, Place, Pod, ResourceField, Role, Stage, Workload};

#[derive(Clone, Debug)]
pub struct Repair {
    pub role: Role,
    pub change: Change,
    /// The check for which it was made.
    pub check: &'static str,
}

impl Repair {
    /// Whether it sets the same value as an earlier one.
    pub(super) fn replaces(&self, old: &Self) -> bool {
        old.role == self.role
            && discriminant(&old.change) == discriminant(&self.change)
            && !matches!(old.change, Change::Respell(_))
    }
}

/// A workload after some repairs.
pub(super) struct Repaired<'a> {
    pub workload: Workload,
    pub repairs: Vec<Repair>,
    /// What is still found.
    pub remaining: Vec<Assessment<'a>>,
}

impl<'a> Judge<'a> {
    /// `None` if no repair can be made, or the workload would be refused even with them.
    pub(super) fn repair(self, workload: &Workload, found: &[Assessment]) -> Option<Repaired<'a>> {
        let cannot_patch = self.circumstances.phase == Phase::Validate && self.repairs_at_once();
        let is_denied = |it: &Assessment| it.action == Action::Deny && self.refuses(workload, it);
        if cannot_patch || found.iter().any(is_denied) {
            return None;
        }
        let done = self.repair_further(self.repair_one(workload, found)?);
        let passes = !done.remaining.iter().any(|it| self.refuses(&done.workload, it));
        (passes && self.pods_will_get(workload, &done)).then_some(done)
    }

    /// Whether repairs are made in the object under review.
    pub(super) fn repairs_at_once(self) -> bool {
        self.entrance == Entrance::Pod
            || (self.entrance == Entrance::Gate && self.strategy() == Strategy::ShrinkSpark)
    }

    /// Makes repairs one at a time, judging again after each. Each clears its finding, and limits
    /// only rise while Spark's values only fall, so it ends.
    pub(super) fn repair_further(self, mut done: Repaired<'a>) -> Repaired<'a> {
        while let Some(mut next) = self.repair_one(&done.workload, &done.remaining) {
            done.repairs.retain(|old| !next.repairs.iter().any(|new| new.replaces(old)));
            done.repairs.append(&mut next.repairs);
            done = Repaired { repairs: done.repairs, ..next };
        }
        done
    }

    fn repair_one(self, workload: &Workload, found: &[Assessment]) -> Option<Repaired<'a>> {
        found.iter().filter(|it| it.blocks()).find_map(|it| self.try_repair(workload, found, it))
    }

    fn try_repair(
        self,
        workload: &Workload,
        found: &[Assessment],
        target: &Assessment,
    ) -> Option<Repaired<'a>> {
        let finding = &target.finding;
        let before = workload.pod(finding.role?)?;
        let change = match self.strategy() {
            Strategy::RaiseLimits => finding.repairs.raise.as_ref()?,
            Strategy::ShrinkSpark => finding.repairs.shrink.as_ref()?,
        };
        let is_unwanted = matches!(
            self.mercy(workload, target),
            Some(Mercy::AlreadyThere | Mercy::NotHere | Mercy::OtherVersion)
        );
        if is_unwanted
            || before.hands_off
            || !self.is_allowed(target, before, change)
            || !can_be_made(before, change)
            || self.might_exhaust_quota(finding, before, change)
        {
            return None;
        }

        let mut workload = workload.clone();
        let pod = workload.pod_mut(before.role)?;
        let changes: Vec<Change> =
            [change.clone()].into_iter().chain(follower(before, change)).collect();
        for change in &changes {
            change.apply(pod);
        }
        if self.context.namespace.forbids(before, pod) {
            return None;
        }
        let remaining = self.assess(&workload);
        let blocking = || remaining.iter().filter(|it| it.blocks()).map(|it| &it.finding);
        let cleared = !blocking().any(|left| left.is_same_as(finding));
        // A pod with no limit at all would not be stored, so a throttled one is the better of the two.
        let is_tolerable =
            |new: &Finding| new.harm == Harm::Slows && finding.doubt == Some(Doubt::MissingField);
        let harmful = blocking()
            .filter(|new| !is_tolerable(new))
            .any(|new| new.is_new_or_worse(found.iter().map(|old| &old.finding)));
        let repairs = changes.into_iter().map(|change| Repair {
            role: before.role,
            change,
            check: finding.check.id,
        });
        (cleared && !harmful).then(|| Repaired { workload, repairs: repairs.collect(), remaining })
    }

    /// A running application's executors are never shrunk further.
    fn strategy(self) -> Strategy {
        if self.keeps_precedent { Strategy::RaiseLimits } else { self.rules.strategy() }
    }

    /// Under `enforce`, a person who can see a refusal gets one.
    fn is_allowed(self, target: &Assessment, pod: &Pod, change: &Change) -> bool {
        let carrier = carrier(pod, change);
        let on_pod = matches!(carrier, None | Some(Carrier::Env(_)));
        let in_settings = self.strategy() == Strategy::ShrinkSpark
            && matches!(carrier, Some(Carrier::Env(_) | Carrier::Setting));
        let patch = target.action == Action::Patch && pod.stage != Stage::NoPod;
        let finding = &target.finding;
        match (self.entrance, pod.role) {
            _ if pod.hands_off => false,
            (Entrance::Resize, _) | (_, Role::Worker) => false,
            // Under `shrink-spark` no limit moves, so the executor stays as its precedent was.
            (Entrance::Pod, Role::Executor) if self.keeps_precedent => {
                let may_raise =
                    target.action != Action::Deny && self.rules.strategy() == Strategy::RaiseLimits;
                on_pod && (may_raise || matches!(change, Change::Respell(_)))
            }
            (Entrance::Pod, Role::Executor) => target.action != Action::Deny && on_pod,
            (Entrance::Pod, Role::Driver) => patch && on_pod,
            (Entrance::Gate, Role::Executor) if finding.doubt == Some(Doubt::MissingField) => {
                target.action != Action::Deny
            }
            (_, Role::Executor) => patch && (on_pod || in_settings),
            (Entrance::Gate, Role::Driver) => patch && in_settings,
            (_, Role::Driver) => patch && (in_settings || finding.repairs.from_resources),
        }
    }

    /// A pod that would start must not be refused for quota instead, nor take a sibling's place.
    fn might_exhaust_quota(self, finding: &Finding, pod: &Pod, change: &Change) -> bool {
        let (namespace, Pair { request, limit }) = (self.context.namespace, pod.cpu.container());
        match change {
            _ if finding.harm == Harm::Stops => false,
            Change::CpuLimit(_) => request <= limit && namespace.may_charge_cpu_limit(pod),
            Change::MemoryLimit(_) => namespace.may_charge_memory(pod),
            _ => false,
        }
    }

    /// A pod shows less than its settings do. So each forecast pod is judged as it will be built,
    /// to see that it really gets the repairs that are promised for it.
    fn pods_will_get(self, workload: &Workload, promised: &Repaired) -> bool {
        let on_its_own = Circumstances { phase: Phase::Whole, ..*self.circumstances };
        let judge = Judge { circumstances: &on_its_own, ..self.at(Entrance::Pod) };
        let mut both = workload.pods.iter().zip(&promised.workload.pods);
        both.all(|(asked, expected)| {
            let changes =
                promised.repairs.iter().filter(|it| it.role == asked.role).map(|it| &it.change);
            let (rewritten, later): (Vec<_>, Vec<_>) =
                changes.partition(|change| self.is_made_in_settings(asked, change));
            if asked.stage != Stage::Forecast || later.is_empty() {
                return true;
            }
            let mut pod = asked.clone();
            for change in rewritten {
                change.apply(&mut pod);
            }
            let built = judge.decide(pod.as_built().into());
            for repair in &built.repairs {
                repair.change.apply(&mut pod);
            }
            !built.refuses() && pod.amounts() == expected.amounts()
        })
    }

    fn is_made_in_settings(self, pod: &Pod, change: &Change) -> bool {
        self.strategy() == Strategy::ShrinkSpark
            && change.origin(pod).map_or(pod.role == Role::Executor, |origin| {
                origin.carrier == Carrier::Setting
                    || matches!(origin.place, Place::Conf(_))
                    || pod.role == Role::Driver
            })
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

pub(super) fn can_be_made(pod: &Pod, change: &Change) -> bool {
    let free = |field| !pod.computed_from.contains(&field);
    match *change {
        Change::CpuLimit(limit) => free(ResourceField::CpuLimit) && can_hold(&pod.cpu, limit),
        Change::CpuRequest(_) => free(ResourceField::CpuRequest),
        Change::MemoryLimit(limit) | Change::MemoryRequest(limit) => {
            free(ResourceField::Memory) && can_hold(&pod.memory, limit)
        }
        Change::Cores(_) | Change::Heap(_) => !pod.has_custom_profile(),
        Change::Respell(_) => true,
    }
}

/// A container's limit may not pass the pod's, nor what a quantity can hold.
fn can_hold<A: Amount>(allowance: &Allowance<A>, limit: A) -> bool {
    limit.units() < 1 << 62
        && allowance.pod_limit.as_ref().is_none_or(|pod_limit| limit <= pod_limit.value)
}

/// A memory request that equalled its limit rises with it, if the pod's own request has room.
/// Not on Kubeflow's pods: its webhook may lower the limit again, to below such a request.
pub(super) fn follower(pod: &Pod, change: &Change) -> Option<Change> {
    let Change::MemoryLimit(raised) = *change else {
        return None;
    };
    let Pair { request, limit } = pod.memory.container();
    if request != limit || pod.launched_by_kubeflow {
        return None;
    }
    let total = pod.memory.peak(|pair| pair.request)?.plus(raised.minus(request?));
    pod.memory.pod_request.is_none_or(|room| total <= room).then_some(Change::MemoryRequest(raised))
}

/// What was changed for a finding, or for the one whose repair cleared it too.
pub(super) fn describe(workload: &Workload, repairs: &[Repair], finding: &Finding) -> String {
    let of_pod =
        || repairs.iter().filter(|repair| finding.role.is_none_or(|role| role == repair.role));
    let has_own = of_pod().any(|repair| repair.check == finding.check.id);
    let relevant = of_pod().filter(|repair| !has_own || repair.check == finding.check.id);
    let changes =
        relevant.filter_map(|repair| Some(repair.change.describe(workload.pod(repair.role)?)));
    changes.collect::<Vec<_>>().join(", ")
}
