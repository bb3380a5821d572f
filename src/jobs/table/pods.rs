//! What the watch of Spark's pods adds.

use std::mem;
use std::sync::Arc;

use jiff::Timestamp;

use super::application::{Application, DriverState, PodRow};
use super::{Identity, Key, Table};
use crate::jobs::{JobName, Precedent, fingerprint};
use crate::manifest::status::Cause;
use crate::manifest::{Metadata, PodManifest};
use crate::workload::{Pod, Role};

/// Stands for a pod's uid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PodId(u64);

/// A stored driver or executor.
pub struct Sighting<'a> {
    pub manifest: &'a PodManifest,
    /// `None` if it has no Spark container.
    pub pod: Option<&'a Pod>,
    /// During a list, a pod that has gone may still be counted beside its replacement.
    pub in_list: bool,
}

/// Where a pod belongs.
pub struct Placed {
    pub application: Key,
    pub job: JobName,
    /// For a job with kills, or a pod that has died: the pod as it was before any rescue.
    pub declared: Option<Arc<Pod>>,
    /// Its Spark container has run out of memory since the pod was last seen.
    pub has_just_died: bool,
}

/// A pod that owns executors. In client mode it may start one application after another.
#[derive(Default)]
pub(super) struct Driver {
    pub state: DriverState,
    pub applications: Vec<Key>,
    pub job: Option<JobName>,
    /// When it last ran out of memory, for as long as the pod is stored.
    pub died: Option<Timestamp>,
}

impl PodId {
    pub fn of(uid: &str) -> Self {
        Self(fingerprint(&[uid]))
    }
}

impl Driver {
    pub fn adopt(&mut self, key: Key, application: &mut Application) {
        self.applications.push(key);
        self.inform(application);
    }

    /// Says whether that changes the application's record.
    fn inform(&self, application: &mut Application) -> bool {
        let moved = self.job.as_ref().is_some_and(|job| application.rename(job));
        let before = mem::replace(&mut application.driver_state, self.state);
        if self.state == DriverState::Ended {
            application.standings = Vec::new();
            return before != DriverState::Ended;
        }
        moved || (before == DriverState::Unwatched && self.state != before)
    }
}

impl Table {
    /// Takes in a pod's latest state.
    pub fn saw(&mut self, seen: &Sighting, now: Timestamp) -> Placed {
        let metadata = &*seen.manifest.metadata;
        let identity = Identity::of(&metadata.namespace, metadata);
        let (key, job) = (self.key(identity), self.job_name(identity, JobName::of(metadata)));
        self.confirm_claims(identity, metadata, now);

        let row = PodRow::of(seen.manifest, seen.pod);
        let died_before = match metadata.role() {
            Some(Role::Driver) => self.saw_driver(identity, seen, row, now),
            Some(Role::Executor) => self.saw_executor(identity, &job, seen, row, now),
            Some(Role::Worker) | None => None,
        };
        let has_just_died = row.died > died_before;
        let mut deaths = seen.pod.iter().flat_map(|pod| &pod.deaths);
        if has_just_died && deaths.any(|death| death.cause == Cause::OomKilled) {
            self.count_kill(key, seen.in_list, now);
        }
        if !seen.in_list {
            self.measure(key, now);
        }

        let is_of_interest =
            has_just_died || self.kills(identity.namespace, job.as_str()).is_some();
        let declared =
            seen.pod.filter(|_| is_of_interest).map(|it| self.declare(key, metadata, it));
        Placed { application: key, job, declared, has_just_died }
    }

    pub fn pod_gone(&mut self, id: PodId, now: Timestamp) {
        if let Some(driver) = self.drivers.get_mut(&id) {
            driver.died = None;
            self.set_driver(id, DriverState::Ended, now);
        }
        self.set_executor(id, None, now);
    }

    /// A list of all pods, which began at that time, has ended.
    pub fn pods_listed(&mut self, began: Timestamp, now: Timestamp) {
        let never_came = self.applications.values().filter(|application| {
            application.driver_state == DriverState::Expected && application.last_seen < began
        });
        for driver in never_came.map(|it| PodId::of(&it.driver)).collect::<Vec<_>>() {
            self.set_driver(driver, DriverState::Ended, now);
        }
        for key in self.applications.keys().copied().collect::<Vec<_>>() {
            self.measure(key, now);
        }
    }

    /// A look-up or a record says that this pod is labelled as a driver.
    pub(super) fn expect_driver(&mut self, uid: &str) {
        if let Some(driver) = self.drivers.get_mut(&PodId::of(uid))
            && driver.state == DriverState::Unwatched
        {
            driver.state = DriverState::Expected;
            for key in &driver.applications {
                self.applications.entry(*key).and_modify(|owned| _ = driver.inform(owned));
            }
        }
    }

    /// Gives the time of the last death that was known of it.
    fn saw_driver(
        &mut self,
        identity: Identity,
        seen: &Sighting,
        row: PodRow,
        now: Timestamp,
    ) -> Option<Timestamp> {
        let (metadata, id) = (&*seen.manifest.metadata, PodId::of(identity.driver));
        // Its other containers may go on starting applications, so only the pod's end counts.
        let (job, has_ended) = (JobName::of(metadata), seen.manifest.status.has_ended());
        // In client mode, only its executors tell the application's id.
        if !has_ended && metadata.has_application_id() && identity.is_valid() {
            self.open_for_pod(identity, &job, metadata, now);
        }
        let driver = self.drivers.entry(id).or_default();
        driver.job = (!job.is_unnamed()).then_some(job);
        let died_before = mem::replace(&mut driver.died, row.died);
        let state = if has_ended { DriverState::Ended } else { DriverState::Running(row) };
        self.set_driver(id, state, now);
        died_before
    }

