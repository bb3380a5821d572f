//! Takes an executor's repairs back, once the cluster has rejected a pod that had them.

use super::repair::describe;
use super::{Decision, Outcome};
use crate::checks::Change;
use crate::workload::{Amounts, Pod};

const NOTE: &str = "Not repaired, because the cluster rejected an executor of this run that was.";

impl Decision {
    /// The amounts that the repairs give the pod under review, if they change any.
    pub fn changed_amounts(&self) -> Option<Amounts> {
        let pod = self.workload.pods.first().filter(|_| !self.repairs.is_empty())?;
        Some(self.repaired(pod).amounts()).filter(|amounts| *amounts != pod.amounts())
    }

    pub fn describe_repairs(&self) -> String {
        let pod = |role| self.workload.pod(role);
        let changes = self.repairs.iter().filter_map(|it| Some(it.change.describe(pod(it.role)?)));
        changes.collect::<Vec<_>>().join(", ")
    }

    /// Each amount that a repair sets becomes that of the last changed pod that was stored, or
    /// else stays as it was asked for.
    pub fn fall_back(&mut self, last_stored: Option<Amounts>) {
        let Some(pod) = self.workload.pods.first() else { return };
        let (asked, mut kept) = (pod.amounts(), self.repairs.clone());
        kept.retain_mut(|repair| {
            let change = to_amounts(&repair.change, last_stored.unwrap_or(asked));
            let is_respelling = matches!(change, Some(Change::Respell(_)));
            let change =
                change.filter(|it| is_respelling || Change::all(pod, [it]).amounts() != asked);
            change.map(|change| repair.change = change).is_some()
        });
        let given = Change::all(pod, kept.iter().map(|repair| &repair.change)).amounts();
        // Kubernetes itself would reject that, so the repair is still the pod's only chance.
        if given.cpu_limit.is_some_and(|limit| given.cpu_request > Some(limit))
            || given.memory_limit.is_some_and(|limit| given.memory_request > Some(limit))
        {
            return;
        }

        for ruling in self.rulings.iter_mut().filter(|it| it.outcome == Outcome::Repaired) {
            if kept.iter().any(|repair| repair.check == ruling.finding.check.id) {
                let changes = describe(&self.workload, &kept, &ruling.finding);
                ruling.note = Some(format!("Repaired as the last pod that was stored: {changes}."));
            } else {
                (ruling.outcome, ruling.note) = (Outcome::Warned, Some(NOTE.into()));
            }
        }
        if let Some(growth) = &mut self.growth {
            growth.to = given.memory_limit.unwrap_or_default();
        }
        (self.repairs, self.executors_get) = (kept, None);
    }

    fn repaired(&self, pod: &Pod) -> Pod {
        Change::all(pod, self.repairs.iter().map(|repair| &repair.change))
    }
}

/// The change that sets the same value to what `amounts` has.
fn to_amounts(change: &Change, amounts: Amounts) -> Option<Change> {
    match change {
        Change::CpuLimit(_) => amounts.cpu_limit.map(Change::CpuLimit),
        Change::CpuRequest(_) => amounts.cpu_request.map(Change::CpuRequest),
        Change::MemoryLimit(_) => amounts.memory_limit.map(Change::MemoryLimit),
        Change::MemoryRequest(_) => amounts.memory_request.map(Change::MemoryRequest),
        Change::Cores(_) => amounts.cores.map(Change::Cores),
        Change::Heap(_) => amounts.heap.map(Change::Heap),
        Change::Respell(_) => Some(change.clone()),
    }
}
