//! What `check` found, ready for any emitter.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::Status;
use crate::checks::{EVICTED, QUOTA_FULL, STUCK_PENDING};
use crate::decision::{Decision, Outcome, Remedy, Ruling};
use crate::manifest::status::Cause;
use crate::policy::Lint;
use crate::spark::Version;
use crate::text;
use crate::workload::{Place, Role, Workload};

/// The checks that tell how a run lost pods, and those that tell what its pods wait for.
pub const LOSSES: [&str; 3] = [Cause::OomKilled.check(), Cause::HeapExhausted.check(), EVICTED.id];
pub const WAITS: [&str; 2] = [STUCK_PENDING.id, QUOTA_FULL.id];

/// Whether a check tells what became of a run's pods, and so never judges a submission.
pub fn is_about_a_run(check: &str) -> bool {
    LOSSES.contains(&check) || WAITS.contains(&check)
}

#[derive(Default)]
pub struct Report {
    pub results: Vec<Judged>,
    pub not_judged: Vec<NotJudged>,
    pub lints: Vec<(Lint, Location)>,
    /// Input that could not be read. Each sentence names its file.
    pub errors: Vec<(String, Location)>,
    pub notes: Vec<String>,
    /// The text format also shows the results that need no attention.
    pub verbose: bool,
}

/// The mildest verdict that makes `check` exit 1.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    /// Something would be refused or repaired
    #[default]
    Repair,
    /// That, or a job or a policy gets a warning
    Warn,
}

/// One thing that was judged.
pub struct Judged {
    /// A file, or a command's program.
    pub source: String,
    /// The kind and name of the object, or the program and line of a script's command.
    pub object: Option<String>,
    pub version: Option<Version>,
    /// What had to be assumed.
    pub notes: Vec<String>,
    /// Absent where it will not be shown.
    pub workload: Option<Box<Workload>>,
    /// The gravest first.
    pub findings: Vec<ShownFinding>,
    pub remedy: Option<Remedy>,
    pub help: Vec<String>,
}

/// Something that mentions Spark, and that got no verdict.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NotJudged {
    pub source: String,
    pub object: Option<String>,
    pub sizes_spark: bool,
    /// Why, and how to check it.
    pub reason: String,
    #[serde(skip)]
    pub location: Location,
}

#[derive(Clone, Serialize)]
pub struct ShownFinding {
    pub outcome: Outcome,
    /// The outcome that it would have if the action were not `warn`.
    pub would: Option<Outcome>,
    pub check: &'static str,
    pub role: Option<Role>,
    pub policy: Option<String>,
    pub message: String,
    pub note: Option<String>,
    pub fixes: Vec<String>,
    #[serde(skip)]
    pub location: Location,
}

/// Where something is written, as far as that is known.
#[derive(Clone, Default)]
pub struct Location {
    /// Its path as it was given. A command and standard input have none.
    pub file: Option<Arc<str>>,
    pub line: Option<usize>,
}

/// A file, and the thing in it if that has a name.
pub fn title(source: &str, object: Option<&str>) -> String {
    object.map_or_else(|| source.into(), |object| format!("{source}, {object}"))
}

impl Report {
    /// An error that belongs to no one file.
    pub fn add_error(&mut self, error: &anyhow::Error) {
        let message = text::without_credentials(&format!("{error:#}")).into_owned();
        self.errors.push((message, Location::default()));
    }

    pub fn status(&self, fail_on: FailOn) -> Status {
        let is_strict = fail_on == FailOn::Warn;
        let mut verdicts = self.results.iter().filter_map(Judged::gravest);
        if !self.errors.is_empty() {
            Status::Unreadable
        } else if verdicts.any(|it| is_strict || it.intervenes())
            || (is_strict && !self.lints.is_empty())
        {
            Status::Findings
        } else {
            Status::Clean
        }
    }
}

impl Judged {
    /// `locate` tells where a place is written.
    pub fn new(
        source: String,
        decision: Decision,
        locate: impl Fn(Option<&Place>) -> Location,
    ) -> Self {
        let finding =
            |it: &Ruling| ShownFinding { location: locate(it.finding.place()), ..it.into() };
        let mut findings: Vec<ShownFinding> = decision.rulings.iter().map(finding).collect();
        findings.sort_by_key(|finding| finding.outcome);
        Self {
            source,
            object: None,
            version: decision.version,
            notes: Vec::new(),
            workload: Some(Box::new(decision.workload)),
            findings,
            remedy: decision.remedy,
            help: decision.help,
        }
    }

    pub fn gravest(&self) -> Option<Outcome> {
        Outcome::gravest(self.findings.iter().map(|finding| finding.outcome))
    }

    pub fn verdict(&self) -> &'static str {
        Outcome::verdict(self.gravest())
    }
}

impl NotJudged {
    pub fn title(&self) -> String {
        title(&self.source, self.object.as_deref())
    }
}

impl fmt::Display for NotJudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: not judged: {}", self.title(), self.reason)
    }
}

impl ShownFinding {
    pub fn all_of(decision: &Decision) -> impl Iterator<Item = Self> {
        decision.rulings.iter().map(Self::from)
    }

    /// The outcome that it has once no action is `warn`.
    pub fn without_warn(&self) -> Outcome {
        self.would.unwrap_or(self.outcome)
    }

    pub fn is_at_fault(&self) -> bool {
        self.without_warn().intervenes()
    }
}

impl From<&Ruling> for ShownFinding {
    fn from(ruling: &Ruling) -> Self {
        let finding = &ruling.finding;
        Self {
            outcome: ruling.outcome,
            would: ruling.would,
            check: finding.check.id,
            role: finding.role,
            policy: ruling.policy.clone(),
            message: finding.message.clone(),
            note: ruling.note.iter().chain(&ruling.fix_note).cloned().reduce(|a, b| a + " " + &b),
            fixes: finding.remedies().collect(),
            location: Location::default(),
        }
    }
}
