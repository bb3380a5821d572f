//! What a check said of a run, and how to fix it.

use std::cmp::Reverse;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::name::{MAX_NAME_BYTES, cut};
use super::record::merge_by;
use super::run::MAX_CHECKS;
use super::{Outcome, Run};
use crate::manifest::status::Cause;

const MAX_TEXT_BYTES: usize = 1024;

/// What one check said.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub at: Timestamp,
    pub verdict: Outcome,
    /// What would have come of it without `warn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub would: Option<Outcome>,
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub check: String,
    /// The run that it was said of.
    #[serde(default)]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub application: String,
    /// The uid of that run's driver pod.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub driver: String,
    #[schemars(length(max = MAX_TEXT_BYTES))]
    pub message: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_TEXT_BYTES))]
    pub fix: String,
    /// What the fix does not show by itself, or why there is none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_TEXT_BYTES))]
    pub fix_note: String,
}

impl Note {
    pub fn is_about(&self, run: &Run) -> bool {
        self.application == run.application && (self.driver.is_empty() || self.driver == run.driver)
    }

    /// Keeps the later run's. Of one run, the refusal of its settings says more than the repair of
    /// a pod that followed. But a death that needs another fix shows that the first was not enough.
    pub(super) fn merge(&mut self, other: &Self) {
        let one_run = (&self.application, &self.driver) == (&other.application, &other.driver);
        let died_again = [&*self, other].iter().all(|it| it.check == Cause::OomKilled.check())
            && self.fix != other.fix;
        let gravity = |it: &Self| {
            (one_run && !died_again).then(|| Reverse(Outcome::graver(it.would, Some(it.verdict))))
        };
        if (gravity(other), other) > (gravity(self), &*self) {
            self.clone_from(other);
        }
    }

    pub(super) fn shorten(&mut self) {
        for text in [&mut self.message, &mut self.fix_note] {
            text.truncate(cut(text, MAX_TEXT_BYTES).len());
        }
        // Half a fix is worse than none.
        if self.fix.len() > MAX_TEXT_BYTES {
            self.fix.clear();
        }
    }
}

pub(super) fn merge_notes(notes: &mut Vec<Note>, others: &[Note]) {
    merge_by(notes, others, |a, b| a.check == b.check, Note::merge);
    notes.iter_mut().for_each(Note::shorten);
    notes.sort_by(|a, b| b.cmp(a));
    notes.truncate(MAX_CHECKS);
}

pub(super) fn merge_fix(fix: &mut Option<Note>, other: Option<&Note>) {
    if let Some(other) = other {
        let fix = fix.get_or_insert_with(|| other.clone());
        fix.merge(other);
        fix.shorten();
    }
}
