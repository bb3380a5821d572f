//! What `why` answers. All of its text is printable already.

mod terminal;

use std::io;

use jiff::Timestamp;
use serde::Serialize;

use super::json::SCHEMA_VERSION;
use crate::jobs::Usage;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub taken: Timestamp,
    pub namespace: String,
    #[serde(flatten)]
    pub body: Body,
    /// What could not be read.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Body {
    /// The job that was asked about.
    Job(Box<Story>),
    /// Those in trouble, the latest first, and how many jobs there are in all.
    Troubles { jobs: Vec<Story>, total_jobs: u64 },
}

/// What happened in one run of a job.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    pub job: String,
    pub application: String,
    /// When it ended, or else when it started.
    pub at: Timestamp,
    pub state: RunState,
    /// What follows the job's name, as in `failed after 2 OOM kills`.
    pub summary: String,
    pub cause: Option<Explanation>,
    /// The run's other findings.
    pub also: Vec<Explanation>,
    pub advice: Option<Explanation>,
    /// The job's last runs, the newest first.
    pub runs: Vec<PastRun>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunState {
    Refused,
    Failed,
    /// It waits for a node or a quota.
    Stuck,
    /// It lost pods, and has not been seen to fail.
    Hurt,
    Rescued,
    /// Only `warn` let it in.
    WouldBeRefused,
    /// It has a warning or a repair, and no harm was seen.
    Warned,
    Healthy,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// `None` where no check explains it.
    pub check: Option<String>,
    pub message: String,
    pub fix: Option<String>,
    pub fix_note: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PastRun {
    pub application: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub outcome: &'static str,
    pub rescued: bool,
    pub oom_kills: u32,
    pub heap_failures: u32,
    pub evictions: u32,
    pub core_hours: Option<f64>,
    pub gib_hours: Option<f64>,
    pub usage: Option<Box<Usage>>,
}

impl RunState {
    pub fn is_trouble(self) -> bool {
        !matches!(self, Self::Warned | Self::Healthy)
    }
}

impl PastRun {
    /// `2 OOM kills and 1 eviction`, if it lost any pods.
    pub fn losses(&self) -> Option<String> {
        let counts = [
            (self.oom_kills, "OOM kill"),
            (self.heap_failures, "full heap"),
            (self.evictions, "eviction"),
        ];
        let some = counts.into_iter().filter(|&(count, _)| count > 0);
        some.map(|(count, noun)| crate::text::counted(count.into(), noun))
            .reduce(|first, second| format!("{first} and {second}"))
    }
}

impl Answer {
    pub fn print(&self, format: Format) -> io::Result<()> {
        super::print(|out| match format {
            Format::Text => terminal::write(out, self),
            Format::Json => {
                let mut document = serde_json::to_value(self)?;
                document["schemaVersion"] = SCHEMA_VERSION.into();
                writeln!(out, "{document:#}")
            }
        })
    }
}
