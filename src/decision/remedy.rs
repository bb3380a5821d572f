//! The one change that makes a job pass, in words.

use std::borrow::Cow;

use crate::jobs::Note;
use crate::text;
use crate::workload::{self, Edit, Fix};

/// The way out of a refusal or a repair.
#[derive(Clone, Debug)]
pub enum Remedy {
    Fix {
        edits: Fix,
        /// What must be done too, and cannot be written as an edit.
        advice: Vec<Cow<'static, str>>,
        /// The same job under higher limits, if that passes too.
        or: Option<Fix>,
        /// What the fix does not show by itself.
        note: Option<String>,
    },
    /// No size passes without making the job likelier to die. The sentence names the rules.
    Conflict(String),
}

impl Remedy {
    pub(super) fn conflict_of(rules: &[String]) -> Self {
        let rules = rules.join(" and ");
        Self::Conflict(format!("no size of this job has {rules}. Ask for a larger allowance."))
    }

    /// The one that a record holds as text, if it holds any.
    pub fn recorded(note: &Note) -> Option<Self> {
        match (text::if_stated(&note.fix), text::if_stated(&note.fix_note)) {
            (Some(fix), note) => {
                Some(Self::Fix { edits: Fix::new(), advice: vec![fix.into()], or: None, note })
            }
            (None, conflict) => conflict.map(Self::Conflict),
        }
    }

    /// What follows `Fix: `.
    pub fn fix(&self) -> Option<String> {
        let Self::Fix { edits, advice, .. } = self else { return None };
        Some(spell(edits, advice))
    }

    /// What follows `Or: `.
    pub fn or(&self) -> Option<String> {
        let Self::Fix { or: Some(edits), advice, .. } = self else { return None };
        Some(spell(edits, advice))
    }

    /// What follows `Note: `.
    pub fn note(&self) -> Option<String> {
        let Self::Fix { note, .. } = self else { return None };
        note.clone()
    }

    /// What follows `No safe fix: `.
    pub fn conflict(&self) -> Option<String> {
        let Self::Conflict(sentence) = self else { return None };
        Some(sentence.clone())
    }

    /// What to paste, with its labels.
    pub fn ways_out(&self) -> impl Iterator<Item = (&'static str, String)> {
        stated([("Fix", self.fix()), ("Or", self.or())])
    }

    /// What to read, with its label.
    pub fn remarks(&self) -> impl Iterator<Item = (&'static str, String)> {
        stated([("Note", self.note()), ("No safe fix", self.conflict())])
    }

    pub fn lines(&self) -> Vec<String> {
        self.ways_out()
            .chain(self.remarks())
            .map(|(label, text)| format!("{label}: {text}"))
            .collect()
    }
}

fn stated(parts: [(&str, Option<String>); 2]) -> impl Iterator<Item = (&str, String)> {
    parts.into_iter().filter_map(|(label, text)| Some((label, text?)))
}

fn spell(edits: &[Edit], advice: &[Cow<str>]) -> String {
    let edits = (!edits.is_empty()).then(|| workload::spell(edits).into());
    edits.into_iter().chain(advice.iter().cloned()).collect::<Vec<_>>().join(", and ")
}
