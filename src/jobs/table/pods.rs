//! What the watch of Spark's pods adds.

use std::sync::Arc;

use jiff::Timestamp;

use super::application::{Application, DriverState};
use super::deaths::Filed;
use super::row::PodRow;
use super::{Died, Identity, Key, Table};
use crate::jobs::{End, JobName, Precedent, fingerprint};
use crate::manifest::{Metadata, PodManifest};
use crate::workload::{Pod, Role};

/// After these, a new peak waits for the run's next checkpoint or its end.
const MAX_GROWTH_WRITES: u32 = 3;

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
    /// For a job with kills, or a pod that has died: the pod before any rescue, if that is known.
    pub declared: Option<Arc<Pod>>,
    pub died: Option<Died>,
    /// This is the first status that shows it running at the size of its last resize.
    pub confirms_resize: bool,
    /// It is a new executor of an application in client mode.
    pub is_new_in_notebook: bool,
}

impl PodId {
    pub fn of(uid: &str) -> Self {
        Self(fingerprint(&[uid]))
    }
}

impl Table {
    /// Takes in a pod's latest state.
    pub fn saw(&mut self, seen: &Sighting, now: Timestamp) -> Placed {
        let metadata = &*seen.manifest.metadata;
        let identity = Identity::of(&metadata.namespace, metadata);
        let (key, job) =
            (self.key(identity), self.job_name(identity, JobName::of_pod(seen.manifest)));
        self.confirm_claims(identity, metadata, now);

        let row = PodRow::of(seen.manifest, seen.pod, now);
        let before = match metadata.role() {
            Some(Role::Driver) => self.saw_driver(identity, seen, row, now),
            Some(Role::Executor) => self.saw_executor(identity, &job, seen, row, now),
            Some(Role::Worker) | None => None,
        };
        if !seen.in_list {
            self.measure(key, now);
        }
        if row.is_evicted && before.is_some_and(|it| !it.is_evicted) {
            self.count_eviction(key, now);
        }

        let (mut declared, mut died) = (None, None);
        if let Some(pod) = seen.pod {
            let filed = Filed { application: key, job: &job, metadata, pod };
            if before.is_none() {
                self.saw_first(identity, filed);
            }
            let death = self.new_death(filed, before);
            if death.is_some() || self.has_kills(filed) {
                declared = self.as_declared(filed).map(Arc::new);
            }
            died =
                death.map(|death| self.add_death(filed, death, declared.as_deref(), before, now));
            if let Some(declared) = &declared {
                self.note_growth(filed, declared, now);
            }
        }
        let confirms_resize =
            before.is_some_and(|it| it.awaits_resize) && !row.awaits_resize && row.is_live;
        let is_new_in_notebook =
            before.is_none() && self.applications.get(&key).is_some_and(|it| it.is_notebook());
        Placed { application: key, job, declared, died, confirms_resize, is_new_in_notebook }
    }

    fn saw_first(&mut self, identity: Identity, Filed { application, metadata, pod, .. }: Filed) {
        if metadata.was_repaired() {
            self.saw_changed(identity, metadata, pod);
        }
        if pod.launched_by_kubeflow && metadata.resized().is_none() {
            let asked = pod.as_it_was(metadata.asked(), metadata.rescued_from()).memory.container();
            self.applications
                .entry(application)
                .and_modify(|it| it.has_own_limits |= asked.request != asked.limit);
        }
    }

    pub fn pod_gone(&mut self, id: PodId, now: Timestamp) {
        self.driver_gone(id, now);
        self.set_executor(id, None, now);
    }

    /// A list of all pods, which began at that time, has ended.
    pub fn pods_listed(&mut self, began: Timestamp, now: Timestamp) {
        let is_missing = |it: &Application| it.last_seen < began && !it.is_running();
        let missing = self.applications.iter().filter(|it| is_missing(it.1)).map(|it| *it.0);
        for key in missing.collect::<Vec<_>>() {
            let Some(application) = self.applications.get_mut(&key) else { continue };
            let (driver, never_came) = (
                PodId::of(&application.run.driver),
                application.driver_state == DriverState::Expected,
            );
            // It ended while no replica watched.
            if application.run.is_open()
                && application.end(application.run.last_seen(), End::Unknown)
            {
                self.changed(key, now);
            }
            if never_came {
                self.set_driver(driver, DriverState::Ended, now);
            }
        }
        for key in self.applications.keys().copied().collect::<Vec<_>>() {
            self.measure(key, now);
        }
    }

