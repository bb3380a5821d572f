//! What the policies say of one finding.

use super::judge::Judge;
use crate::checks::{Doubt, Finding};
use crate::policy::{Action, Exemption, Mode, Policy};
use crate::workload::Cause;

#[derive(Clone)]
pub(super) struct Assessment<'a> {
    pub finding: Finding,
    pub action: Action,
    /// The policy that chose the action or states the bound.
    pub policy: Option<&'a Policy>,
    /// One that lifts it, and the policy that grants that.
    pub exemption: Option<(&'a Policy, &'a Exemption)>,
}

impl<'a> Assessment<'a> {
    /// `None` if it is ignored.
    pub fn new(finding: Finding, judge: Judge<'a>) -> Option<Self> {
        let Judge { rules, circumstances, .. } = judge;
        if finding.doubt == Some(Doubt::NotJudged(Cause::FailedLookup))
            && circumstances.fail_closed
            && circumstances.mode == Mode::Enforce
        {
            return Some(Self { finding, action: Action::Deny, policy: None, exemption: None });
        }
        let (action, policy) = rules.action(&finding);
        let exemption = match action {
            Action::Ignore => return None,
            Action::Advise => None,
            _ => rules.exemption(&finding),
        };
        Some(Self { finding, action, policy, exemption })
    }

    /// Whether the policies want it repaired or refused.
    pub fn blocks(&self) -> bool {
        self.action.blocks() && self.exemption.is_none()
    }
}
