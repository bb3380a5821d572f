//! How long a run went on, how it ended, and what its pods requested meanwhile.
//!
//! Every replica keeps its own bill. The run's changes only at a checkpoint and at its end, so that
//! in between the replicas have the same to write. A new replica carries on from the last checkpoint.

use std::collections::HashMap;
use std::mem;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};

use super::Table;
use super::application::{Application, DriverState};
use super::row::PodRow;
use crate::jobs::{End, Hours, Run};

/// If all replicas are lost, so are the hours of the pods that ended since the last checkpoint.
pub const CHECKPOINT_PERIOD: SignedDuration = SignedDuration::from_mins(20);

#[derive(Default)]
pub(super) struct Meter {
    /// Billed since the run's bill last changed.
    unsettled: Hours,
    /// A record has all that was requested until then.
    adopted_until: Option<Timestamp>,
    /// A driver's pod may start several applications, and only the first is billed for it.
    pub pays_for_driver: bool,
    driver_unbilled_since: Option<Timestamp>,
}

impl Meter {
    /// Bills the pod, and moves its cursor.
    pub fn bill(&mut self, row: &mut PodRow, until: Timestamp) {
        let until = row.ended.map_or(until, |ended| ended.min(until));
        let Some(since) = row.unbilled_since else { return };
        let from = self.adopted_until.map_or(since, |adopted| adopted.max(since));
        self.unsettled = self.unsettled.plus(row.requested_for(until.duration_since(from)));
        row.unbilled_since = Some(until.max(since));
    }

    pub fn bill_driver(&mut self, mut row: PodRow, until: Timestamp) {
        if self.pays_for_driver {
            row.unbilled_since = self.driver_unbilled_since.or(row.unbilled_since);
            self.bill(&mut row, until);
            self.driver_unbilled_since = row.unbilled_since;
        }
    }
}

impl PodRow {
    pub fn requested_for(&self, time: SignedDuration) -> Hours {
        Hours::of(self.cpu, self.held.requests, time)
    }
}

impl Application {
    /// It has a pod, so it is more than a review.
    pub(super) fn begin(&mut self, created: Timestamp) {
        self.run.started = self.run.started.min(created);
        if self.run.followed.is_none() {
            (self.run.followed, self.run.ended) = (Some(self.run.started), None);
        }
    }

    /// Brings its run up to that time.
    pub(super) fn settle(&mut self, until: Timestamp) {
        for row in self.executors.values_mut() {
            self.meter.bill(row, until);
        }
        if let DriverState::Running(row) = self.driver_state {
            self.meter.bill_driver(row, until);
        }
        self.run.requested = self.run.requested.plus(mem::take(&mut self.meter.unsettled));
        self.run.followed = self.run.followed.map(|followed| followed.max(until));
        if let Some(measured) = &self.measured {
            self.run.usage = Some(measured.usage().into());
        }
    }

    /// Says whether that is news.
    pub(super) fn end(&mut self, at: Timestamp, end: End) -> bool {
        let is_news = self.run.followed.is_some()
            && self.run.end.is_none_or(|known| known == End::Unknown && end != known);
        if is_news {
            self.settle(at);
            (self.run.ended, self.run.end) = (Some(at), Some(end));
        }
        is_news
    }

    /// After an executor has come or gone at that time. Says whether its record is now behind.
    pub(super) fn follow_executors(&mut self, at: Timestamp) -> bool {
        let has_no_driver = self.driver_state == DriverState::Unwatched;
        if self.has_executors() {
            let resumes = has_no_driver && self.run.end == Some(End::Unknown);
            if resumes {
                // The later word counts, so this one must be later than the end.
                self.run.followed =
                    self.run.followed.map(|it| at.max(it + SignedDuration::from_secs(1)));
                (self.run.ended, self.run.end) = (None, None);
            }
            return resumes;
        }
        if has_no_driver && self.end(at, End::Unknown) {
            return true;
        }
        // Its last executors go after its end.
        let is_over = self.run.end.is_some() && !self.executors.values().any(|row| row.is_charged);
        if is_over {
            self.settle(at);
        }
        is_over
    }

    /// Takes in what another replica, or an earlier one, has written of its run.
    pub(super) fn adopt(&mut self, theirs: &Run) {
        if let Some(until) = theirs.followed.filter(|&it| Some(it) > self.run.followed) {
            self.settle(until);
            self.meter.adopted_until = Some(until);
        }
        if let Some(usage) = &theirs.usage {
            self.measured = self.measured.take().and_then(|measured| measured.after(usage));
        }
        // Its own pods say more than another replica's guess, and a refusal is no end once it has any.
        let own = (self.run.ended, self.run.end);
        self.run.merge(theirs);
        if self.is_running() && self.run.end.is_none_or(|end| end == End::Unknown) {
            (self.run.ended, self.run.end) = own;
        }
    }
}

impl Table {
    /// Brings up to date the running applications whose records are at least this far behind.
    pub fn checkpoint(&mut self, behind: SignedDuration, now: Timestamp) {
        let is_due = |it: &Application| {
            it.is_running() && it.run.followed.is_some_and(|at| now.duration_since(at) >= behind)
        };
        let due: Vec<_> =
            self.applications.iter().filter(|it| is_due(it.1)).map(|it| *it.0).collect();
        for key in due {
            self.applications.entry(key).and_modify(|application| application.settle(now));
            self.changed(key, now);
        }
    }

    /// What the scheduled pods of each namespace request in this time.
    pub fn requested_for(&self, time: SignedDuration) -> HashMap<CompactString, Hours> {
        let mut namespaces: HashMap<CompactString, Hours> = HashMap::new();
        for application in self.applications.values() {
            let is_its_own =
                |row: &&PodRow| row.profile.is_some() || application.meter.pays_for_driver;
            let holding = application
                .pods()
                .filter(is_its_own)
                .filter(|it| it.unbilled_since.is_some() && it.is_charged);
            if let Some(hours) = holding.map(|row| row.requested_for(time)).reduce(Hours::plus) {
                let sum = namespaces.entry(application.namespace.clone()).or_default();
                *sum = sum.plus(hours);
            }
        }
        namespaces
    }
}
