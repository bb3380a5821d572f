//! Drivers' pods, and what each tells the applications that it owns.

use std::mem;

use jiff::Timestamp;

use super::application::{Application, DriverState};
use super::retention::AFTER_END;
use super::row::PodRow;
use super::{Identity, Key, PodId, Sighting, Table};
use crate::jobs::{End, JobName};
use crate::manifest::PodManifest;
use crate::spark::spark_container;

/// A pod that owns executors. In client mode it may start one application after another.
#[derive(Default)]
pub(super) struct Driver {
    pub state: DriverState,
    pub applications: Vec<Key>,
    pub job: Option<JobName>,
    /// For as long as the pod is stored.
    pub row: Option<PodRow>,
    /// When and how its Spark ended. With a sidecar, its pod goes on.
    end: Option<(Timestamp, End)>,
}

impl Driver {
    pub fn adopt(&mut self, key: Key, application: &mut Application, now: Timestamp) {
        application.meter.pays_for_driver = self.applications.is_empty();
        self.applications.push(key);
        self.inform(application, now);
    }

    /// Says whether that changes the application's record.
    fn inform(&self, application: &mut Application, now: Timestamp) -> bool {
        let moved = self.job.as_ref().is_some_and(|job| application.rename(job));
        let before = mem::replace(&mut application.driver_state, self.state);
        if let Some(row) = self.row {
            // Until now it had its old size. If it was not scheduled then, the new one counts.
            if let DriverState::Running(old) = before {
                application.meter.bill_driver(PodRow { ended: row.ended, ..old }, now);
            }
            application.meter.bill_driver(row, now);
        }
        let has_ended = self.end.is_some_and(|(at, end)| application.end(at, end));
        if self.state == DriverState::Ended {
            application.standings = Vec::new();
            if before != DriverState::Ended && self.row.is_some() {
                application.settle(self.row.and_then(|row| row.ended).unwrap_or(now));
            }
            return has_ended || before != DriverState::Ended;
        }
        has_ended || moved || (before == DriverState::Unwatched && self.state != before)
    }
}

impl Table {
    /// How many of a driver's executors a quota counts, in all the applications that it has started.
    pub fn executors_of(&self, driver: PodId) -> u64 {
        let owned = self.drivers.get(&driver).into_iter().flat_map(|driver| &driver.applications);
        let owned = owned.filter_map(|key| self.applications.get(key));
        owned.flat_map(|it| it.executors.values()).filter(|row| row.is_charged).count() as u64
    }

    /// A look-up or a record says that this pod is labelled as a driver.
    pub(super) fn expect_driver(&mut self, uid: &str, now: Timestamp) {
        if let Some(driver) = self.drivers.get_mut(&PodId::of(uid))
            && driver.state == DriverState::Unwatched
        {
            driver.state = DriverState::Expected;
            for key in &driver.applications {
                self.applications.entry(*key).and_modify(|owned| _ = driver.inform(owned, now));
            }
        }
    }

    /// Gives the row that it had.
    pub(super) fn saw_driver(
        &mut self,
        identity: Identity,
        seen: &Sighting,
        row: PodRow,
        now: Timestamp,
    ) -> Option<PodRow> {
        let (metadata, id) = (&*seen.manifest.metadata, PodId::of(identity.driver));
        // Its other containers may go on starting applications, so only the pod's end counts.
        let (job, has_ended) = (JobName::of_pod(seen.manifest), seen.manifest.status.has_ended());
        let is_news = self.applications.contains_key(&self.key(identity))
            || row.ended.is_none_or(|ended| self.is_unrecorded(identity, &job, ended, now));
        // In client mode, only its executors tell the application's id.
        if is_news && metadata.has_application_id() && identity.is_valid() {
            let language = spark_container::program(seen.manifest).and_then(|it| it.language);
            self.open_for_pod(identity, &job, seen.manifest, now).run.language = language;
        }
        let driver = self.drivers.entry(id).or_default();
        driver.end = driver.end.or_else(|| end_of(seen.manifest, now));
        driver.job = (!job.is_unnamed()).then_some(job);
        let before = driver.row.replace(row.after(driver.row));
        let state = if has_ended { DriverState::Ended } else { DriverState::Running(row) };
        self.set_driver(id, state, now);
        before
    }

    /// Whether a run that is first seen when it has ended may be missing from its job's record.
    /// Completed drivers stay for months, and must not bring back a record that was deleted.
    fn is_unrecorded(
        &self,
        identity: Identity,
        job: &JobName,
        ended: Timestamp,
        now: Timestamp,
    ) -> bool {
        match self.shelf.entries.get(&self.record_key(identity.namespace, job.as_str())) {
            Some(record) => ended > record.last_seen,
            None => now.duration_since(ended) < AFTER_END,
        }
    }

    pub(super) fn driver_gone(&mut self, id: PodId, now: Timestamp) {
        if let Some(driver) = self.drivers.get_mut(&id) {
            driver.end.get_or_insert((now, End::Unknown));
            self.set_driver(id, DriverState::Ended, now);
            self.drivers.entry(id).and_modify(|driver| driver.row = None);
        }
    }

    pub(super) fn set_driver(&mut self, id: PodId, state: DriverState, now: Timestamp) {
        let Some(mut driver) = self.drivers.remove(&id) else { return };
        driver.state = state;
        for &owned in &driver.applications {
            if self.applications.get_mut(&owned).is_some_and(|it| driver.inform(it, now)) {
                self.changed(owned, now);
            }
        }
        self.drivers.insert(id, driver);
    }
}

/// When and how a driver's Spark ended. In client mode its container may be started again.
pub fn end_of(driver: &PodManifest, now: Timestamp) -> Option<(Timestamp, End)> {
    let (status, container) = (&driver.status, spark_container::of(driver));
    let is_final = status.has_ended() || container.is_some_and(spark_container::is_cluster_mode);
    let exit = container.filter(|_| is_final).and_then(|it| status.exit(&it.name));
    let at = exit.and_then(|(at, _)| at).map_or(now, |at| at.min(now));
    let went_well =
        exit.map(|it| it.1).or(status.has_ended().then(|| &*status.phase == "Succeeded"));
    match went_well {
        _ if status.is_evicted() => Some((at, End::Failed)),
        _ if !driver.metadata.deletion_timestamp.is_empty() => Some((at, End::Stopped)),
        went_well => went_well.map(|well| (at, if well { End::Succeeded } else { End::Failed })),
    }
}
