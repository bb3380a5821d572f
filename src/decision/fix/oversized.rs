//! The advice that a job's measured use leads to. Its fix is judged like any other.

use super::safety::crowds;
use super::search::Search;
use super::{note, spelled_for};
use crate::checks;
use crate::decision::assessor::Assessor;
use crate::decision::{Circumstances, Decision, Outcome, Ruling};
use crate::entrances::Subject;
use crate::jobs::{Hours, Measured};
use crate::spark::Language;
use crate::workload::{Fix, Role};

pub struct Oversized {
    pub ruling: Ruling,
    /// What its fix would have saved in the runs that were measured.
    pub saved: Hours,
}

/// For a subject that has had this `decision`, and whose executors are still of the measured size.
pub(in crate::decision) fn advise(
    measured: Measured,
    subject: &Subject,
    decision: &Decision,
    circumstances: &Circumstances,
) -> Option<Oversized> {
    let job = &decision.workload;
    let executor = job.pod(Role::Executor).filter(|pod| measured.is_of(pod.amounts()))?;
    let stated = subject.as_submission().map(|it| it.language).filter(|&it| it != Language::Jvm);
    let measured = Measured { language: stated.or(measured.language), ..measured };

    let rules = circumstances.rules();
    let assessor = Assessor::new(&rules, circumstances);
    let search = || Search::new(assessor, subject, decision);
    let allows = |fix: &Fix| {
        search().harmless(fix).is_some_and(|trial| {
            let cores = trial.workload.pod(Role::Executor).and_then(|pod| pod.amounts().cores);
            !trial.refuses() && !crowds(&trial.workload, job) && cores == measured.size.cores
        })
    };
    let (mut finding, saved) = checks::oversized(executor, &measured, &allows)?;
    let spelled = spelled_for(subject);
    let fix_note = finding.fixes.first().and_then(|fix| note::on(&search(), fix, spelled));
    finding.fixes = finding.fixes.into_iter().map(spelled).collect();

    // A policy can silence it, but never impose it.
    let ruling = Ruling::unrepaired(assessor.assess(finding, job)?, &rules);
    let is_wanted = rules.exemption(ruling.finding.check.id).is_none();
    let ruling = Ruling { outcome: Outcome::Advised, note: None, fix_note, ..ruling };
    is_wanted.then_some(Oversized { ruling, saved })
}
