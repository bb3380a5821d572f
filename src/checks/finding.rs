use std::borrow::Cow;

use super::{Bound, Change, Check, Severity};
use crate::amount::Amount;
use crate::namespace::RuleId;
use crate::workload::{Demand, Edit, Fix, InputPart, Obstacle, Origin, Place, Role, spell};

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: &'static Check,
    pub role: Option<Role>,
    /// Its first sentence has the numbers, where each came from, and the consequence.
    pub message: String,
    /// The origins that the message cites, that of the value at fault first.
    pub origins: Vec<Origin>,
    /// What it asks of the job's numbers. Its fixes are then planned, together with the others'.
    pub demands: Vec<Demand>,
    /// Alternatives, each of which clears it.
    pub fixes: Vec<Fix>,
    /// What to do, where that cannot be written as an edit.
    pub advice: Option<Cow<'static, str>>,
    /// It is a rule of thumb, which is dropped unless a fix for it passes with no other change.
    pub is_optional: bool,
    pub repairs: Repairs,
    /// Its action when no policy says otherwise. It may be milder than its check's.
    pub default: Severity,
    /// For a bound: the rank of the policy that states it.
    pub policy: Option<usize>,
    /// What the fault does to the job.
    pub harm: Harm,
    /// Why it may not come true.
    pub doubt: Option<Doubt>,
    pub topic: Topic,
    /// How far it is from passing, in the topic's own units.
    pub excess: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Slows,
    /// It starts, and may be killed later.
    Endangers,
    /// It cannot run, or a policy does not let it.
    Stops,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// It rests on a missing field, which another webhook may add to the pod.
    MissingField,
    /// It rests on a missing setting, which an operator's own defaults may supply.
    MissingSetting,
    /// A part of the input was not judged.
    NotJudged(Obstacle),
}

/// What a finding is about. Findings of several checks on one topic are degrees of one fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// The one thing that the check of this id looks at.
    Check(&'static str),
    CoresInLimit,
    HeapInLimit,
    /// The nodes that exist now, which an autoscaler may change.
    Nodes,
    /// The request for the resource of this name.
    Request(&'static str),
    Bound(Bound),
    Rule(RuleId),
    Invalid(Place),
    Ignored(Place),
    Unread(InputPart),
}

/// Tells findings apart, whatever their wording and their numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingKey {
    check: &'static str,
    role: Option<Role>,
    policy: Option<usize>,
    topic: Topic,
}

/// What would clear a finding under each strategy.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    pub raise: Option<Change>,
    pub shrink: Option<Change>,
}

impl Check {
    pub(super) fn finding(
        &'static self,
        role: impl Into<Option<Role>>,
        message: String,
    ) -> Finding {
        Finding {
            check: self,
            role: role.into(),
            message,
            origins: Vec::new(),
            demands: Vec::new(),
            fixes: Vec::new(),
            is_optional: false,
            advice: None,
            repairs: Repairs::default(),
            default: self.default,
            policy: None,
            harm: Harm::Stops,
            doubt: None,
            topic: Topic::Check(self.id),
            excess: 0,
        }
    }
}

impl Finding {
    /// Adds one way to fix it, unless there is nothing to edit.
    pub(super) fn fix(mut self, edits: impl IntoIterator<Item = Edit>) -> Self {
        let fix: Fix = edits.into_iter().collect();
        if !fix.is_empty() {
            self.fixes.push(fix);
        }
        self
    }

    pub(super) fn demanding(mut self, demands: impl IntoIterator<Item = Demand>) -> Self {
        self.demands.extend(demands);
        self
    }

    /// Whether edits can clear it.
    pub fn is_fixable(&self) -> bool {
        !self.demands.is_empty() || !self.fixes.is_empty()
    }

    pub(super) fn advise(self, advice: impl Into<Cow<'static, str>>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub(super) fn repair(self, raise: Option<Change>, shrink: Option<Change>) -> Self {
        Self { repairs: Repairs { raise, shrink }, ..self }
    }

    /// Whether a pod's resources alone show it, without its settings or variables.
    pub fn shows_in_resources(&self) -> bool {
        matches!(self.topic, Topic::Request(_)) || self.doubt == Some(Doubt::MissingField)
    }

    pub(super) fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }

    pub(super) fn citing<'a>(mut self, origins: impl IntoIterator<Item = &'a Origin>) -> Self {
        self.origins.extend(origins.into_iter().cloned());
        self
    }

    pub fn key(&self) -> FindingKey {
        FindingKey {
            check: self.check.id,
            role: self.role,
            policy: self.policy,
            topic: self.topic.clone(),
        }
    }

    /// Where the value at fault is written, or would be.
    pub fn place(&self) -> Option<&Place> {
        match &self.topic {
            Topic::Invalid(place)
            | Topic::Ignored(place)
            | Topic::Unread(InputPart::Value(place)) => Some(place),
            _ => self.origins.first().map(Origin::written_at),
        }
    }

    /// The message's first sentence, without the origins that it cites.
    pub fn brief(&self) -> String {
        let without = |text: String, origin| text.replace(&format!(" ({origin})"), "");
        let mut text = self.origins.iter().fold(self.message.clone(), without);
        let mut ends = text.match_indices(". ").map(|(at, _)| at + 1);
        let end = ends.find(|&end| text[end + 1..].starts_with(char::is_uppercase));
        text.truncate(end.unwrap_or(text.len()));
        text
    }

    pub(super) fn over_by(self, excess: impl Amount) -> Self {
        self.ranked(excess.units())
    }

    pub(super) fn ranked(self, excess: u64) -> Self {
        Self { excess, ..self }
    }

    /// Whether none of `earlier` is the same fault to at least this degree.
    pub fn is_new_or_worse<'a>(&self, mut earlier: impl Iterator<Item = &'a Self>) -> bool {
        !earlier.any(|old| self.has_topic_of(old) && old.excess >= self.excess)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.check.id == other.check.id && self.has_topic_of(other)
    }

    fn has_topic_of(&self, other: &Self) -> bool {
        (self.role, self.policy, &self.topic) == (other.role, other.policy, &other.topic)
    }

    /// Each way to fix it, as text to paste or to follow.
    pub fn remedies(&self) -> impl Iterator<Item = String> {
        let spelled = self.fixes.iter().map(|fix| spell(fix));
        spelled.chain(self.advice.iter().map(Cow::to_string))
    }
}
