//! A running job keeps what it has. An executor that asks for no more than its application's
//! precedent is never refused, and gets what the precedent was given, whatever today's rules say.

use super::judge::Judge;
use super::repair::{Repaired, can_be_made};
use super::{Decision, Phase, Repair};
use crate::amount::Amount;
use crate::checks::Change;
use crate::jobs::Precedent;
use crate::policy::Mode;
use crate::workload::{Allowance, Amounts, Carrier, Limit, Pod, Role, Source, Workload};

impl<'a> Judge<'a> {
    /// `today` is the decision of today's rules, which stands if it takes nothing away.
    pub(super) fn keeping(self, precedent: Precedent, today: Decision) -> Decision {
        let Some(pod) = today.workload.pod(Role::Executor) else { return today };
        if !covers(precedent, pod) {
            return today;
        }
        let judge = Judge { keeps_precedent: true, ..self };
        let restored = judge.restore(precedent, &today.workload, pod);
        let kept = restored.as_ref().map_or(pod, |restored| &restored.workload.pods[0]).amounts();
        if today.precedent().is_some_and(|today| only_raises(kept, today.given)) {
            return today;
        }
        let found = judge.assess(&today.workload);
        let repaired = match restored {
            Some(restored) => Some(judge.repair_further(restored)),
            None => judge.repair(&today.workload, &found),
        };
        judge.conclude(today.workload, found, repaired)
    }

    /// Repeats the precedent's repairs. `None` if the pod needs none, or Kubernetes would reject them.
    fn restore(self, precedent: Precedent, workload: &Workload, pod: &Pod) -> Option<Repaired<'a>> {
        let may_change_pods =
            self.circumstances.mode == Mode::Enforce && self.circumstances.phase != Phase::Validate;
        if precedent.asked == precedent.given || !may_change_pods {
            return None;
        }
        let findings = self.findings(workload);
        let fault =
            findings.iter().find(|it| it.repairs.raise.is_some() || it.repairs.shrink.is_some())?;
        let mut restored = pod.clone();
        let mut repairs = Vec::new();
        for change in changes(precedent, pod.amounts()) {
            let is_patchable =
                change.origin(pod).is_none_or(|origin| matches!(origin.carrier, Carrier::Env(_)));
            if is_patchable && can_be_made(pod, &change) {
                change.apply(&mut restored);
                repairs.push(Repair { role: Role::Executor, change, check: fault.check.id });
            }
        }
        if repairs.is_empty() || self.context.namespace.forbids(pod, &restored) {
            return None;
        }
        let workload = Workload::from(restored);
        Some(Repaired { remaining: self.assess(&workload), workload, repairs })
    }
}

/// Whether no amount is above the larger of what the precedent asked for and was given.
fn covers(precedent: Precedent, pod: &Pod) -> bool {
    // No repair lowers memory or a limit, so there the annotation of what was asked, which anyone can
    // write, has no say.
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
