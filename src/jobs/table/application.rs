//! One application, and a row for each of its pods.

use std::collections::HashMap;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;

use super::billing::Meter;
use super::row::PodRow;
use super::samples::Measurements;
use super::{HeldPod, PodId};
use crate::amount::{Amount, Memory};
use crate::jobs::name::MAX_NAME_BYTES;
use crate::jobs::standing::HEARTBEAT;
use crate::jobs::{JobName, Note, Precedent, Reserved, Run, Standing};
use crate::manifest::Metadata;
use crate::namespace::Held;
use crate::workload::{Amounts, Pod};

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

/// An application's names, for work on it that goes on outside the table.
#[derive(Clone)]
pub struct Address {
    pub namespace: String,
    pub application: String,
    pub job: JobName,
    /// Of its driver's pod. Both are empty if it has none.
    pub driver_name: String,
    pub driver_uid: String,
}

pub(super) struct Application {
    pub namespace: CompactString,
    pub job: JobName,
    pub run: Run,
    /// One for each resource profile.
    pub standings: Vec<Standing>,
    /// Those that have yet to be written.
    pub notes: Vec<Note>,
    pub fix: Option<Box<Note>>,
    pub last_seen: Timestamp,
    pub driver_state: DriverState,
    /// Boxed, since half of a map's places may be empty.
    pub executors: HashMap<PodId, Box<PodRow>>,
    pub held: HashMap<PodId, HeldPod>,
    /// Of the executors that it has had.
    pub highest_number: u32,
    pub groups: Vec<Group>,
    /// A pod of Kubeflow's was stored with a limit other than its request, as `memoryLimit` gives it.
    pub has_own_limits: bool,
    /// How often its record was written only because it had grown.
    pub growth_writes: u32,
    /// Counted apart from the run's, which may already hold one that this replica has yet to see.
    pub losses: Losses,
    pub meter: Meter,
    pub measured: Option<Box<Measurements>>,
    /// The deaths until then were counted before this replica knew the application.
    pub counted_until: Option<Timestamp>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Losses {
    pub oom_kills: u32,
    pub heap_failures: u32,
    pub evictions: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "most of those that are remembered are running")]
pub(super) enum DriverState {
    /// It has no pod, or one without the label that the watch selects.
    #[default]
    Unwatched,
    /// A review or a record tells of a labelled pod that the watch has yet to show.
    Expected,
    Running(PodRow),
    Ended,
}

/// The executors of one resource profile.
pub(super) struct Group {
    pub profile: u32,
    /// What one of them holds before any rescue.
    pub size: Held,
    /// The amounts of one that was found resized, for want of a precedent.
    pub resized: Option<Amounts>,
    /// One of them before any rescue. A whole pod is large, so only a job with kills keeps it.
    pub declared: Option<Arc<Pod>>,
}

impl<'a> Identity<'a> {
    pub fn of(namespace: &'a str, pod: &'a Metadata) -> Self {
        let driver = pod.driver().map_or("", |(_, uid)| uid);
        Self { namespace, id: pod.application(), driver }
    }

    /// A mutating webhook sees objects before their names are validated.
    pub fn is_valid(self) -> bool {
        let fits = |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len());
        fits(self.namespace) && fits(self.id) && self.driver.len() <= MAX_NAME_BYTES
    }
}

impl Address {
    /// That of a pod in this namespace.
    pub fn of(namespace: &str, pod: &Metadata, job: &JobName) -> Self {
        let (driver_name, driver_uid) = pod.driver().unwrap_or_default();
        Self {
            namespace: namespace.into(),
            application: pod.application().into(),
            job: job.clone(),
            driver_name: driver_name.into(),
            driver_uid: driver_uid.into(),
        }
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity { namespace: &self.namespace, id: &self.application, driver: &self.driver_uid }
    }
}

