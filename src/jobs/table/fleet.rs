//! The counts of applications' pods, which a rescue must leave room for.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::application::{Application, DriverState};
use super::row::PodRow;
use super::{Address, Identity, Key, PodId, Table};
use crate::amount::{Amount, Memory};
use crate::jobs::Standing;
use crate::namespace::Held;
use crate::workload::Pod;

/// For this long after a death, an application with no pod is still expected to replace it.
const RECENT: SignedDuration = SignedDuration::from_mins(1);

/// An application as one of its pods sees it. Its peers are those of its own role and profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fleet {
    /// The peers that are live.
    pub live: u32,
    /// Its fixed count of them, or else the most that it has had at once.
    pub most: u32,
    /// The limits of the application's other pods.
    pub others: Memory,
    /// Kubeflow's webhook sets its pods' limits, perhaps to less than a grown request.
    pub has_own_limits: bool,
    /// A grown request for which no node was found.
    pub unschedulable: Option<Memory>,
}

/// What the applications of a namespace may yet take of its quotas, as one group of peers sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Commitments {
    /// What their pods hold now.
    pub charged: Held,
    /// The executors that they may ask for and do not have, at their declared sizes.
    pub missing: Held,
    /// What rescues have added to all live executors.
    pub grown: Held,
    /// What the other groups will have grown by, once all their executors have.
    pub promised: Held,
    /// The executors of other groups that have just had a kill, and may be growing this moment.
    pub rivals: u32,
}

/// The live executors of one resource profile, in an application whose job has kills.
pub struct Survivors {
    pub address: Address,
    /// One of them, at the size that it had before any rescue.
    pub declared: Arc<Pod>,
    /// The smallest memory limit among them.
    pub smallest: Memory,
}

impl Table {
    /// For the executors of this profile, or with none for the driver.
    pub fn fleet(&self, identity: Identity, profile: Option<u32>) -> Fleet {
        self.application(identity).map(|it| it.fleet(profile)).unwrap_or_default()
    }

    pub fn commitments(
        &self,
        identity: Identity,
        profile: Option<u32>,
        now: Timestamp,
    ) -> Commitments {
        let (mut all, own) = (Commitments::default(), self.key(identity));
        for (&key, application) in
            self.applications.iter().filter(|it| it.1.namespace == identity.namespace)
        {
            let has_just_died =
                application.run.last_death.is_some_and(|at| now.duration_since(at) < RECENT);
            if key != own && !has_just_died && application.live_pods().next().is_none() {
                continue;
            }
            let charged = application.pods().filter(|row| row.is_charged);
            all.charged = charged.fold(all.charged, |sum, row| sum.plus(row.held));
            for standing in &application.standings {
                let (mut charged, mut largest) = (0, Held::default());
                for row in
                    application.executors.values().filter(|it| it.profile == Some(standing.profile))
                {
                    charged += u32::from(row.is_charged);
                    if row.is_live {
                        (all.grown, largest) = (all.grown.plus(row.grown), largest.max(row.grown));
                    }
                }
                let missing = standing.count().saturating_sub(charged);
                all.missing = all.missing.plus(application.size(standing).times(missing));
                if (key, Some(standing.profile)) != (own, profile) {
                    all.promised = all.promised.plus(largest.times(standing.count()));
                    if has_just_died && standing.kill.is_some() {
                        all.rivals = all.rivals.saturating_add(standing.count());
                    }
                }
            }
        }
        all
    }

    /// The applications that may be due a resize.
    pub fn applications_with_kills(&self) -> Vec<Key> {
        let has_kills = |it: &Application| it.groups.iter().any(|it| it.declared.is_some());
        self.applications.iter().filter(|(_, it)| has_kills(it)).map(|(&key, _)| key).collect()
    }

    pub fn survivors(&self, key: Key) -> Vec<Survivors> {
        let Some(application) = self.applications.get(&key) else { return Vec::new() };
        let of_groups = application.groups.iter().filter_map(|group| {
            let peers = application.live_pods().filter(|it| it.profile == Some(group.profile));
            Some(Survivors {
                declared: group.declared.clone()?,
                smallest: peers.map(|it| it.limit).min()?,
                address: application.address(),
            })
        });
        of_groups.collect()
    }

    /// Since when no node has had the memory for this pod.
    pub fn short_of_memory_since(&self, pod: PodId) -> Option<Timestamp> {
        self.row(pod).filter(|row| row.is_live)?.short_of_memory_since
    }

    /// No node took this executor's grown request, so its later peers keep theirs.
    pub fn note_unschedulable(
        &mut self,
        pod: PodId,
        request: Memory,
        now: Timestamp,
    ) -> Option<()> {
        let (&key, profile) = (self.executors.get(&pod)?, self.row(pod)?.profile?);
        let standing = self.applications.get_mut(&key)?.standing_mut(profile)?;
        if standing.unschedulable.is_none() {
            standing.unschedulable = Some(request);
            self.changed(key, now);
        }
        Some(())
    }

    fn row(&self, pod: PodId) -> Option<&PodRow> {
        match self.drivers.get(&pod).map(|driver| &driver.state) {
            Some(DriverState::Running(row)) => Some(row),
            _ => self
                .applications
                .get(self.executors.get(&pod)?)?
                .executors
                .get(&pod)
                .map(Box::as_ref),
        }
    }
}

impl Application {
    pub(super) fn fleet(&self, profile: Option<u32>) -> Fleet {
        let (mut live, mut others) = (0, Memory::default());
        for row in self.live_pods() {
            if row.profile == profile {
                live += 1;
            } else {
                others = others.plus(row.held.limits);
            }
        }
        let standing = profile.and_then(|profile| self.standing(profile));
        Fleet {
            live,
            most: standing.map_or(0, Standing::count).max(live),
            others,
            has_own_limits: self.has_own_limits,
            unschedulable: standing.and_then(|standing| standing.unschedulable),
        }
    }

    /// What one executor holds before any rescue. Until there has been one, the precedent tells.
    fn size(&self, standing: &Standing) -> Held {
        let given = standing.precedent().unwrap_or_default().given;
        let [requests, limits] =
            [given.memory_request, given.memory_limit].map(Option::unwrap_or_default);
        self.group(standing.profile).map_or(Held { requests, limits }, |group| group.size)
    }
}
