//! A running job keeps what it has. An executor that asks for no more than its application's
//! precedent is never refused, and gets what the precedent was given, whatever today's rules say.

use super::Decision;
use super::assessor::Assessor;
use super::circumstances::Phase;
use super::repair::{can_be_made, repair, repair_further};
use super::trial::Trial;
use crate::amount::Amount;
use crate::checks::Change;
use crate::jobs::Precedent;
use crate::policy::Mode;
use crate::workload::{Allowance, Amounts, Carrier, Limit, Pod, Role, Source};

/// `today` is the decision of today's rules, which stands if it takes nothing away.
pub(super) fn keep(assessor: Assessor, precedent: Precedent, today: Decision) -> Decision {
    let Some(pod) = today.workload.pod(Role::Executor).filter(|pod| covers(precedent, pod)) else {
        return today;
    };
    let stands =
        |kept: &Pod| today.precedent().is_some_and(|it| only_raises(kept.amounts(), it.given));
    let changes = repeatable(assessor, precedent, pod);
    if changes.is_empty() && stands(pod) {
        return today;
    }
    let asked = Trial::of(Assessor { keeps_precedent: true, ..assessor }, today.workload.clone());
    // The finding that they were made for names them, even if today's policies ignore it.
    let findings = assessor.findings(&asked.workload);
    let fault =
        findings.iter().find(|it| it.repairs.raise.is_some() || it.repairs.shrink.is_some());
    let fault = fault.filter(|_| !changes.is_empty());
    let restored = fault.and_then(|fault| asked.with(Role::Executor, &changes, fault.check.id));
    if stands(restored.as_ref().map_or(pod, |restored| &restored.workload.pods[0])) {
        return today;
    }
    let repaired = restored.map(repair_further).or_else(|| repair(&asked));
    Decision::new(asked, repaired)
}

/// The precedent's repairs, as far as this pod needs them and they can be made.
fn repeatable(assessor: Assessor, precedent: Precedent, pod: &Pod) -> Vec<Change> {
    let may_change_pods = assessor.circumstances.mode == Mode::Enforce
        && assessor.circumstances.phase != Phase::Validate;
    let is_possible = |change: &Change| {
        may_change_pods
            && change.origin(pod).is_none_or(|origin| matches!(origin.carrier, Carrier::Env(_)))
            && can_be_made(pod, change)
    };
    changes(precedent, pod.amounts()).filter(is_possible).collect()
}

/// Whether no amount is above the larger of what the precedent asked for and was given.
fn covers(precedent: Precedent, pod: &Pod) -> bool {
    // `asked` comes from an annotation that anyone can write, so it counts only for the amounts that
    // a repair can lower.
    let Amounts { cores, heap, cpu_request, .. } = precedent.asked.max(precedent.given);
    let (has, most) = (pod.amounts(), Amounts { cores, heap, cpu_request, ..precedent.given });
    has.cores <= most.cores
        && has.heap <= most.heap
        && has.cpu_request <= most.cpu_request
        && has.memory_request <= most.memory_request
        // Any CPU limit is less than none.
        && (most.cpu_limit.is_none() || own_limit(&pod.cpu) <= most.cpu_limit)
        && own_limit(&pod.memory) <= most.memory_limit
}

/// A LimitRange's default is not the job's doing, and may change while it runs.
fn own_limit<A: Amount>(allowance: &Allowance<A>) -> Option<A> {
    match &allowance.limit {
        Limit::Set(limit) if !matches!(limit.origin.source, Source::LimitRange(_)) => {
            Some(limit.value)
        }
        _ => None,
    }
}

/// Whether `new` has Spark's values of `old`, under limits that are no lower.
fn only_raises(old: Amounts, new: Amounts) -> bool {
    (old.cores, old.heap, old.cpu_request) == (new.cores, new.heap, new.cpu_request)
        && old.cpu_limit <= new.cpu_limit
        && old.memory_limit <= new.memory_limit
        && old.memory_request <= new.memory_request
}

/// What was done to the precedent, as far as a pod that `has` these amounts still needs it.
fn changes(Precedent { asked, given }: Precedent, has: Amounts) -> impl Iterator<Item = Change> {
    fn lowered<T: Ord + Copy>(asked: Option<T>, given: Option<T>, has: Option<T>) -> Option<T> {
        if given < asked && given < has { given } else { None }
    }
    /// A pod that has no limit, where its precedent asked for one, needs none.
    fn raised<T: Ord + Copy>(asked: Option<T>, given: Option<T>, has: Option<T>) -> Option<T> {
        if given > asked && given > has && has.is_some() == asked.is_some() { given } else { None }
    }
    let changes = [
        lowered(asked.cores, given.cores, has.cores).map(Change::Cores),
        lowered(asked.heap, given.heap, has.heap).map(Change::Heap),
        lowered(asked.cpu_request, given.cpu_request, has.cpu_request).map(Change::CpuRequest),
        raised(asked.cpu_limit, given.cpu_limit, has.cpu_limit).map(Change::CpuLimit),
        raised(asked.memory_limit, given.memory_limit, has.memory_limit).map(Change::MemoryLimit),
        raised(asked.memory_request, given.memory_request, has.memory_request)
            .map(Change::MemoryRequest),
    ];
    changes.into_iter().flatten()
}
