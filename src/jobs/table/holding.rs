//! Which executors of a client-mode application run, and which wait for room under its cap.

use std::collections::HashMap;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};

use super::application::{Application, DriverState};
use super::row::PodRow;
use super::{Address, Identity, Key, PodId, Table};
use crate::amount::Amount;
use crate::jobs::name::NameHash;
use crate::manifest::{Metadata, PodManifest};
use crate::workload::{Crowd, Headcount};

/// An executor that was let through and is not stored by then was rejected.
const ARRIVAL_TIME: SignedDuration = SignedDuration::from_secs(5);
/// A held executor waits at least this long, so that those let through before it are seen first.
const LEAST_WAIT: SignedDuration = SignedDuration::from_secs(2);

/// The executors that this replica has let through, and its watch has yet to show.
#[derive(Default)]
pub(super) struct Arrivals(HashMap<NameHash, Timestamp>);

/// A stored executor with our gate.
#[derive(Clone)]
pub struct HeldPod {
    pub name: CompactString,
    pub uid: CompactString,
    /// When it was created, and its number.
    order: (Option<Timestamp>, Option<u32>),
    seen: Timestamp,
    /// The watch has yet to show that.
    is_lifted: bool,
}

/// An application that passed no submit gate, or that has held executors all the same.
pub struct Notebook {
    pub address: Address,
    pub crowd: Crowd,
}

/// The executors that count against a cap.
#[derive(Default)]
struct Occupancy {
    all: Headcount,
    by_profile: HashMap<u32, u64>,
}

impl Table {
    /// An executor that was let through counts against the cap from now on.
    pub fn let_through(&mut self, identity: Identity, pod: &Metadata, now: Timestamp) {
        let arrivals = self.arrivals.entry(self.key(identity)).or_insert_with(Arrivals::default);
        arrivals.0.retain(|_, &mut at| now.duration_since(at) < ARRIVAL_TIME);
        arrivals.0.insert(NameHash::of(&[identity.namespace, &pod.name]), now);
    }

    pub fn must_hold(
        &self,
        identity: Identity,
        pod: &Metadata,
        size: Headcount,
        cap: Headcount,
        now: Timestamp,
    ) -> bool {
        let (key, profile) = (self.key(identity), pod.profile());
        if self.drivers.get(&PodId::of(identity.driver)).is_some_and(|it| it.state.passed_gate()) {
            return false;
        }
        // The API server calls again when another webhook has changed the pod.
        let own = NameHash::of(&[identity.namespace, &pod.name]);
        let arrivals = self.arrivals.peek(&key).into_iter().flat_map(|it| &it.0);
        let arriving = arrivals
            .filter(|&(&name, &at)| name != own && now.duration_since(at) < ARRIVAL_TIME)
            .count() as u64;

        let application = self.applications.get(&key);
        let mut occupancy = application.map(|it| it.occupancy()).unwrap_or_default();
        let waiting = || application.into_iter().flat_map(|it| it.waiting());
        let has_peers =
            occupancy.of(profile) > 0 || waiting().any(|(_, row)| row.profile == Some(profile));
        if !has_peers && arriving == 0 {
            return false;
        }
        // Another replica may have let through those between the last one seen and this one. If a
        // later one came first, there is no telling how many.
        let highest = application.map_or(0, |it| it.highest_number);
        let number = pod.executor_number().unwrap_or(highest);
        let unseen = arriving.max(number.saturating_sub(highest).saturating_sub(1).into());
        occupancy.add(profile, size.times(unseen));
        let has_room = occupancy.all.plus(size).is_within(cap)
            || application.is_some_and(|it| it.has_had(&occupancy, profile));
        number < highest || waiting().next().is_some() || !has_room
    }

    pub fn notebooks(&self) -> Vec<Key> {
        self.applications.iter().filter(|(_, it)| it.is_notebook()).map(|(&key, _)| key).collect()
    }

    pub fn notebook(&self, key: Key) -> Option<Notebook> {
        let application = self.applications.get(&key).filter(|it| it.is_notebook())?;
        let mut crowd = Crowd::default();
        for (id, row) in application
            .executors
            .iter()
            .filter(|(id, row)| row.is_live || application.held.contains_key(id))
        {
            crowd
                .add(row.declared_size(), application.held.get(id).is_some_and(|it| !it.is_lifted));
        }
        Some(Notebook { address: application.address(), crowd })
    }

