//! A job's record: what must outlive its pods and sparkfit's restarts.
//!
//! Merging the same thing twice changes nothing, so any replica may write a record at any time.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kills::KILL_LIFETIME;
use super::name::{MAX_NAME_BYTES, record_name, without_stamps};
use super::note::{merge_fix, merge_notes};
use super::run::MAX_CHECKS;
use super::standing::sort_by_importance;
use super::turns::take_turns;
use super::{Earlier, Kills, Note, Run, Standing};

pub const MAX_RUNS: usize = 20;
pub const MAX_PRECEDENTS: usize = 100;

/// What sparkfit remembers of one Spark job. Deleting it makes sparkfit forget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The job's name.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub job: String,
    /// `exactly` if a date or an id in the name is part of it, and `byGuess` if the job has none of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named: Option<Named>,
    /// When the job was last seen. While it runs, this may be 6 hours behind.
    pub last_seen: Timestamp,
    /// Its last runs, the newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_RUNS))]
    pub runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Earlier::is_empty")]
    pub earlier: Earlier,
    /// The gravest finding on the last run that was refused or repaired, or would have been. Its fix
    /// clears the others too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Note>,
    /// The last thing that each check said, the newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CHECKS))]
    pub findings: Vec<Note>,
    /// What the executors of applications that may still run were given, or that they were refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_PRECEDENTS))]
    pub precedents: Vec<Standing>,
    /// The job's OOM kills.
    #[serde(default, skip_serializing_if = "Kills::is_empty")]
    pub kills: Kills,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Named {
    Exactly,
    ByGuess,
}

impl Record {
    pub const LIFETIME: SignedDuration = SignedDuration::from_hours(14 * 24);

    pub fn new(job: &str, last_seen: Timestamp) -> Self {
        Self { job: job.into(), last_seen, ..Self::default() }
    }

    /// The records of one job as one to read, under the name that the job last had.
    pub fn joined(mut records: Vec<Self>) -> Self {
        records.sort_by_key(|record| record.last_seen);
        let mut joined = Self::default();
        for record in records {
            joined.merge(&record);
            joined.job = record.job;
            joined.earlier.days.extend(record.earlier.days);
        }
        joined
    }

    /// Why it cannot be what sparkfit stored under this name.
    pub fn fault(&self, name: &str) -> Option<&'static str> {
        let fits = self.runs.len() <= MAX_RUNS
            && self.findings.len() <= MAX_CHECKS
            && self.precedents.len() <= MAX_PRECEDENTS
            && self.job.len() <= MAX_NAME_BYTES;
        if !fits {
            return Some("it is over a record's limits");
        }
        (record_name(&self.job) != name).then_some("its name is not its job's")
    }

    /// The job that it counts for. 0.2.0 kept the dates in names, and so had a record for each run.
    pub fn current_job(&self) -> &str {
        let is_id = self.runs.iter().any(|run| run.application == self.job);
        if self.named.is_some() || is_id { &self.job } else { without_stamps(&self.job) }
    }

    /// Whether its last run was refused, or would have been but for `warn`.
    pub fn holds_refusal(&self) -> bool {
        self.last_judged().is_some_and(Run::holds_refusal)
    }

    /// The entry whose verdict stands for the job. A client's pod is judged just before its run,
    /// whose own verdict is only that on its executors.
    pub fn last_judged(&self) -> Option<&Run> {
        let mut judged = self.runs.iter().filter(|run| run.verdict.is_some());
        let last = judged.next()?;
        let is_graver = |before: &&Run| {
            before.is_prelude()
                && before.holds_refusal()
                && !last.is_prelude()
                && !last.holds_refusal()
        };
        judged.next().filter(is_graver).or(Some(last))
    }

    /// Keeps the newest runs, and adds the others to their days. One that is still open is written
    /// again when it ends.
    pub fn trim_runs(&mut self) {
        // Neither kind may crowd out the other.
        take_turns(&mut self.runs, |run| ((), run.is_open()));
        for run in self.runs.drain(self.runs.len().min(MAX_RUNS)..).rev() {
            if !run.is_open() && !run.is_prelude() {
                self.earlier.add(&run);
            }
        }
        self.sort_runs();
    }

    fn sort_runs(&mut self) {
        self.runs.sort_by_cached_key(|run| {
            Reverse((run.started, run.application.clone(), run.driver.clone()))
        });
    }

    /// Adds what `other` knows, and keeps all but the runs within a record's limits. Its days are
    /// left out, since totals cannot be merged.
    pub fn merge(&mut self, other: &Self) {
        self.last_seen = self.last_seen.max(other.last_seen);
        self.named = self.named.max(other.named);
        self.kills.merge(&other.kills);

        let is_new =
            |run: &&Run| !self.earlier.has(run) || self.runs.iter().any(|it| it.is_same_as(run));
        let runs: Vec<_> = other.runs.iter().filter(is_new).cloned().collect();
        merge_by(&mut self.runs, &runs, Run::is_same_as, Run::merge);
        self.sort_runs();

        merge_notes(&mut self.findings, &other.findings);
        merge_fix(&mut self.fix, other.fix.as_ref());

        merge_by(&mut self.precedents, &other.precedents, Standing::is_about, Standing::merge);
        sort_by_importance(&mut self.precedents);
        self.precedents.truncate(MAX_PRECEDENTS);
    }
}

/// Whether what is known of a job that was last seen then has outlived its use.
pub(super) fn has_expired(last_seen: Timestamp, has_kills: bool, now: Timestamp) -> bool {
    now.duration_since(last_seen) > if has_kills { KILL_LIFETIME } else { Record::LIFETIME }
}

pub(super) fn merge_by<T: Clone>(
    items: &mut Vec<T>,
    others: &[T],
    same: impl Fn(&T, &T) -> bool,
    merge: impl Fn(&mut T, &T),
) {
    for other in others {
        match items.iter_mut().find(|item| same(item, other)) {
            Some(item) => merge(item, other),
            None => items.push(other.clone()),
        }
    }
}
