//! The one call that `serve`, `check` and `audit` all make.

use super::assessment::Assessment;
use super::outcome::Cure;
use super::repair::Repaired;
use super::{Circumstances, Decision, Entrance, Outcome, Phase, Ruling};
use crate::checks::{self, Context, Finding, Key, Topic};
use crate::entrances::Subject;
use crate::policy::{Action, Mode, Rules};
use crate::spark::Submission;
use crate::workload::{Pod, Problems, Role, Stage, Workload};

pub fn judge(subject: &Subject, circumstances: &Circumstances) -> Decision {
    let rules = circumstances.rules();
    let judge = Judge::new(&rules, circumstances);
    let mut decision = judge.subject(subject);
    judge.prescribe(subject, &mut decision);

    let is_softened =
        |ruling: &Ruling| ruling.action == Action::Warn && ruling.outcome == Outcome::Warned;
    if decision.rulings.iter().any(is_softened) && rules.has_trial() {
        // Without the precedent, since the question is what the job's next run would meet.
        let enforced = Circumstances { mode: Mode::Rehearse, precedent: None, ..*circumstances };
        let rehearsal = Judge::new(&enforced.rules(), &enforced).subject(subject);
        for ruling in decision.rulings.iter_mut().filter(|ruling| is_softened(ruling)) {
            let same =
                rehearsal.rulings.iter().find(|other| other.finding.is_same_as(&ruling.finding));
            ruling.would = same.map(|other| other.outcome).filter(|outcome| outcome.intervenes());
        }
    }
    decision
}

/// The circumstances and their rules, at one entrance.
#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    pub circumstances: &'a Circumstances<'a>,
    pub rules: &'a Rules<'a>,
    pub context: Context<'a>,
    pub entrance: Entrance,
    /// The findings that the object had before an update.
    pub before_update: Option<&'a [Finding]>,
    /// The findings that hold on the job's likeliest version, and not on every one.
    pub of_one_version: &'a [Key],
    /// The executor is within its application's precedent.
    pub keeps_precedent: bool,
}

impl<'a> Judge<'a> {
    pub fn new(rules: &'a Rules<'a>, circumstances: &'a Circumstances<'a>) -> Self {
        let context =
            Context { nodes: circumstances.nodes, ..rules.context(circumstances.namespace) };
        Self {
            circumstances,
            rules,
            context,
            entrance: Entrance::Pod,
            before_update: None,
            of_one_version: &[],
            keeps_precedent: false,
        }
    }

    pub fn at(self, entrance: Entrance) -> Self {
        Self { entrance, before_update: None, of_one_version: &[], ..self }
    }

    fn subject(self, subject: &Subject) -> Decision {
        match subject {
            Subject::Pod(pod) => {
                self.pod(self.without_growth(pod).unwrap_or_else(|| Pod::clone(pod)))
            }
            Subject::Resize { old, new } => {
                let before = self.findings(&Pod::clone(old).into());
                Judge { before_update: Some(&before), ..self.at(Entrance::Resize) }
                    .decide(Pod::clone(new).into())
            }
            Subject::Gate(submission) => self.at(Entrance::Gate).submission(submission, None),
            Subject::Submission(submission) => {
                self.at(Entrance::Submission).submission(submission, None)
            }
            Subject::Application { submission, old } => {
                self.at(Entrance::Application).submission(submission, old.as_deref())
            }
            Subject::Unreadable(problem) => {
                let problems =
                    Problems { unreadable: vec![problem.clone()], ..Problems::default() };
                self.at(Entrance::Submission).decide(Workload { problems, ..Workload::default() })
            }
        }
    }

    fn pod(self, mut pod: Pod) -> Decision {
        if pod.stage == Stage::Forecast {
            self.context.namespace.apply_defaults(&mut pod);
        }
        let decision = self.decide(pod.into());
        self.rescue(match self.circumstances.precedent {
            Some(precedent) => self.keeping(precedent, decision),
            None => decision,
        })
    }

    fn submission(self, submission: &Submission, old: Option<&Submission>) -> Decision {
        let (version, namespace) = (submission.versions.likeliest(), self.context.namespace);
        let mut workload = submission.forecast(version, namespace);
        if let Some(driver) = workload.pod_mut(Role::Driver)
            && let Some(declared) = self.without_growth(driver)
        {
            *driver = declared;
        }
        let found = self.assess(&workload);
        // The old job is judged on the new version, so that a new image alone is never refused.
        let before = old.map(|old| self.findings(&old.forecast(version, namespace)));
        let of_one_version = self.not_on_every_version(submission, &found);
        let judge =
            Judge { before_update: before.as_deref(), of_one_version: &of_one_version, ..self };

        let repaired = judge.repair(&workload, &found);
        let mut decision = judge.conclude(workload, found, repaired);
        decision.version = Some(version);
        if !of_one_version.is_empty() {
            decision.executors_get = None;
        }
        self.rescue(decision)
    }

