//! The one way to learn what a job would meet at some size. Repairs, precedents, rescues and fixes
//! each propose sizes, and then read the trial of them.

use std::mem::discriminant;

use super::assessor::{Assessment, Assessor};
use crate::checks::{Change, Finding};
use crate::workload::{Role, Workload};

/// A workload, and what is found in it.
pub(super) struct Trial<'a> {
    pub assessor: Assessor<'a>,
    pub workload: Workload,
    pub found: Vec<Assessment<'a>>,
    /// Those that have been made in it.
    pub repairs: Vec<Repair>,
}

#[derive(Clone, Debug)]
pub struct Repair {
    pub role: Role,
    pub change: Change,
    /// The check for which it was made.
    pub check: &'static str,
}

impl<'a> Trial<'a> {
    pub fn of(assessor: Assessor<'a>, workload: Workload) -> Self {
        Self::of_findings(assessor, assessor.findings(&workload), workload)
    }

    pub fn of_findings(
        assessor: Assessor<'a>,
        findings: impl IntoIterator<Item = Finding>,
        workload: Workload,
    ) -> Self {
        let found = findings.into_iter().filter_map(|it| assessor.assess(it, &workload)).collect();
        Self { assessor, workload, found, repairs: Vec::new() }
    }

    /// With one pod changed for the sake of a check. `None` if Kubernetes would reject that pod.
    pub fn with(&self, role: Role, changes: &[Change], check: &'static str) -> Option<Self> {
        let before = self.workload.pod(role)?;
        let after = Change::all(before, changes);
        if self.assessor.context.namespace.forbids(before, &after) {
            return None;
        }
        let (mut workload, mut repairs) = (self.workload.clone(), self.repairs.clone());
        *workload.pod_mut(role)? = after;
        Repair::add(&mut repairs, role, changes, check);
        Some(Self { repairs, ..Self::of(self.assessor, workload) })
    }

    pub fn refuses(&self) -> bool {
        self.found.iter().any(Assessment::refuses)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.found.iter().map(|it| &it.finding)
    }

    /// Those that the policies want repaired or refused.
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.found.iter().filter(|it| it.blocks()).map(|it| &it.finding)
    }
}

impl Repair {
    /// Each change takes the place of an earlier repair of the same value.
    pub(super) fn add(all: &mut Vec<Self>, role: Role, changes: &[Change], check: &'static str) {
        for change in changes {
            if !matches!(change, Change::Respell(_)) {
                all.retain(|old| {
                    (old.role, discriminant(&old.change)) != (role, discriminant(change))
                });
            }
            all.push(Self { role, change: change.clone(), check });
        }
    }
}
