//! The summary of one application.

use std::collections::HashMap;

use compact_str::CompactString;
use jiff::Timestamp;

use super::Key;
use crate::amount::{Amount, Cpu, Memory};
use crate::jobs::name::MAX_NAME_BYTES;
use crate::jobs::standing::HEARTBEAT;
use crate::jobs::{JobName, Note, Precedent, Reserved, Run, Standing};
use crate::manifest::Metadata;
use crate::workload::Role;

const MAX_PROFILES: usize = 32;

/// Which application something belongs to. `spark.app.id` lets each run have the same id, so the
/// driver's pod is part of this.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Identity<'a> {
    pub namespace: &'a str,
    pub id: &'a str,
    /// The uid of the driver's pod, or empty.
    pub driver: &'a str,
}

pub(super) struct Application {
    pub namespace: CompactString,
    pub driver: CompactString,
    pub job: JobName,
    pub run: Run,
    /// One for each resource profile.
    pub standings: Vec<Standing>,
    /// Those that have yet to be written.
    pub notes: Vec<Note>,
    pub last_seen: Timestamp,
    pub driver_state: DriverState,
    /// What each live executor requests, by uid.
    executors: HashMap<Key, Executor>,
    /// Their sum.
    requested: Requests,
    /// How often its record was written only because it had grown.
    pub growth_writes: u32,
    /// Counted apart from the run's, which may already hold a kill that this replica has yet to see.
    pub oom_kills: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum DriverState {
    /// It has no pod, or one without the label that the watch selects.
    #[default]
    Unwatched,
    /// A review or a record tells of a labelled pod that the watch has yet to show.
    Expected,
    Running(Requests),
    Ended,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Requests {
    pub cpu: Cpu,
    pub memory: Memory,
}

struct Executor {
    requests: Requests,
    /// The list in progress has yet to show it.
    awaited: bool,
}

impl<'a> Identity<'a> {
    pub fn of(namespace: &'a str, pod: &'a Metadata) -> Self {
        let driver = match pod.role() {
            Some(Role::Driver) => &pod.uid,
            _ => pod.owner_pod().map_or("", |owner| &owner.uid),
        };
        Self { namespace, id: pod.application(), driver }
    }

    /// A mutating webhook sees objects before their names are validated.
    pub(super) fn is_valid(self) -> bool {
        let fits = |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len());
        fits(self.namespace) && fits(self.id) && self.driver.len() <= MAX_NAME_BYTES
    }
}

impl Application {
    pub fn new(identity: Identity, job: JobName, seen: Timestamp) -> Self {
        Self {
            namespace: identity.namespace.into(),
            driver: identity.driver.into(),
            job,
            run: Run::new(identity.id, seen),
            standings: Vec::new(),
            notes: Vec::new(),
            last_seen: seen,
            driver_state: DriverState::default(),
            executors: HashMap::new(),
            requested: Requests::default(),
            growth_writes: 0,
            oom_kills: 0,
        }
    }

    /// Takes a better name, and says whether that moved it to another job.
    pub fn rename(&mut self, job: &JobName) -> bool {
        let better = job.beats(&self.job);
        let moved = better && job.as_str() != self.job.as_str();
        if better {
            self.job = job.clone();
        }
        moved
    }

    pub fn standing(&self, profile: u32) -> Option<&Standing> {
        self.standings.iter().find(|standing| standing.profile == profile)
    }

    pub fn precedent(&self, profile: u32) -> Option<Precedent> {
        self.standing(profile)?.precedent()
    }

    /// `None` if it can have no precedent for this profile.
    pub fn standing_mut(&mut self, profile: u32) -> Option<&mut Standing> {
        if self.standing(profile).is_none() && self.takes_more_profiles() {
            let new = Standing::new(&self.run.application, &self.driver, profile, self.last_seen);
            self.standings.reserve_exact(1);
            self.standings.push(new);
        }
        self.standings.iter_mut().find(|standing| standing.profile == profile)
    }

    pub fn takes_more_profiles(&self) -> bool {
        self.driver_state != DriverState::Ended && self.standings.len() < MAX_PROFILES
    }

    pub fn has_precedent(&self) -> bool {
        self.standings.iter().any(|standing| standing.precedent().is_some())
    }

    pub fn is_running(&self) -> bool {
        match self.driver_state {
            DriverState::Running(_) => true,
            DriverState::Ended => false,
            DriverState::Unwatched | DriverState::Expected => self.has_executors(),
        }
    }

    pub fn has_executors(&self) -> bool {
        !self.executors.is_empty()
    }

    pub fn is_stale(&self, now: Timestamp) -> bool {
        now.duration_since(self.last_seen) >= HEARTBEAT
    }

    /// Counts an executor at its present size, and says whether it is new.
    pub fn count_executor(&mut self, uid: Key, requests: Requests) -> bool {
        let is_new = !self.drop_executor(uid);
        self.executors.insert(uid, Executor { requests, awaited: false });
        self.requested = self.requested.plus(requests);
        is_new
    }

    /// Says whether it was counted.
    pub fn drop_executor(&mut self, uid: Key) -> bool {
        let gone = self.executors.remove(&uid);
        gone.map(|gone| self.requested = self.requested.minus(gone.requests)).is_some()
    }

    pub fn await_executors(&mut self) {
        for executor in self.executors.values_mut() {
            executor.awaited = true;
        }
    }

    pub fn drop_awaited_executors(&mut self) {
        for (_, gone) in self.executors.extract_if(|_, executor| executor.awaited) {
            self.requested = self.requested.minus(gone.requests);
        }
        self.executors.shrink_to_fit();
    }

    /// Says whether it now reserves more than it ever has.
    pub fn measure(&mut self) -> bool {
        let Requests { cpu, memory } = match self.driver_state {
            DriverState::Running(driver) => self.requested.plus(driver),
            _ => self.requested,
        };
        let executors = self.executors.len().try_into().unwrap_or(u32::MAX);
        let before = self.run.reserved;
        self.run.reserved = before.max(Reserved { executors, cpu, memory });
        self.run.reserved != before
    }
}

impl Requests {
    fn plus(self, other: Self) -> Self {
        Self { cpu: self.cpu.plus(other.cpu), memory: self.memory.plus(other.memory) }
    }

    fn minus(self, other: Self) -> Self {
        Self { cpu: self.cpu.minus(other.cpu), memory: self.memory.minus(other.memory) }
    }
}
