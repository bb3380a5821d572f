//! What comes of a finding. [`Judge::outcome`] alone says.

use serde::{Serialize, Serializer};

use super::assessment::Assessment;
use super::judge::Judge;
use super::{Entrance, Phase};
use crate::checks::{Doubt, Harm, Topic};
use crate::policy::Action;
use crate::text;
use crate::workload::{Cause, Role, Workload};

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    Refused,
    Repaired,
    /// Admitted as it is, because the pods will be repaired as they are created.
    RepairedLater,
    Warned,
    Exempted,
    Advised,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Repaired | Self::RepairedLater => "repaired",
            Self::Warned => "warned",
            Self::Exempted => "exempted",
            Self::Advised => "advised",
        }
    }

    /// The gravest that the webhook would report.
    pub fn gravest(outcomes: impl Iterator<Item = Self>) -> Option<Self> {
        outcomes.min().filter(|outcome| outcome.is_reported())
    }

    /// `refused`, `repaired`, `warned` or `admitted`.
    pub fn verdict(gravest: Option<Self>) -> &'static str {
        gravest.map_or("admitted", Self::name)
    }

    pub fn intervenes(self) -> bool {
        self <= Self::RepairedLater
    }

    /// Whether the webhook tells the submitter.
    pub fn is_reported(self) -> bool {
        self <= Self::Warned
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The repair that clears a finding.
pub(super) struct Cure {
    /// It is made in the object under review, and not in pods that are yet to be created.
    pub is_immediate: bool,
    pub description: String,
}

/// Why a finding that blocks, and is not repaired, is still not refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mercy {
    /// Promise 1: its application is running.
    Precedent,
    /// Promise 2: something else may yet put it right.
    InDoubt,
    /// Promise 2: it would not hold on another version that the job may run on.
    OtherVersion,
    /// Nobody sees an executor's refusal, and this one would run.
    WouldRun,
    /// An update neither causes it nor makes it worse.
    AlreadyThere,
    /// Refusing this subject is not for this phase, or not for sparkfit at all.
    NotHere,
}

impl Judge<'_> {
    /// The outcome, and a sentence on what was repaired or why the finding was let through.
    pub(super) fn outcome(
        self,
        workload: &Workload,
        assessment: &Assessment,
        cure: Option<Cure>,
    ) -> (Outcome, Option<String>) {
        match (cure, assessment.exemption) {
            (Some(Cure { is_immediate: true, description }), _) => {
                (Outcome::Repaired, Some(format!("Repaired: {description}.")))
            }
            (Some(Cure { description, .. }), _) => (
                Outcome::RepairedLater,
                Some(format!("To be repaired as pods are created: {description}.")),
            ),
            (None, Some((policy, exemption))) => {
                let reason = text::printable(&exemption.reason);
                (Outcome::Exempted, Some(format!("Exempted by policy {}: {reason}", policy.name)))
            }
            (None, None) if assessment.action == Action::Advise => (Outcome::Advised, None),
            (None, None) if !assessment.blocks() => (Outcome::Warned, None),
            (None, None) => match self.mercy(workload, assessment) {
                Some(Mercy::Precedent) => (
                    Outcome::Warned,
                    Some("Admitted because its application is already running.".into()),
                ),
                Some(Mercy::OtherVersion) => {
                    (Outcome::Warned, Some("Another version of Spark would run it.".into()))
                }
                Some(_) => (Outcome::Warned, None),
                None if assessment.finding.doubt == Some(Doubt::NotJudged(Cause::FailedLookup)) => {
                    (
                        Outcome::Refused,
                        Some("This cluster admits no job unjudged: try again.".into()),
                    )
                }
                None => (Outcome::Refused, self.rules.ended_exemption(&assessment.finding)),
            },
        }
    }

    /// Whether it is refused unless a repair clears it.
    pub(super) fn refuses(self, workload: &Workload, assessment: &Assessment) -> bool {
        assessment.blocks() && self.mercy(workload, assessment).is_none()
    }

    pub(super) fn mercy(self, workload: &Workload, assessment: &Assessment) -> Option<Mercy> {
        let (finding, circumstances) = (&assessment.finding, self.circumstances);
        let executor = match self.entrance {
            Entrance::Pod => workload.pod(Role::Executor),
            _ => None,
        };
        let is_over_limit = finding.doubt == Some(Doubt::NotJudged(Cause::OverLimit));
        let is_in_doubt = match (finding.doubt, self.entrance) {
            (Some(Doubt::MissingField), Entrance::Pod) => {
                executor.is_some() || circumstances.phase == Phase::Mutate
            }
            (Some(Doubt::MissingField), entrance) => entrance != Entrance::Submission,
            (Some(Doubt::MissingSetting), entrance) => entrance == Entrance::Application,
            _ => false,
        };
        let limit_may_rise = finding.topic == Topic::HeapInLimit
            && executor.is_some_and(|pod| pod.launched_by_kubeflow);
        let would_run = executor.is_some() && (finding.harm != Harm::Stops || limit_may_rise);

        // Replicas lag each other, so for an executor /validate could only contradict /mutate.
        if circumstances.warns_only
            || (executor.is_some() && circumstances.phase == Phase::Validate)
        {
            Some(Mercy::NotHere)
        } else if self.keeps_precedent || (is_over_limit && circumstances.precedent.is_some()) {
            Some(Mercy::Precedent)
        } else if (is_over_limit && circumstances.is_update)
            || self.before_update.is_some_and(|old| !finding.is_new_or_worse(old.iter()))
        {
            Some(Mercy::AlreadyThere)
        } else if !self.of_one_version.is_empty() && self.of_one_version.contains(&finding.key()) {
            Some(Mercy::OtherVersion)
        } else if is_in_doubt {
            Some(Mercy::InDoubt)
        } else if would_run && assessment.action != Action::Deny {
            Some(Mercy::WouldRun)
        } else {
            None
        }
    }
}
