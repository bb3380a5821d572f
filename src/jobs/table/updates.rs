//! When an application's record is written, and with what.

use std::mem;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};

use super::application::{Application, DriverState};
use super::{Key, Table, Worth};
use crate::jobs::standing::has_lapsed;
use crate::jobs::{Kills, Outcome, Record, Standing};

/// A submission's pod, gate and first executors come within moments, and share one write. Waits
/// count from the start of the second in which they begin.
const GATHERING_MILLIS: i64 = 1500;
/// Each replica waits up to this much longer, so that one seldom writes while another does.
const JITTER_MILLIS: u64 = 1000;
/// How long an application must have stopped growing. It doubles with each write for growth.
const SETTLING_SECONDS: i64 = 3;
const MAX_DOUBLINGS: u32 = 8;
const AT_ONCE: Timestamp = Timestamp::MIN;
/// Of one job, while the API server takes no writes.
const MAX_WAITING_RUNS: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Due {
    at: Timestamp,
    only_growth: bool,
}

/// What to add to one job's record.
#[derive(Clone, Debug)]
pub struct RecordUpdate {
    pub namespace: CompactString,
    pub record: Record,
    pub worth: Worth,
    /// The uids of the driver pods whose precedents have ended.
    ended: Vec<CompactString>,
}

impl RecordUpdate {
    pub fn merge(&mut self, other: Self) {
        self.record.merge(&other.record);
        self.record.runs.truncate(MAX_WAITING_RUNS);
        self.worth = self.worth.max(other.worth);
        self.ended.extend(other.ended);
    }

    /// The record as it should be stored.
    pub fn applied_to(&self, stored: Option<&Record>, now: Timestamp) -> Record {
        let mut record = Record::new(&self.record.job, Timestamp::MIN);
        for known in stored.into_iter().chain([&self.record]) {
            let mut known = known.clone();
            known.precedents.retain(|standing| {
                !self.ended.iter().any(|driver| *driver == standing.driver)
                    && !has_lapsed(standing.last_seen, now)
            });
            record.merge(&known);
            if !known.earlier.is_empty() {
                record.earlier = known.earlier;
            }
        }
        record.trim_runs();
        record
    }
}

impl Table {
    /// The updates that are due by then. They count as written from now on.
    ///
    /// Thousands of running applications may be due at once, and the table loses nothing of them.
    /// So beside the urgent ones, only `most_running` are taken at a time.
    pub fn take_updates(&mut self, by: Timestamp, most_running: usize) -> Vec<RecordUpdate> {
        self.hurry_killed_jobs();
        let mut places = 0..most_running;
        let taken = self.unsaved.extract_if(|key, due| {
            let is_running = || self.applications.get(key).is_some_and(|it| it.is_running());
            due.at <= by && (due.at == AT_ONCE || !is_running() || places.next().is_some())
        });
        let mut updates = Vec::new();
        for (key, due) in taken.collect::<Vec<_>>() {
            if let Some(application) = self.applications.get_mut(&key)
                && application.is_worth_a_record()
            {
                application.growth_writes += u32::from(due.only_growth);
                updates.push(application.update());
            }
        }
        for killed in self.killed.values_mut().filter(|killed| killed.unsaved) {
            killed.unsaved = false;
            updates.push(RecordUpdate {
                namespace: killed.namespace.clone(),
                record: Record {
                    kills: Kills::clone(&killed.kills),
                    ..Record::new(&killed.job, killed.last_seen)
                },
                worth: Worth::Running,
                ended: Vec::new(),
            });
        }
        updates
    }

    /// A kill is written at once, and its job's precedents must not come later. Without them, a new
    /// replica would take the resized survivors for the size that the job had declared.
    fn hurry_killed_jobs(&mut self) {
        let has_new_kill = |key: &Key| {
            let Application { namespace, job, .. } = &**self.applications.get(key)?;
            self.killed.get(&self.key((&**namespace, job.as_str())))?.unsaved.then_some(*key)
        };
        for key in self.unsaved.keys().filter_map(has_new_kill).collect::<Vec<_>>() {
            self.unsaved.entry(key).and_modify(|due| due.at = AT_ONCE);
        }
    }

    pub(super) fn changed(&mut self, key: Key, now: Timestamp) {
        let Some(application) = self.applications.get_mut(&key) else {
            return;
        };
        application.last_seen = application.last_seen.max(now);
        let application = &self.applications[&key];
        let job = self.key((&*application.namespace, application.job.as_str()));
        self.killed.entry(job).and_modify(|killed| killed.last_seen = killed.last_seen.max(now));

        let wait = GATHERING_MILLIS + (key.0 % JITTER_MILLIS).cast_signed();
        let at = now + SignedDuration::from_millis(wait);
        let due = self.unsaved.entry(key).or_insert(Due { at, only_growth: false });
        *due = Due { at: due.at.min(at), only_growth: false };
    }

    /// Thousands of executors may follow, so this waits until they stop coming.
    pub(super) fn grew(&mut self, key: Key, now: Timestamp) {
        if self.unsaved.get(&key).is_none_or(|due| due.only_growth) {
            let doublings = self.applications.get(&key).map_or(0, |it| it.growth_writes);
            let wait = SignedDuration::from_secs(SETTLING_SECONDS << doublings.min(MAX_DOUBLINGS));
            self.unsaved.insert(key, Due { at: now + wait, only_growth: true });
        }
    }
}

impl Application {
    /// Spark 3.2's driver pod has no name, and its gate gives one a moment later. A record under
    /// its id would be litter.
    fn is_worth_a_record(&self) -> bool {
        !self.job.is_unnamed()
            || !self.standings.is_empty()
            || self.run.reserved.executors > 0
            || self.run.verdict.is_some_and(Outcome::is_reported)
    }

    fn update(&mut self) -> RecordUpdate {
        let ends_with_driver = self.driver_state != DriverState::Unwatched;
        let last_seen = self.last_seen;
        let precedents = self.standings.iter().cloned().map(|mut standing: Standing| {
            (standing.ends_with_driver, standing.last_seen) = (ends_with_driver, last_seen);
            standing
        });
        let ended =
            (self.driver_state == DriverState::Ended).then(|| self.run.driver.as_str().into());
        RecordUpdate {
            namespace: self.namespace.clone(),
            record: Record {
                runs: vec![self.run.clone()],
                named: self.job.named(),
                fix: self.fix.take().map(|fix| *fix),
                findings: mem::take(&mut self.notes),
                precedents: precedents.collect(),
                ..Record::new(self.job.as_str(), last_seen)
            },
            worth: self.worth(),
            ended: ended.into_iter().collect(),
        }
    }
}