    /// The findings that block, and that some other version which the job may run on does not share.
    fn not_on_every_version(self, submission: &Submission, found: &[Assessment]) -> Vec<Key> {
        let is_invalid = |finding: &Finding| matches!(finding.topic, Topic::Invalid(_));
        let mut shared: Vec<&Finding> =
            found.iter().filter(|it| it.blocks()).map(|it| &it.finding).collect();
        let mut doubted = Vec::new();
        if !submission.is_sized_by_version() && !shared.iter().copied().any(is_invalid) {
            return doubted;
        }
        for version in submission.versions.others() {
            if shared.is_empty() {
                break;
            }
            let there = self.assess(&submission.forecast(version, self.context.namespace));
            let blocking = || there.iter().filter(|it| it.blocks()).map(|it| &it.finding);
            // A version on which something else would be wrong excuses nothing.
            if blocking().all(|other| found.iter().any(|it| it.finding.is_same_as(other))) {
                let absent =
                    shared.extract_if(.., |finding| !blocking().any(|it| it.is_same_as(finding)));
                doubted.extend(absent.map(Finding::key));
            }
        }
        doubted
    }

    pub fn findings(self, workload: &Workload) -> Vec<Finding> {
        checks::run(workload, self.context, |check| self.rules.may_report(check))
    }

    pub fn assess(self, workload: &Workload) -> Vec<Assessment<'a>> {
        self.findings(workload)
            .into_iter()
            .filter_map(|finding| Assessment::new(finding, self))
            .collect()
    }

    pub fn decide(self, workload: Workload) -> Decision {
        let found = self.assess(&workload);
        let repaired = self.repair(&workload, &found);
        self.conclude(workload, found, repaired)
    }

    /// Gives each finding its outcome: first those that the repairs clear, then those that are left.
    pub fn conclude(
        self,
        workload: Workload,
        found: Vec<Assessment<'a>>,
        repaired: Option<Repaired<'a>>,
    ) -> Decision {
        let Some(Repaired { workload: after, repairs, remaining }) = repaired else {
            let rulings =
                found.into_iter().filter_map(|it| self.ruling(&workload, it, None)).collect();
            return Decision {
                executors_get: workload.pod(Role::Executor).map(Pod::amounts),
                workload,
                version: None,
                rulings,
                repairs: Vec::new(),
                growth: None,
                remedy: None,
            };
        };
        let is_immediate = self.repairs_at_once();
        let is_cleared = |old: &Assessment| {
            (old.blocks() || self.keeps_precedent)
                && old.action != Action::Advise
                && !remaining.iter().any(|new| new.finding.is_same_as(&old.finding))
        };
        let cleared = found.into_iter().filter(is_cleared).filter_map(|it| {
            let description = super::repair::describe(&workload, &repairs, &it.finding);
            self.ruling(&workload, it, Some(Cure { is_immediate, description }))
        });
        let mut rulings: Vec<Ruling> = cleared.collect();
        rulings.extend(remaining.into_iter().filter_map(|it| self.ruling(&after, it, None)));
        Decision {
            workload,
            version: None,
            rulings,
            repairs: if is_immediate { repairs } else { Vec::new() },
            growth: None,
            remedy: None,
            executors_get: after.pod(Role::Executor).map(Pod::amounts),
        }
    }

    /// `None` for what /validate would only repeat.
    pub fn ruling(
        self,
        workload: &Workload,
        assessment: Assessment,
        cure: Option<Cure>,
    ) -> Option<Ruling> {
        let (outcome, note) = self.outcome(workload, &assessment, cure);
        let is_unrepaired_executor = self.entrance == Entrance::Pod
            && assessment.finding.role == Some(Role::Executor)
            && assessment.blocks();
        if self.circumstances.phase == Phase::Validate
            && outcome != Outcome::Refused
            && !is_unrepaired_executor
        {
            return None;
        }
        let Assessment { finding, action, policy, exemption } = assessment;
        let policy =
            exemption.map(|(grantor, _)| grantor).or(policy).map(|policy| policy.name.clone());
        Some(Ruling { finding, action, outcome, would: None, policy, note })
    }
}