    /// The held executors that there is room for, the oldest first. With no cap that is all of them.
    pub fn liftable(&self, key: Key, cap: Option<Headcount>, now: Timestamp) -> Vec<HeldPod> {
        let Some(application) = self.applications.get(&key) else { return Vec::new() };
        let mut waiting: Vec<_> = application.waiting().collect();
        waiting.sort_by_key(|(held, _)| held.order);
        let (mut occupancy, cap) =
            (application.occupancy(), cap.filter(|_| !application.driver_state.passed_gate()));
        waiting.retain(|(held, row)| {
            let Some(cap) = cap else { return true };
            let (profile, size) = (row.profile.unwrap_or_default(), row.declared_size());
            // A stage that needs this profile could never run without one.
            let has_room = occupancy.of(profile) == 0
                || occupancy.all.plus(size).is_within(cap)
                || application.has_had(&occupancy, profile);
            if has_room {
                occupancy.add(profile, size);
            }
            has_room && now.duration_since(held.seen) >= LEAST_WAIT
        });
        waiting.into_iter().map(|(held, _)| held.clone()).collect()
    }

    pub fn lifted(&mut self, key: Key, pod: &HeldPod) {
        if let Some(held) =
            self.applications.get_mut(&key).and_then(|it| it.held.get_mut(&PodId::of(&pod.uid)))
        {
            held.is_lifted = true;
        }
    }

    /// Takes in a stored executor's gate and number.
    pub(super) fn saw_gate(&mut self, key: Key, pod: &PodManifest, row: &PodRow, now: Timestamp) {
        if let Some(arrivals) = self.arrivals.get_mut(&key) {
            arrivals.0.remove(&row.name);
        }
        let Some(application) = self.applications.get_mut(&key) else { return };
        let (metadata, id) = (&*pod.metadata, PodId::of(&pod.metadata.uid));
        application.highest_number =
            application.highest_number.max(metadata.executor_number().unwrap_or(0));
        if row.is_held {
            application.held.entry(id).or_insert_with(|| HeldPod {
                name: (*metadata.name).into(),
                uid: (*metadata.uid).into(),
                order: (metadata.created(), metadata.executor_number()),
                seen: now,
                is_lifted: false,
            });
        } else {
            application.held.remove(&id);
        }
    }
}

impl Application {
    pub(super) fn is_notebook(&self) -> bool {
        !self.held.is_empty() || (!self.driver_state.passed_gate() && self.has_executors())
    }

    fn waiting(&self) -> impl Iterator<Item = (&HeldPod, &PodRow)> {
        self.held
            .iter()
            .filter(|(_, held)| !held.is_lifted)
            .filter_map(|(id, held)| Some((held, &**self.executors.get(id)?)))
    }

    fn occupancy(&self) -> Occupancy {
        let mut occupancy = Occupancy::default();
        for (id, row) in &self.executors {
            if row.is_live || self.held.get(id).is_some_and(|held| held.is_lifted) {
                occupancy.add(row.profile.unwrap_or_default(), row.declared_size());
            }
        }
        occupancy
    }

    /// Whether one more would only be as many as it has run before. A lower cap takes nothing from it.
    fn has_had(&self, occupancy: &Occupancy, profile: u32) -> bool {
        let of_profile = self.standing(profile).map_or(0, |standing| standing.most);
        occupancy.of(profile) < of_profile.into()
            && occupancy.all.executors < self.run.reserved.executors.max(of_profile).into()
    }
}

impl DriverState {
    /// A driver in cluster mode shows its settings, so its bounds were judged when it was submitted.
    fn passed_gate(self) -> bool {
        match self {
            Self::Running(row) => row.is_in_cluster_mode,
            Self::Expected | Self::Ended => true,
            Self::Unwatched => false,
        }
    }
}

impl PodRow {
    fn declared_size(&self) -> Headcount {
        Headcount { memory: self.size.memory.minus(self.grown.limits), ..self.size }
    }
}

impl Occupancy {
    fn of(&self, profile: u32) -> u64 {
        self.by_profile.get(&profile).copied().unwrap_or(0)
    }

    fn add(&mut self, profile: u32, executors: Headcount) {
        self.all = self.all.plus(executors);
        *self.by_profile.entry(profile).or_default() += executors.executors;
    }
}