    fn set_driver(&mut self, id: PodId, state: DriverState, now: Timestamp) {
        let Some(mut driver) = self.drivers.remove(&id) else { return };
        driver.state = state;
        for &owned in &driver.applications {
            if self.applications.get_mut(&owned).is_some_and(|it| driver.inform(it)) {
                self.changed(owned, now);
            }
        }
        self.drivers.insert(id, driver);
    }

    /// Gives the time of the last death that was known of it.
    fn saw_executor(
        &mut self,
        identity: Identity,
        job: &JobName,
        seen: &Sighting,
        row: PodRow,
        now: Timestamp,
    ) -> Option<Timestamp> {
        let (metadata, key) = (&*seen.manifest.metadata, self.key(identity));
        let id = PodId::of(&metadata.uid);
        // A scheduler's placeholder has an executor's labels, and no Spark.
        let pod = seen.pod.filter(|_| identity.is_valid())?;
        if !row.is_live && row.died.is_none() && !self.executors.contains_key(&id) {
            return None;
        }
        self.open_for_pod(identity, job, metadata, now);
        let before = self.set_executor(id, Some((key, row)), now);

        // A pod that was not seen as it was created may have been resized since. So its amounts
        // count only for want of any others.
        let as_created = !seen.in_list && *metadata.generation <= 1;
        let application = self.applications.get_mut(&key)?;
        application.group_mut(pod.profile);
        if before.is_none()
            && row.is_live
            && let Some(standing) = application.standing_mut(pod.profile)
            && (as_created || standing.precedent().is_none())
            && standing.establish(precedent(metadata, pod), metadata.created().unwrap_or(now))
        {
            self.changed(key, now);
        }
        before?.died
    }

    /// Files an executor under an application, or under none. Gives the row that it had.
    fn set_executor(
        &mut self,
        id: PodId,
        new: Option<(Key, PodRow)>,
        now: Timestamp,
    ) -> Option<PodRow> {
        let old = self
            .executors
            .remove(&id)
            .and_then(|key| Some((key, self.applications.get_mut(&key)?.executors.remove(&id)?)));
        if let Some((key, row)) = new {
            self.executors.insert(id, key);
            self.applications.get_mut(&key)?.executors.insert(id, row);
        }
        let (key, row) = old?;
        // After a restart with no executor, only the record would tell of its precedent.
        if row.is_live && !self.applications[&key].has_executors() && !self.is_recorded(key) {
            self.changed(key, now);
        }
        Some(row)
    }

    fn count_kill(&mut self, key: Key, in_list: bool, now: Timestamp) {
        // A pod that died while no replica watched may have been counted before, unless none was.
        if let Some(application) = self.applications.get_mut(&key)
            && (!in_list || application.run.oom_kills == 0)
        {
            application.oom_kills = application.oom_kills.saturating_add(1);
            application.run.oom_kills = application.run.oom_kills.max(application.oom_kills);
            if application.oom_kills == 1 { self.changed(key, now) } else { self.grew(key, now) }
        }
    }

    /// The pod as it was before any rescue, so that growth never compounds. A resize leaves no
    /// annotation, so then the limit that its application was given tells.
    fn declare(&mut self, key: Key, metadata: &Metadata, pod: &Pod) -> Arc<Pod> {
        let application = self.applications.get_mut(&key).filter(|_| pod.role == Role::Executor);
        let precedent = application.as_ref().and_then(|it| it.precedent(pod.profile));
        let given = precedent.and_then(|precedent| precedent.given.memory_limit);
        let declared = Arc::new(pod.as_it_was(None, metadata.rescued_from().or(given)));
        if let Some(group) = application.and_then(|it| it.group_mut(pod.profile)) {
            group.declared = Some(declared.clone());
        }
        declared
    }

    fn open_for_pod(&mut self, identity: Identity, job: &JobName, pod: &Metadata, now: Timestamp) {
        let key = self.key(identity);
        let is_new = !self.applications.contains_key(&key);
        let application = self.open(identity, job, now);
        application.run.started = application.run.started.min(pod.created().unwrap_or(now));
        application.driver_name = pod.driver().map_or("", |(name, _)| name).into();
        if application.rename(job) || is_new || application.is_stale(now) {
            self.changed(key, now);
        }
    }

    fn measure(&mut self, key: Key, now: Timestamp) {
        if self.applications.get_mut(&key).is_some_and(Application::measure) {
            self.grew(key, now);
        }
    }
}

/// Anyone can write the annotations, so they may lower what a pod was given, and never raise it.
fn precedent(metadata: &Metadata, pod: &Pod) -> Precedent {
    let mut given = pod.amounts();
    if let Some(before) = metadata.rescued_from() {
        given.memory_limit = given.memory_limit.map(|limit| limit.min(before));
        given.memory_request = given.memory_request.map(|request| request.min(before));
    }
    Precedent { asked: metadata.asked().unwrap_or(given), given }
}
