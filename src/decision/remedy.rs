use std::borrow::Cow;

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
    /// No size passes without making the job likelier to die. These are the rules that conflict.
    Conflict(Vec<String>),
}

impl Remedy {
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

    pub fn conflict(&self) -> Option<String> {
        let Self::Conflict(rules) = self else { return None };
        Some(format!(
            "no size of this job has {}. Ask for a larger allowance.",
            rules.join(" and ")
        ))
    }

    pub fn lines(&self) -> Vec<String> {
        let labelled = [
            ("Fix", self.fix()),
            ("Or", self.or()),
            ("Note", self.note()),
            ("No safe fix", self.conflict()),
        ];
        labelled
            .into_iter()
            .filter_map(|(label, text)| Some(format!("{label}: {}", text?)))
            .collect()
    }
}

fn spell(edits: &[Edit], advice: &[Cow<str>]) -> String {
    let edits = (!edits.is_empty()).then(|| workload::spell(edits).into());
    edits.into_iter().chain(advice.iter().cloned()).collect::<Vec<_>>().join(", and ")
}
