//! What one source says of a job: an application's pods, a stored object, or its record.

use jiff::Timestamp;

use crate::decision::{Outcome, Remedy};
use crate::jobs::Reserved;
use crate::report::{ShownFinding, is_about_a_run};

pub struct Observation {
    pub source: Observed,
    /// The gravest outcome, or `None` for being admitted.
    pub verdict: Option<Outcome>,
    /// The refusal or the repair that it would get if no action were `warn`.
    pub would: Option<Outcome>,
    /// The gravest first.
    pub findings: Vec<ShownFinding>,
    /// The one change that clears all that is refused or repaired.
    pub fix: Option<Remedy>,
    pub reserved: Reserved,
}

pub enum Observed {
    Pods(Pods),
    /// An object from which Spark is started.
    Object {
        kind: String,
        name: String,
        created: Option<Timestamp>,
    },
    /// The last run in the job's record.
    Record {
        application: String,
    },
}

/// The pods of one application.
#[derive(Default)]
pub struct Pods {
    pub id: String,
    /// Its `spark-app-name`.
    pub name: String,
    /// When the first of its pods that still exist was created.
    pub started: Option<Timestamp>,
    /// Those that are pending or running.
    pub pods: u64,
    pub repaired_pods: u64,
    /// What was changed in the first of those.
    pub repair: Option<String>,
    pub rescued_pods: u64,
    pub oom_kills: u64,
    pub heap_failures: u64,
    pub evictions: u64,
    pub driver_failed: bool,
}

impl Observation {
    /// Its verdict is the gravest of its findings.
    pub fn new(source: Observed, mut findings: Vec<ShownFinding>) -> Self {
        // The webhook carries out a rescue as a repair, but there is no fault in the submission.
        for finding in findings.iter_mut().filter(|finding| is_about_a_run(finding.check)) {
            (finding.outcome, finding.would) = (finding.outcome.max(Outcome::Warned), None);
        }
        findings.sort_by_cached_key(|it| {
            (it.without_warn(), it.check, it.role, it.policy.clone(), it.message.clone())
        });
        Self {
            source,
            verdict: Outcome::gravest(findings.iter().map(|finding| finding.outcome)),
            would: findings.iter().filter_map(|finding| finding.would).min(),
            findings,
            fix: None,
            reserved: Reserved::default(),
        }
    }

    /// Its verdict once nothing is in `warn`.
    pub fn without_warn(&self) -> Option<Outcome> {
        Outcome::graver(self.verdict, self.would)
    }

    pub fn application(&self) -> Option<&Pods> {
        if let Observed::Pods(application) = &self.source { Some(application) } else { None }
    }
}
