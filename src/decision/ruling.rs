use std::fmt::Write;

use super::Outcome;
use crate::checks::Finding;
use crate::policy::Action;
use crate::text;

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
}

impl Ruling {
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
