//! What `audit` found in a cluster: one model, and one emitter for each format.

mod figures;
mod html;
mod job;
mod json;
mod observation;
mod terminal;
mod totals;

use std::io;

use jiff::Timestamp;

pub use self::job::{History, Job};
pub use self::observation::{Observation, Observed, Pods};
use super::{Status, print};
use crate::decision::Outcome;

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
    /// The start of the period for which the records were read.
    pub since: Option<Timestamp>,
    /// The namespaces' label by which jobs are totalled.
    pub by: Option<String>,
    /// By namespace and name.
    pub jobs: Vec<Job>,
    /// What was not read or judged, and may hide a refusal.
    pub errors: Vec<String>,
    pub notes: Vec<String>,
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
        } else if self.jobs.iter().filter_map(Job::without_warn).any(Outcome::intervenes) {
            Status::Findings
        } else {
            Status::Clean
        }
    }

    fn grouping(&self) -> &str {
        self.by.as_deref().unwrap_or("namespace")
    }
}
