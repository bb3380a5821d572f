use std::fmt::Write;

use serde::{Serialize, Serializer};

use crate::checks::Finding;
use crate::policy::{Action, Rules};
use crate::text;

/// A finding, and what comes of it.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub finding: Finding,
    pub action: Action,
    pub outcome: Outcome,
    /// The policy that chose the action, states the bound or grants the exemption.
    pub policy: Option<String>,
    /// A sentence on what was repaired, or on why the finding was let through.
    pub note: Option<String>,
}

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

impl Ruling {
    /// A finding that blocks starts out refused. `None` if it is ignored.
    pub(super) fn new(finding: Finding, rules: &Rules) -> Option<Self> {
        let (action, mut policy) = rules.action(&finding);
        let mut outcome = match action {
            Action::Enforce | Action::Deny | Action::Patch => Outcome::Refused,
            Action::Warn => Outcome::Warned,
            Action::Advise => Outcome::Advised,
            Action::Ignore => return None,
        };
        let mut note = None;
        if outcome.is_reported()
            && let Some((grantor, exemption)) = rules.exemption(&finding)
        {
            (outcome, policy) = (Outcome::Exempted, Some(grantor));
            note = Some(format!(
                "Exempted by policy {}: {}",
                grantor.name,
                text::printable(&exemption.reason)
            ));
        }
        Some(Self {
            finding,
            action,
            outcome,
            policy: policy.map(|policy| policy.name.clone()),
            note,
        })
    }

    pub fn refuses(&self) -> bool {
        self.outcome == Outcome::Refused
    }

    /// `[check-id]` and the message, with the policy's name unless the message has it.
    pub fn statement(&self) -> String {
        let mut statement = format!("[{}] {}", self.finding.check.id, self.finding.message);
        if let Some(policy) = &self.policy
            && self.finding.policy.is_none()
            && self.outcome != Outcome::Exempted
        {
            let _ = write!(statement, " (Policy: {policy})");
        }
        statement
    }

    /// The statement, the note and the fix, on lines that `separator` parts.
    pub fn explain(&self, separator: &str) -> String {
        let fix = text::fix_line(&self.finding.remedies().collect::<Vec<_>>());
        let lines: Vec<String> =
            [Some(self.statement()), self.note.clone(), fix].into_iter().flatten().collect();
        lines.join(separator)
    }
}
