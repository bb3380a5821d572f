//! Which of the findings' possible repairs are allowed, and safe.

use super::assessor::{Assessment, Assessor, Entrance, Mercy};
use super::circumstances::{Circumstances, Phase};
use super::trial::{Repair, Trial};
use crate::amount::{Amount, Memory};
use crate::checks::{Change, Doubt, Finding, Harm};
use crate::manifest::placement::Scheduler;
use crate::namespace::Held;
use crate::policy::{Action, Strategy};
use crate::workload::{
    Allowance, Carrier, Measure, Pair, Place, Pod, Resource, ResourceField, Role, Stage, Workload,
};

/// `None` if no repair can be made, or the workload would be refused even with them.
pub(super) fn repair<'a>(asked: &Trial<'a>) -> Option<Trial<'a>> {
    let assessor = asked.assessor;
    let cannot_patch =
        assessor.circumstances.phase == Phase::Validate && assessor.repairs_at_once();
    if cannot_patch || asked.found.iter().any(|it| it.action == Action::Deny && it.refuses()) {
        return None;
    }
    let done = repair_further(repair_one(asked)?);
    let mut pods = asked.workload.pods.iter().zip(&done.workload.pods);
    (!done.refuses() && pods.all(|(pod, promised)| will_become(pod, promised, &done)))
        .then_some(done)
}

/// Makes repairs one at a time, judging again after each. Each clears its finding, and limits
/// only rise while Spark's values only fall, so it ends.
pub(super) fn repair_further(mut done: Trial) -> Trial {
    while let Some(next) = repair_one(&done) {
        done = next;
    }
    done
}

/// The first repair that clears its finding and makes nothing else worse.
fn repair_one<'a>(before: &Trial<'a>) -> Option<Trial<'a>> {
    before.found.iter().filter(|it| it.blocks()).find_map(|target| {
        let finding = &target.finding;
        let pod = before.workload.pod(finding.role?)?;
        let after =
            before.with(pod.role, &changes(before.assessor, target, pod)?, finding.check.id)?;
        // Kubernetes would reject the pod for having no limit, so a limit that throttles is a gain.
        let is_tolerable =
            |new: &Finding| new.harm == Harm::Slows && finding.doubt == Some(Doubt::MissingField);
        let fails = after.blocking().any(|left| {
            left.is_same_as(finding)
                || (!is_tolerable(left) && left.is_new_or_worse(before.findings()))
        });
        (!fails).then_some(after)
    })
}

/// What would repair a finding, if sparkfit may do that.
fn changes(assessor: Assessor, target: &Assessment, pod: &Pod) -> Option<Vec<Change>> {
    let change = match assessor.strategy() {
        Strategy::RaiseLimits => target.finding.repairs.raise.clone()?,
        Strategy::ShrinkSpark => target.finding.repairs.shrink.clone()?,
    };
    let is_unwanted =
        matches!(target.mercy, Some(Mercy::AlreadyThere | Mercy::NotHere | Mercy::OtherVersion));
    (!is_unwanted
        && !pod.hands_off
        && is_allowed(assessor, target, pod, &change)
        && can_be_made(pod, &change)
        && !might_exhaust_quota(assessor, &target.finding, pod, &change))
    .then(|| with_request(pod, change))
}