impl Application {
    pub fn new(identity: Identity, job: JobName, seen: Timestamp) -> Self {
        Self {
            namespace: identity.namespace.into(),
            job,
            run: Run { driver: identity.driver.into(), ..Run::new(identity.id, seen) },
            standings: Vec::new(),
            notes: Vec::new(),
            fix: None,
            last_seen: seen,
            driver_state: DriverState::default(),
            executors: HashMap::new(),
            held: HashMap::new(),
            highest_number: 0,
            groups: Vec::new(),
            has_own_limits: false,
            growth_writes: 0,
            losses: Losses::default(),
            meter: Meter::default(),
            measured: None,
            counted_until: None,
        }
    }

    pub fn address(&self) -> Address {
        Address {
            namespace: self.namespace.to_string(),
            application: self.run.application.clone(),
            job: self.job.clone(),
            driver_name: self.run.driver_name.clone(),
            driver_uid: self.run.driver.clone(),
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

    /// Its precedent. If that was lost, it still keeps what its resized executors have.
    pub fn entitlement(&self, profile: u32) -> Option<Precedent> {
        let resized = self.group(profile).and_then(|it| it.resized);
        self.precedent(profile).or(resized.map(|given| Precedent { asked: given, given }))
    }

    /// An executor's memory limit before any rescue. The precedent goes when the driver ends, and a
    /// kill may be seen after that.
    pub fn declared_limit(&self, profile: u32) -> Option<Memory> {
        match self.precedent(profile) {
            Some(precedent) => precedent.given.memory_limit,
            None => self.group(profile)?.declared.as_ref()?.memory.container().limit,
        }
    }

    /// `None` if it can have no precedent for this profile.
    pub fn standing_mut(&mut self, profile: u32) -> Option<&mut Standing> {
        if self.standing(profile).is_none() && self.takes_more_profiles() {
            let new =
                Standing::new(&self.run.application, &self.run.driver, profile, self.last_seen);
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
        self.executors.values().any(|row| row.is_live || row.is_held)
    }

    pub fn count(&mut self, loss: fn(&mut Losses) -> &mut u32) {
        *loss(&mut self.losses) = loss(&mut self.losses).saturating_add(1);
        let (run, own) = (&mut self.run, self.losses);
        run.oom_kills = run.oom_kills.max(own.oom_kills);
        run.heap_failures = run.heap_failures.max(own.heap_failures);
        run.evictions = run.evictions.max(own.evictions);
    }

    pub fn is_stale(&self, now: Timestamp) -> bool {
        now.duration_since(self.last_seen) >= HEARTBEAT
    }

    pub fn live_pods(&self) -> impl Iterator<Item = &PodRow> {
        self.pods().filter(|row| row.is_live)
    }

    pub fn pods(&self) -> impl Iterator<Item = &PodRow> {
        let driver =
            if let DriverState::Running(row) = &self.driver_state { Some(row) } else { None };
        self.executors.values().map(|row| &**row).chain(driver)
    }

    pub fn group(&self, profile: u32) -> Option<&Group> {
        self.groups.iter().find(|group| group.profile == profile)
    }

    /// `None` past the limit on profiles.
    pub fn group_mut(&mut self, profile: u32) -> Option<&mut Group> {
        let is_new = self.group(profile).is_none();
        if is_new && self.groups.len() < MAX_PROFILES {
            self.groups.reserve_exact(1);
            self.groups.push(Group {
                profile,
                size: Held::default(),
                resized: None,
                declared: None,
            });
        }
        self.groups.iter_mut().find(|group| group.profile == profile)
    }

    /// Notes its peaks, and says whether it now reserves more than it ever has.
    pub fn measure(&mut self) -> bool {
        let mut now = Reserved::default();
        for row in self.live_pods() {
            now.executors += u32::from(row.profile.is_some());
            (now.cpu, now.memory) = (now.cpu.plus(row.cpu), now.memory.plus(row.held.requests));
        }
        for standing in &mut self.standings {
            let peers = self
                .executors
                .values()
                .filter(|it| it.is_live && it.profile == Some(standing.profile));
            standing.most = standing.most.max(peers.count().try_into().unwrap_or(u32::MAX));
        }
        let before = self.run.reserved;
        self.run.reserved = before.max(now);
        self.run.reserved != before
    }
}
