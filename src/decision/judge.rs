//! The one call that `serve`, `check` and `audit` all make.

use super::assessor::{Assessor, Entrance};
use super::repair::repair;
use super::trial::Trial;
use super::{
    Circumstances, Decision, Outcome, Oversized, Ruling, fix, judge_crowd, precedent, rescue,
};
use crate::checks::{self, Census, Finding, FindingKey, Running, Topic};
use crate::entrances::{Subject, pod};
use crate::jobs::{Measured, Record};
use crate::policy::{Action, Mode};
use crate::spark::Submission;
use crate::workload::{Pod, Problems, Role, Stage, Workload};

pub fn judge(subject: &Subject, circumstances: &Circumstances) -> Decision {
    let rules = circumstances.rules();
    let assessor = Assessor::new(&rules, circumstances);
    let mut decision = of_subject(assessor, subject);
    fix::prescribe(assessor, subject, &mut decision);
    if decision.refuses() {
        decision.help = rules.help();
    }

    let is_softened =
        |ruling: &Ruling| ruling.action == Action::Warn && ruling.outcome == Outcome::Warned;
    if decision.rulings.iter().any(is_softened) && rules.may_hold_back() {
        // Without the precedent, since the question is what the job's next run would meet.
        let enforced = Circumstances { mode: Mode::Rehearse, precedent: None, ..*circumstances };
        let rehearsal = of_subject(Assessor::new(&enforced.rules(), &enforced), subject);
        for ruling in decision.rulings.iter_mut().filter(|ruling| is_softened(ruling)) {
            let same =
                rehearsal.rulings.iter().find(|other| other.finding.is_same_as(&ruling.finding));
            ruling.would = same.map(|other| other.outcome).filter(|outcome| outcome.intervenes());
        }
    }
    decision
}

/// The smaller size that a job's measured use allows. Its fix is in the terms of `subject`, or with
/// none in those of spark-submit.
pub fn oversized(
    record: &Record,
    subject: Option<&Subject>,
    circumstances: &Circumstances,
) -> Option<Oversized> {
    let measured = Measured::of(record, circumstances.now)?;
    let recorded = Subject::Pod(pod::executor_of_size(measured.size).into());
    let subject = subject.unwrap_or(&recorded);
    let decision = of_subject(Assessor::new(&circumstances.rules(), circumstances), subject);
    fix::oversized::advise(measured, subject, &decision, circumstances)
}

/// What keeps the application of this id waiting, among its namespace's live pods.
pub fn judge_running(
    census: &Census,
    application: &str,
    circumstances: &Circumstances,
) -> Decision {
    let rules = circumstances.rules();
    let assessor = Assessor::new(&rules, circumstances);
    let &Circumstances { namespace, now, .. } = circumstances;
    let findings = checks::run_on_running(Running { census, application, namespace, now });
    let mut decision =
        Decision::new(Trial::of_findings(assessor, findings, Workload::default()), None);
    if let Some(crowd) = census.crowd(application) {
        decision.rulings.extend(judge_crowd(crowd, circumstances).rulings);
    }
    decision
}

fn of_subject(assessor: Assessor, subject: &Subject) -> Decision {
    let assessor = assessor.at(Entrance::of(subject));
    let decision = match subject {
        Subject::Pod(pod) => of_pod(assessor, pod),
        Subject::Resize { old, new } => {
            let before = assessor.findings(&Pod::clone(old).into());
            let assessor = Assessor { before_update: Some(&before), ..assessor };
            return decide(Trial::of(assessor, Pod::clone(new).into()));
        }
        Subject::Gate(new) | Subject::Submission(new) => of_submission(assessor, new, None),
        Subject::Application { submission, old } => {
            of_submission(assessor, submission, old.as_deref())
        }
        Subject::Unreadable(problem) => {
            let problems = Problems { unreadable: vec![problem.clone()], ..Problems::default() };
            let workload = Workload { problems, ..Workload::default() };
            decide(Trial::of(assessor, workload))
        }
    };
    rescue::rule_on_deaths(assessor, subject, decision)
}

fn decide(asked: Trial) -> Decision {
    let repaired = repair(&asked);
    Decision::new(asked, repaired)
}

fn of_pod(assessor: Assessor, pod: &Pod) -> Decision {
    let mut pod = pod.clone();
    rescue::discount_growth(assessor, &mut pod);
    pod.recognize_memory_limit();
    if pod.stage == Stage::Forecast {
        assessor.context.namespace.apply_defaults(&mut pod);
    }
    let mut decision = decide(Trial::of(assessor, pod.into()));
    if let Some(precedent) = assessor.circumstances.precedent {
        decision = precedent::keep(assessor, precedent, decision);
    }
    decision
}

fn of_submission(
    assessor: Assessor,
    submission: &Submission,
    old: Option<&Submission>,
) -> Decision {
    let (version, namespace) = (submission.versions.likeliest(), assessor.context.namespace);
    let mut workload = submission.forecast(version, namespace);
    if let Some(driver) = workload.pod_mut(Role::Driver) {
        rescue::discount_growth(assessor, driver);
    }
    // The old job is judged on the new version, so that a new image alone is never refused.
    let before = old.map(|old| assessor.findings(&old.forecast(version, namespace)));
    let asked = Trial::of(Assessor { before_update: before.as_deref(), ..assessor }, workload);
    let of_one_version = &not_on_every_version(submission, &asked);
    let decision = if of_one_version.is_empty() {
        decide(asked)
    } else {
        let in_doubt = Trial::of(Assessor { of_one_version, ..asked.assessor }, asked.workload);
        Decision { executors_get: None, ..decide(in_doubt) }
    };
    Decision { version: Some(version), ..decision }
}

/// The findings that block, and that some other version which the job may run on does not share.
fn not_on_every_version(submission: &Submission, asked: &Trial) -> Vec<FindingKey> {
    let is_invalid = |finding: &Finding| matches!(finding.topic, Topic::Invalid(_));
    let mut shared: Vec<&Finding> = asked.blocking().collect();
    let mut doubted = Vec::new();
    if !submission.is_sized_by_version() && !asked.blocking().any(is_invalid) {
        return doubted;
    }
    for version in submission.versions.others() {
        if shared.is_empty() {
            break;
        }
        let forecast = submission.forecast(version, asked.assessor.context.namespace);
        let there = Trial::of(asked.assessor, forecast);
        // A version on which something else would be wrong excuses nothing.
        if there.blocking().all(|other| asked.findings().any(|it| it.is_same_as(other))) {
            let absent =
                shared.extract_if(.., |it| !there.blocking().any(|other| other.is_same_as(it)));
            doubted.extend(absent.map(Finding::key));
        }
    }
    doubted
}
