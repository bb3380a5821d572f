use super::Outcome;
use crate::checks::Finding;
use crate::policy::Action;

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
