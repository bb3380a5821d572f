//! What the watch of Spark's pods adds.

use std::mem;

use jiff::Timestamp;

use super::application::{Application, DriverState, Requests};
use super::{Identity, Key, Ledger};
use crate::jobs::{JobName, Precedent};
use crate::manifest::Metadata;
use crate::workload::{Pod, Role};

/// A stored driver or executor.
pub struct SeenPod<'a> {
    pub metadata: &'a Metadata,
    /// `None` if it has no Spark container.
    pub pod: Option<&'a Pod>,
    /// It has finished, or it is deleted.
    pub ended: bool,
    pub oom_killed: bool,
}

/// Where a pod belongs.
pub struct Placed {
    pub job: JobName,
    /// For an executor.
    pub precedent: Option<Precedent>,
    /// Whether any part of its application is known to have been reviewed.
    pub judged: bool,
}

/// A pod that owns executors. In client mode it may start one application after another.
#[derive(Default)]
pub(super) struct Driver {
    pub state: DriverState,
    pub applications: Vec<Key>,
    job: Option<JobName>,
    /// The list in progress has yet to show it.
    awaited: bool,
}

impl Driver {
    pub fn job(&self) -> Option<&JobName> {
        self.job.as_ref()
    }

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

impl Ledger {
    /// Takes in a pod's latest state.
    pub fn saw(&mut self, seen: &SeenPod, now: Timestamp) -> Placed {
        let identity = Identity::of(&seen.metadata.namespace, seen.metadata);
        let job = self.job_name(identity, JobName::of(seen.metadata));
        match seen.metadata.role() {
            Some(Role::Driver) => self.saw_driver(identity, seen, now),
            Some(Role::Executor) if seen.ended || seen.oom_killed => {
                self.executor_ended(identity, seen, now);
            }
            Some(Role::Executor) => self.saw_executor(identity, &job, seen, now),
            Some(Role::Worker) | None => {}
        }
        let application = self.applications.get(&self.key(identity));
        let precedent = match seen.metadata.role() {
            Some(Role::Executor) => {
                application.and_then(|it| it.precedent(seen.metadata.profile()))
            }
            _ => None,
        };
        Placed { job, precedent, judged: self.was_judged(identity) }
    }

    /// A list of all pods begins.
    pub fn begin_pods(&mut self) {
        self.listing_pods = true;
        for driver in self.drivers.values_mut() {
            driver.awaited =
                matches!(driver.state, DriverState::Expected | DriverState::Running(_));
        }
        self.applications.values_mut().for_each(Application::await_executors);
    }

    /// What the list did not show has gone.
    pub fn end_pods(&mut self, now: Timestamp) {
        self.listing_pods = false;
        let gone = self.drivers.iter().filter(|(_, driver)| driver.awaited).map(|(key, _)| *key);
        for key in gone.collect::<Vec<_>>() {
            self.set_driver(key, DriverState::Ended, now);
        }
        for key in self.applications.keys().copied().collect::<Vec<_>>() {
            self.applications.entry(key).and_modify(Application::drop_awaited_executors);
            self.measure(key, now);
        }
    }

    /// A review or a record says that this pod is labelled as a driver.
    pub(super) fn expect_driver(&mut self, uid: &str) {
        if let Some(driver) = self.drivers.get_mut(&self.key(uid))
            && driver.state == DriverState::Unwatched
        {
            driver.state = DriverState::Expected;
            for key in &driver.applications {
                self.applications.entry(*key).and_modify(|owned| _ = driver.inform(owned));
            }
        }
    }

    fn saw_driver(&mut self, identity: Identity, seen: &SeenPod, now: Timestamp) {
        let key = self.key(identity.driver);
        if seen.ended {
            let application = self.key(identity);
            if seen.oom_killed
                && self.applications.get(&application).is_some_and(Application::is_running)
            {
                self.count_kill(application, now);
            }
            return self.set_driver(key, DriverState::Ended, now);
        }
        let job = JobName::of(seen.metadata);
        // In client mode, only its executors tell the application's id.
        if seen.metadata.has_application_id() && identity.is_valid() {
            self.open_for_pod(identity, &job, seen, now);
        }
        self.drivers.entry(key).or_default().job = (!job.is_unnamed()).then_some(job);
        self.set_driver(key, DriverState::Running(requests(seen)), now);
    }

