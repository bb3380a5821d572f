//! What `check` and `audit` found, ready for any emitter.

use serde::Serialize;

use super::Status;
use crate::checks::Key;
use crate::decision::{Decision, Outcome, Ruling};
use crate::spark::Version;
use crate::workload::{Place, Role, Workload};

pub struct Report {
    pub scope: Scope,
    pub entries: Vec<Entry>,
    /// Input that could not be read.
    pub errors: Vec<String>,
    pub notes: Vec<String>,
}

/// What was looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Inputs,
    Cluster,
}

/// One thing that was judged.
pub struct Entry {
    pub title: Title,
    pub version: Option<Version>,
    /// What had to be assumed.
    pub notes: Vec<String>,
    /// Absent where the entry sums up many pods.
    pub workload: Option<Workload>,
    /// The gravest first.
    pub findings: Vec<Finding>,
}

pub enum Title {
    /// A file or a command, and the kind and name of the object in it.
    Input {
        source: String,
        object: Option<String>,
    },
    Application {
        namespace: String,
        id: String,
        name: String,
        pods: u64,
    },
}

#[derive(Clone, Serialize)]
pub struct Finding {
    pub outcome: Outcome,
    pub check: &'static str,
    pub role: Option<Role>,
    pub policy: Option<String>,
    pub message: String,
    pub note: Option<String>,
    pub fixes: Vec<String>,
    /// With `excess`, it tells whether two findings say the same.
    #[serde(skip)]
    pub key: Key,
    #[serde(skip)]
    pub excess: u64,
    #[serde(skip)]
    pub location: Location,
}

/// Where the value at fault is written, as far as that is known.
#[derive(Clone, Default)]
pub struct Location {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub field: Option<Place>,
}

impl Report {
    pub fn status(&self) -> Status {
        if !self.errors.is_empty() {
            Status::Unreadable
        } else if self.entries.iter().any(|entry| entry.gravest().is_some_and(Outcome::intervenes))
        {
            Status::Findings
        } else {
            Status::Clean
        }
    }
}

impl Entry {
    /// `within` is the file and the line at which the subject starts.
    pub fn new(title: Title, decision: Decision, within: &Location, notes: Vec<String>) -> Self {
        let mut findings: Vec<Finding> =
            decision.rulings.iter().map(|ruling| Finding::new(ruling, within)).collect();
        findings.sort_by_key(|finding| finding.outcome);
        Self {
            title,
            version: decision.version,
            notes,
            workload: Some(decision.workload),
            findings,
        }
    }

    pub fn gravest(&self) -> Option<Outcome> {
        Outcome::gravest(self.findings.iter().map(|finding| finding.outcome))
    }

    pub fn verdict(&self) -> &'static str {
        Outcome::verdict(self.gravest())
    }
}

impl Finding {
    pub fn new(ruling: &Ruling, within: &Location) -> Self {
        let finding = &ruling.finding;
        Self {
            outcome: ruling.outcome,
            check: finding.check.id,
            role: finding.role,
            policy: ruling.policy.clone(),
            message: finding.message.clone(),
            note: ruling.note.clone(),
            fixes: finding.remedies().collect(),
            key: finding.key(),
            excess: finding.excess,
            location: Location { field: finding.place().cloned(), ..within.clone() },
        }
    }
}
