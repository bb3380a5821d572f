//! What `audit` found in a cluster: one model, and one emitter for each format.

mod html;
mod json;
mod terminal;
mod totals;

use std::io;

use jiff::Timestamp;

use super::{Finding, Status, print};
use crate::amount::{Amount, Cpu, Memory};
use crate::decision::Outcome;
use crate::manifest::status::Cause;
use crate::text::{self, counted};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    /// One page with charts, which needs no other file
    Html,
}

pub struct Audit {
    pub taken: Timestamp,
    /// The one namespace that was read.
    pub namespace: Option<String>,
    /// How far back the records were read.
    pub since: Option<Timestamp>,
    /// The namespaces' label by which jobs are totalled.
    pub by: Option<String>,
    /// By namespace and job.
    pub entries: Vec<Entry>,
    /// What was not read or judged, and may hide a refusal.
    pub errors: Vec<String>,
    pub notes: Vec<String>,
}

/// One sight of a job. A job that is stored and running has several.
pub struct Entry {
    pub namespace: String,
    pub job: String,
    /// The row of the totals in which it counts.
    pub group: String,
    pub source: Source,
    /// The gravest outcome, or `None` for being admitted.
    pub verdict: Option<Outcome>,
    /// The refusal or the repair that `warn` is holding back.
    pub would: Option<Outcome>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// One change that clears them together.
    pub fix: Option<String>,
    pub reserved: Reserved,
    pub history: Option<History>,
}

pub enum Source {
    Pods(Application),
    /// An object from which Spark is started.
    Object {
        kind: String,
        name: String,
    },
    /// The last run in the job's record.
    Record {
        application: String,
    },
}

#[derive(Default)]
pub struct Application {
    pub id: String,
    /// Its `spark-app-name`.
    pub name: String,
    /// Those that are pending or running.
    pub pods: u64,
    pub repaired_pods: u64,
    /// What was changed in the first of those.
    pub repair: Option<String>,
    pub rescued_pods: u64,
    pub oom_kills: u64,
}

/// What a job's record says of the period.
pub struct History {
    pub runs: u64,
    /// Those that were refused, or would have been.
    pub refused_runs: u64,
    pub last_run: Timestamp,
    pub user: String,
    pub oom_kills: u64,
    /// By its largest run.
    pub reserved: Reserved,
}

/// What pods request of the cluster.
#[derive(Clone, Copy, Default)]
pub struct Reserved {
    pub cpu: Cpu,
    pub memory: Memory,
}

impl Audit {
    pub fn print(&self, format: Format) -> io::Result<()> {
        print(|out| match format {
            Format::Text => terminal::write(out, self),
            Format::Json => json::write(out, self),
            Format::Html => html::write(out, self),
        })
    }

    pub fn status(&self) -> Status {
        if !self.errors.is_empty() {
            Status::Unreadable
        } else if self.entries.iter().filter_map(Entry::prospect).any(Outcome::intervenes) {
            Status::Findings
        } else {
            Status::Clean
        }
    }

    fn grouping(&self) -> &str {
        self.by.as_deref().unwrap_or("namespace")
    }
}

impl Entry {
    /// Its verdict once nothing is in `warn`.
    fn prospect(&self) -> Option<Outcome> {
        self.verdict.into_iter().chain(self.would).min()
    }

    fn prospect_name(&self) -> &'static str {
        Outcome::verdict(self.prospect())
    }

    fn killed_pods(&self) -> u64 {
        if let Source::Pods(application) = &self.source { application.oom_kills } else { 0 }
    }

    fn recorded_kills(&self) -> u64 {
        self.history.as_ref().map_or(0, |history| history.oom_kills)
    }

    fn title(&self) -> String {
        format!("{}/{}", text::name(&self.namespace), text::name(&self.job))
    }

    /// What was seen of the job, in short and printable phrases.
    fn facts(&self) -> Vec<String> {
        let mut facts = Vec::new();
        let count = |count, noun, rest| (count > 0).then(|| counted(count, noun) + rest);
        match &self.source {
            Source::Pods(it) => {
                facts.push(format!("application {}", text::name(&it.id)));
                facts.extend(count(it.pods, "pod", ""));
                facts.extend(count(it.repaired_pods, "pod", " changed at admission"));
                facts.extend(count(it.rescued_pods, "pod", " rescued"));
            }
            Source::Object { kind, name } => facts.push(format!("{kind} {}", text::name(name))),
            Source::Record { .. } => {}
        }
        if let Some(history) = &self.history {
            let by = if history.user.is_empty() { "" } else { " by " };
            let (runs, last) = (counted(history.runs, "run"), minute(history.last_run));
            facts.push(format!("{runs}, the last at {last}{by}{}", text::name(&history.user)));
            if history.runs > 1 && history.refused_runs > 0 {
                facts.push(format!("{} of them refused, or saved by warn", history.refused_runs));
            }
        }
        facts.extend(count(self.killed_pods().max(self.recorded_kills()), "OOM kill", ""));
        if self.prospect() != self.verdict {
            facts.push("let through by warn".into());
        }
        facts
    }

    /// Advice is left out, since most jobs get some.
    fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.outcome != Outcome::Advised)
    }

    /// The entry's one fix is for a refusal, and knows nothing of how its pods have died.
    fn needs_own_fix(&self, finding: &Finding) -> bool {
        self.fix.is_none() || is_about_a_death(finding.check)
    }

    /// A sentence on the repairs that its pods carry, unless a finding tells of them.
    fn repairs(&self) -> Option<String> {
        let Source::Pods(application) = &self.source else { return None };
        if self.findings.iter().any(|finding| finding.outcome.intervenes()) {
            return None;
        }
        let repair = text::printable(application.repair.as_ref()?);
        Some(format!("Repaired: {repair}."))
    }
}

impl Reserved {
    pub fn plus(self, other: Self) -> Self {
        Self { cpu: self.cpu.plus(other.cpu), memory: self.memory.plus(other.memory) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { cpu: self.cpu.max(other.cpu), memory: self.memory.max(other.memory) }
    }
}

pub fn is_about_a_death(check: &str) -> bool {
    [Cause::OomKilled, Cause::HeapExhausted].iter().any(|cause| cause.check() == check)
}

fn minute(time: Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}