    /// Gives the row that it had.
    fn saw_executor(
        &mut self,
        identity: Identity,
        job: &JobName,
        seen: &Sighting,
        row: PodRow,
        now: Timestamp,
    ) -> Option<PodRow> {
        let (metadata, key) = (&*seen.manifest.metadata, self.key(identity));
        let id = PodId::of(&metadata.uid);
        // A scheduler's placeholder has an executor's labels, and no Spark.
        let pod = seen.pod.filter(|_| identity.is_valid())?;
        if !row.is_live && !row.is_held && row.died.is_none() && !self.executors.contains_key(&id) {
            return None;
        }
        self.open_for_pod(identity, job, seen.manifest, now);
        self.saw_gate(key, seen.manifest, &row, now);
        let before = self.set_executor(id, Some((key, row)), now);

        let application = self.applications.get_mut(&key)?;
        if before.is_some_and(|it| !it.is_held) || !row.is_live {
            return before;
        }
        application.group_mut(pod.profile)?.size = row.held;
        let (standing, stored) =
            (application.standing_mut(pod.profile)?, metadata.created().unwrap_or(now));
        if metadata.resized().is_some() {
            if !standing.slipped_in(stored) {
                application.group_mut(pod.profile)?.resized = Some(pod.amounts());
            }
        // One that came while no replica watched may not have been judged, so its amounts count
        // only for want of any others.
        } else if (!seen.in_list || standing.precedent().is_none())
            && standing.establish(precedent(metadata, pod), stored)
        {
            self.changed(key, now);
        }
        before
    }

    /// Files an executor under an application, or under none. Gives the row that it had.
    fn set_executor(
        &mut self,
        id: PodId,
        new: Option<(Key, PodRow)>,
        now: Timestamp,
    ) -> Option<PodRow> {
        let old = self.executors.remove(&id).and_then(|key| {
            let application = self.applications.get_mut(&key)?;
            let mut row = *application.executors.remove(&id)?;
            if new.is_none() {
                application.held.remove(&id);
            }
            application.meter.bill(&mut row, new.and_then(|it| it.1.ended).unwrap_or(now));
            Some((key, row))
        });
        let before = old.map(|it| it.1);
        if let Some((key, row)) = new {
            self.executors.insert(id, key);
            self.applications.get_mut(&key)?.executors.insert(id, row.after(before).into());
        }
        let (key, row) = new.or(old)?;
        let state = |row: PodRow| (row.is_live, row.is_charged);
        let [was, is] = [before, new.map(|it| it.1)].map(|row| row.map(state));
        if was != is && self.applications.get_mut(&key)?.follow_executors(row.ended.unwrap_or(now))
        {
            self.changed(key, now);
        }
        // After a restart with no executor, only the record would tell of its precedent.
        if before?.is_live && !self.applications[&key].has_executors() && !self.is_recorded(key) {
            self.changed(key, now);
        }
        before
    }

    pub(super) fn open_for_pod(
        &mut self,
        identity: Identity,
        job: &JobName,
        pod: &PodManifest,
        now: Timestamp,
    ) -> &mut Application {
        let key = self.key(identity);
        let application = self.open(identity, job, now);
        let is_first = application.run.followed.is_none();
        application
            .begin(pod.metadata.created().into_iter().chain(pod.scheduled()).min().unwrap_or(now));
        pod.metadata
            .driver()
            .map_or("", |(name, _)| name)
            .clone_into(&mut application.run.driver_name);
        if application.rename(job) || is_first || application.is_stale(now) {
            self.changed(key, now);
        }
        self.open(identity, job, now)
    }

    fn measure(&mut self, key: Key, now: Timestamp) {
        let application = self.applications.get_mut(&key);
        if application.is_some_and(|it| it.measure() && it.growth_writes < MAX_GROWTH_WRITES) {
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