/// Under `enforce`, only executor pods are repaired, since nobody would see their refusal. Anything
/// else is repaired only under `patch`.
fn is_allowed(assessor: Assessor, target: &Assessment, pod: &Pod, change: &Change) -> bool {
    let carrier = carrier(pod, change);
    let on_pod = matches!(carrier, None | Some(Carrier::Env(_)));
    let in_settings = assessor.strategy() == Strategy::ShrinkSpark
        && matches!(carrier, Some(Carrier::Env(_) | Carrier::Setting));
    let patch = target.action == Action::Patch && pod.stage != Stage::NoPod;
    let finding = &target.finding;
    match (assessor.entrance, pod.role) {
        (Entrance::Resize, _) | (_, Role::Worker) => false,
        // Under `shrink-spark` no limit moves, so the executor stays as its precedent was.
        (Entrance::Pod, Role::Executor) if assessor.keeps_precedent => {
            let may_raise =
                target.action != Action::Deny && assessor.rules.strategy() == Strategy::RaiseLimits;
            on_pod && (may_raise || matches!(change, Change::Respell(_)))
        }
        (Entrance::Pod, Role::Executor) => target.action != Action::Deny && on_pod,
        (Entrance::Pod, Role::Driver) => patch && on_pod,
        (Entrance::Gate, Role::Executor) if finding.doubt == Some(Doubt::MissingField) => {
            target.action != Action::Deny
        }
        (_, Role::Executor) => patch && (on_pod || in_settings),
        (Entrance::Gate, Role::Driver) => patch && in_settings,
        (_, Role::Driver) => patch && (in_settings || finding.shows_in_resources()),
    }
}

/// A higher limit is charged to a quota, which could then refuse this pod or the next. That risk is
/// worth taking only for a pod that could not run as it is.
fn might_exhaust_quota(assessor: Assessor, finding: &Finding, pod: &Pod, change: &Change) -> bool {
    let (namespace, Pair { request, limit }) = (assessor.context.namespace, pod.cpu.container());
    match change {
        _ if finding.harm == Harm::Stops => false,
        Change::CpuLimit(_) => {
            request <= limit && namespace.quota_left(pod, Measure::Limit(Resource::Cpu)).is_some()
        }
        Change::MemoryLimit(_) => namespace.memory_left(pod, Held::default()) != Pair::default(),
        _ => false,
    }
}

/// A forecast pod is repaired when Spark creates it, and by then its settings cannot be seen. So it
/// is judged as it will be built, to see that it really gets the repairs that are promised for it.
fn will_become(asked: &Pod, promised: &Pod, done: &Trial) -> bool {
    let changes = done.repairs.iter().filter(|it| it.role == asked.role).map(|it| &it.change);
    let (rewritten, later): (Vec<_>, Vec<_>) = changes.partition(|change| {
        done.assessor.strategy() == Strategy::ShrinkSpark && is_in_settings(asked, change)
    });
    if asked.stage != Stage::Forecast || later.is_empty() {
        return true;
    }
    let circumstances = &Circumstances { phase: Phase::Whole, ..*done.assessor.circumstances };
    let assessor = Assessor { circumstances, ..done.assessor.at(Entrance::Pod) };
    let pod = Change::all(asked, rewritten);
    let built = Trial::of(assessor, pod.without_settings().into());
    let built = repair(&built).unwrap_or(built);
    let given = Change::all(&pod, built.repairs.iter().map(|repair| &repair.change));
    !built.refuses() && given.amounts() == promised.amounts()
}

fn is_in_settings(pod: &Pod, change: &Change) -> bool {
    change.origin(pod).map_or(pod.role == Role::Executor, |origin| {
        origin.carrier == Carrier::Setting
            || matches!(origin.place, Place::Conf(_))
            || pod.role == Role::Driver
    })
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

/// A memory request that equalled its limit rises with it. Not where another scheduler has reserved
/// it, and not on Kubeflow's pods: its webhook may lower the limit again, to below such a request.
fn with_request(pod: &Pod, change: Change) -> Vec<Change> {
    let Pair { request, limit } = pod.memory.container();
    let may_rise = !pod.launched_by_kubeflow && pod.placement.scheduler == Scheduler::Kubernetes;
    match change {
        Change::MemoryLimit(raised)
            if may_rise
                && request.is_some()
                && request == limit
                && request_has_room(pod, raised) =>
        {
            vec![change, Change::MemoryRequest(raised)]
        }
        _ => vec![change],
    }
}

/// Whether the pod's own request, if it has one, covers this memory request of its Spark container.
pub(super) fn request_has_room(pod: &Pod, request: Memory) -> bool {
    let more = request.minus(pod.memory.container().request.unwrap_or_default());
    let peak = pod.memory.peak(|pair| pair.request).unwrap_or_default();
    pod.memory.pod_request.is_none_or(|room| peak.plus(more) <= room)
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
