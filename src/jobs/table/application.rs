//! One application, and a row for each of its pods.

use std::collections::HashMap;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;

use super::PodId;
use crate::amount::{Amount, Cpu, Memory};
use crate::jobs::name::MAX_NAME_BYTES;
use crate::jobs::standing::HEARTBEAT;
use crate::jobs::{JobName, Note, Precedent, Reserved, Run, Standing};
use crate::manifest::{Metadata, PodManifest};
use crate::namespace::Held;
use crate::spark::spark_container;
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
    pub executors: HashMap<PodId, PodRow>,
    pub groups: Vec<Group>,
    /// A pod of Kubeflow's was stored with a limit other than its request, as `memoryLimit` gives it.
    pub has_own_limits: bool,
    /// How often its record was written only because it had grown.
    pub growth_writes: u32,
    /// Counted apart from the run's, which may already hold a kill that this replica has yet to see.
    pub oom_kills: u32,
    /// The deaths until then were counted before this replica knew the application.
    pub counted_until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum DriverState {
    /// It has no pod, or one without the label that the watch selects.
    #[default]
    Unwatched,
    /// A review or a record tells of a labelled pod that the watch has yet to show.
    Expected,
    Running(PodRow),
    Ended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PodRow {
    /// `None` for a driver.
    pub profile: Option<u32>,
    /// Spark runs in it or is going to, and it is not being deleted.
    pub is_live: bool,
    /// A quota counts it, as it does until the whole pod has ended.
    pub is_charged: bool,
    /// The whole pod's request.
    pub cpu: Cpu,
    pub held: Held,
    /// The part of that which a rescue added to an executor.
    pub grown: Held,
    /// The Spark container's memory limit.
    pub limit: Memory,
    /// The limit that it had when it was last seen running.
    pub ran_at: Option<Memory>,
    /// It was resized, and no status has shown it running at the new size.
    pub awaits_resize: bool,
    /// Since when no node has had the memory for it.
    pub short_of_memory_since: Option<Timestamp>,
    /// When its Spark container last ran out of memory.
    pub died: Option<Timestamp>,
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

impl PodRow {
    pub fn of(manifest: &PodManifest, pod: Option<&Pod>) -> Self {
        let container = pod.and_then(|pod| manifest.spec.containers.get(pod.container));
        let death = pod.and_then(|pod| pod.deaths.first());
        let limit = pod.and_then(|pod| pod.memory.container().limit).unwrap_or_default();
        let ran_at = container.and_then(|it| manifest.status.running_limit(&it.name));
        Self {
            profile: pod.and_then(Pod::executor_profile),
            is_live: spark_container::is_live(manifest),
            is_charged: !manifest.status.has_ended(),
            cpu: pod.and_then(|pod| pod.cpu.whole_pod().request).unwrap_or_default(),
            held: pod.map(Held::by).unwrap_or_default(),
            grown: Held::default(),
            limit,
            ran_at,
            awaits_resize: manifest.metadata.resized().is_some() && ran_at != Some(limit),
            short_of_memory_since: manifest.status.short_of_memory_since(),
            died: death.map(|death| death.at.unwrap_or_default()),
        }
    }

    /// With what a later status no longer tells.
    pub fn after(self, before: Option<Self>) -> Self {
        let Some(before) = before else { return self };
        Self { ran_at: self.ran_at.or(before.ran_at), died: self.died.max(before.died), ..self }
    }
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
            groups: Vec::new(),
            has_own_limits: false,
            growth_writes: 0,
            oom_kills: 0,
            counted_until: None,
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
        self.executors.values().any(|row| row.is_live)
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
        self.executors.values().chain(driver)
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
