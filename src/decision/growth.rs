//! What a rescue gives a pod, and what held it back.

use std::fmt;

use crate::amount::{Memory, Ratio};
use crate::checks::Change;

#[derive(Clone, Debug)]
pub struct Growth {
    /// The declared memory limit.
    pub from: Memory,
    /// No more than `from` if a cap allows nothing.
    pub to: Memory,
    /// What kept it from a full step.
    pub cap: Option<Cap>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cap {
    MaxGrowth(Ratio),
    /// A bound of the policy of this name.
    Policy(String),
    /// The text of the rule.
    LimitRange(String),
    /// It must hold this many pods.
    Quota(u32),
    PodLimit,
    Node(Memory),
    Unschedulable(Memory),
    /// The heap would grow with the limit.
    Fixed,
}

impl Cap {
    pub fn name(&self) -> &'static str {
        match self {
            Self::MaxGrowth(_) => "max-growth",
            Self::Policy(_) => "policy",
            Self::LimitRange(_) => "limit-range",
            Self::Quota(_) => "quota",
            Self::PodLimit => "pod-limit",
            Self::Node(_) => "node",
            Self::Unschedulable(_) => "unschedulable",
            Self::Fixed => "fixed",
        }
    }
}

/// Completes "... because ".
impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MaxGrowth(ratio) => {
                write!(f, "rescue.maxGrowth allows {ratio} times the declared limit")
            }
            Self::Policy(name) => write!(f, "of the maxMemory of policy {name}"),
            Self::LimitRange(rule) => f.write_str(rule),
            Self::Quota(1) => f.write_str("the namespace's memory quota must hold the whole job"),
            Self::Quota(pods) => {
                write!(f, "the namespace's memory quota must hold all {pods} executors")
            }
            Self::PodLimit => f.write_str("of the pod's own memory limit"),
            Self::Node(most) => write!(f, "the largest node offers {most}"),
            Self::Unschedulable(limit) => write!(f, "no node took a pod of {limit} for 5 minutes"),
            Self::Fixed => f.write_str("its heap is computed from its limit"),
        }
    }
}
