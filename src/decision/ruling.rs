use super::Outcome;
use super::assessor::{Assessment, Mercy};
use crate::checks::{Doubt, Finding};
use crate::policy::{Action, Rules};
use crate::text;
use crate::workload::Obstacle;

/// A finding, and what comes of it.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub finding: Finding,
    pub action: Action,
    pub outcome: Outcome,
    /// The refusal or the repair that `warn` is holding back.
    pub would: Option<Outcome>,
    /// The policy that chose the action, states the bound or grants the exemption.
    pub policy: Option<String>,
    /// A sentence on what was repaired, or on why the finding was let through.
    pub note: Option<String>,
    /// What its first fix does not show by itself, unless the remedy of the whole job says so.
    pub fix_note: Option<String>,
}

impl Ruling {
    fn new(assessment: Assessment, outcome: Outcome, note: Option<String>) -> Self {
        let Assessment { finding, action, policy, exemption, .. } = assessment;
        let policy = exemption.map(|(grantor, _)| grantor).or(policy).map(|it| it.name.clone());
        Self { finding, action, outcome, would: None, policy, note, fix_note: None }
    }

    /// For a finding that these `changes` clear, now or as pods are created.
    pub(super) fn repaired(assessment: Assessment, changes: &str, is_immediate: bool) -> Self {
        let (outcome, lead) = if is_immediate {
            (Outcome::Repaired, "Repaired")
        } else {
            (Outcome::RepairedLater, "To be repaired as pods are created")
        };
        Self::new(assessment, outcome, Some(format!("{lead}: {changes}.")))
    }

    pub(super) fn unrepaired(assessment: Assessment, rules: &Rules) -> Self {
        let finding = &assessment.finding;
        let (outcome, note) = match (assessment.exemption, assessment.mercy) {
            (Some((policy, exemption)), _) => {
                let reason = text::printable(&exemption.reason);
                (Outcome::Exempted, Some(format!("Exempted by policy {}: {reason}", policy.name)))
            }
            _ if assessment.action == Action::Advise => (Outcome::Advised, None),
            _ if !assessment.blocks() => (Outcome::Warned, None),
            (_, Some(Mercy::Precedent)) => (
                Outcome::Warned,
                Some("Admitted because its application is already running.".into()),
            ),
            (_, Some(Mercy::OtherVersion)) => {
                (Outcome::Warned, Some("Another version of Spark would run it.".into()))
            }
            (_, Some(_)) => (Outcome::Warned, None),
            _ if finding.doubt == Some(Doubt::NotJudged(Obstacle::FailedLookup)) => {
                (Outcome::Refused, Some("This cluster admits no job unjudged: try again.".into()))
            }
            _ => (Outcome::Refused, rules.ended_exemption(finding)),
        };
        Self::new(assessment, outcome, note)
    }

    pub fn refuses(&self) -> bool {
        self.outcome == Outcome::Refused
    }

    /// The message, with the policy's name unless the message has it.
    pub fn sentence(&self) -> String {
        match &self.policy {
            Some(policy) if self.finding.policy.is_none() && self.outcome != Outcome::Exempted => {
                format!("{} (Policy: {policy})", self.finding.message)
            }
            _ => self.finding.message.clone(),
        }
    }

    /// `[check-id]` and the sentence.
    pub fn statement(&self) -> String {
        ["[", self.finding.check.id, "] ", &self.sentence()].concat()
    }
}
