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
    /// The most that a pod may request of the largest node that would take it.
    Node(Memory),
    /// No node was found for this request.
    Unschedulable(Memory),
    /// A scheduler has reserved its request, or an operator sets its limit.
    OtherController,
    Rejected,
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
            Self::OtherController => "other-controller",
            Self::Rejected => "rejected",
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
            Self::Quota(1) => {
                f.write_str("growth takes at most half of the memory quota that running jobs leave")
            }
            Self::Quota(pods) => write!(
                f,
                "growth takes at most half of the memory quota that running jobs leave, and {pods} executors share that"
            ),
            Self::PodLimit => f.write_str("of the pod's own memory limit"),
            Self::Node(most) => write!(f, "the largest node that takes it has room for {most}"),
            Self::Unschedulable(request) => {
                write!(f, "no node had room for a request of {request}")
            }
            Self::OtherController => {
                f.write_str("its scheduler or its operator counts on its declared request")
            }
            Self::Rejected => f.write_str("the cluster rejected the last driver that was grown"),
            Self::Fixed => f.write_str("its heap is computed from its limit"),
        }
    }
}