    fn set_driver(&mut self, key: Key, state: DriverState, now: Timestamp) {
        let Some(mut driver) = self.drivers.remove(&key) else {
            return;
        };
        (driver.state, driver.awaited) = (state, false);
        for &owned in &driver.applications {
            if self.applications.get_mut(&owned).is_some_and(|it| driver.inform(it)) {
                self.changed(owned, now);
            }
            self.measure(owned, now);
        }
        self.drivers.insert(key, driver);
    }

    fn saw_executor(&mut self, identity: Identity, job: &JobName, seen: &SeenPod, now: Timestamp) {
        // A scheduler's placeholder has an executor's labels, and no Spark.
        let (Some(pod), true) = (seen.pod, identity.is_valid()) else {
            return;
        };
        let (key, uid) = (self.key(identity), self.key(&*seen.metadata.uid));
        // A pod that was not seen as it was created may have been resized since. So its amounts
        // count only for want of any others.
        let as_created = !self.listing_pods && *seen.metadata.generation <= 1;
        let application = self.open_for_pod(identity, job, seen, now);
        let established = application.count_executor(uid, requests(seen))
            && application.standing_mut(seen.metadata.profile()).is_some_and(|standing| {
                let stored = seen.metadata.created().unwrap_or(now);
                (as_created || standing.precedent().is_none())
                    && standing.establish(precedent(seen.metadata, pod), stored)
            });
        if established {
            self.changed(key, now);
        }
        self.measure(key, now);
    }

    fn executor_ended(&mut self, identity: Identity, seen: &SeenPod, now: Timestamp) {
        let (key, uid) = (self.key(identity), self.key(&*seen.metadata.uid));
        let Some(application) = self.applications.get_mut(&key) else {
            return;
        };
        let was_alive = application.drop_executor(uid);
        // A pod that died while no replica watched may have been counted before, unless none was.
        if seen.oom_killed && (was_alive || application.run.oom_kills == 0) {
            self.count_kill(key, now);
        }
        // After a restart with no executor, only the record would tell of its precedent.
        if was_alive && !self.applications[&key].has_executors() && !self.is_recorded(key) {
            self.changed(key, now);
        }
    }

    fn count_kill(&mut self, key: Key, now: Timestamp) {
        if let Some(application) = self.applications.get_mut(&key) {
            application.oom_kills = application.oom_kills.saturating_add(1);
            application.run.oom_kills = application.run.oom_kills.max(application.oom_kills);
            if application.oom_kills == 1 { self.changed(key, now) } else { self.grew(key, now) }
        }
    }

    fn open_for_pod(
        &mut self,
        identity: Identity,
        job: &JobName,
        seen: &SeenPod,
        now: Timestamp,
    ) -> &mut Application {
        let key = self.key(identity);
        let is_new = !self.applications.contains_key(&key);
        let application = self.open(identity, job, now);
        let started = application.run.started.min(seen.metadata.created().unwrap_or(now));
        application.run.started = started;
        if application.rename(job) || is_new || application.is_stale(now) {
            self.changed(key, now);
        }
        self.open(identity, job, now)
    }

    fn measure(&mut self, key: Key, now: Timestamp) {
        if !self.listing_pods && self.applications.get_mut(&key).is_some_and(Application::measure) {
            self.grew(key, now);
        }
    }
}

fn requests(seen: &SeenPod) -> Requests {
    seen.pod.map_or_else(Requests::default, |pod| Requests {
        cpu: pod.cpu.whole_pod().request.unwrap_or_default(),
        memory: pod.memory.whole_pod().request.unwrap_or_default(),
    })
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
