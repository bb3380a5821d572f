//! The counts of an application's pods, which a rescue must leave room for.

use std::sync::Arc;

use jiff::Timestamp;

use super::application::{Application, PodRow};
use super::{Identity, Key, Table};
use crate::amount::{Amount, Memory};
use crate::jobs::Kills;
use crate::namespace::Held;
use crate::workload::Pod;

/// An application as one of its pods sees it. Its peers are those of its own role and profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fleet {
    /// The peers that are live.
    pub live: u32,
    /// The most that there have been at once.
    pub most: u32,
    pub held: Held,
    /// The limits of the application's other pods.
    pub others: Memory,
}

/// One resource profile of an application whose job has kills.
pub struct Survivors {
    pub namespace: String,
    pub application: String,
    pub job: String,
    /// The name and the uid of its driver's pod.
    pub driver: Option<(String, String)>,
    pub kills: Arc<Kills>,
    pub fleet: Fleet,
    /// One of them, at the size that it had before any rescue.
    pub declared: Arc<Pod>,
    /// The smallest memory limit among them.
    pub smallest: Memory,
    /// Of the grown ones that no node takes: since when the first has waited, and its limit.
    pub waiting: Option<(Timestamp, Memory)>,
}

impl Table {
    /// For the executors of this profile, or with none for the driver.
    pub fn fleet(&self, identity: Identity, profile: Option<u32>) -> Fleet {
        self.applications.get(&self.key(identity)).map(|it| it.fleet(profile)).unwrap_or_default()
    }

    /// The applications that may be due a resize.
    pub fn applications_with_kills(&self) -> Vec<Key> {
        let has_kills = |it: &Application| it.groups.iter().any(|it| it.declared.is_some());
        self.applications.iter().filter(|(_, it)| has_kills(it)).map(|(&key, _)| key).collect()
    }

    pub fn survivors(&self, key: Key) -> Vec<Survivors> {
        let Some(application) = self.applications.get(&key) else { return Vec::new() };
        let Application { namespace, job, run, driver, driver_name, .. } = application;
        let of_groups = application.groups.iter().filter_map(|group| {
            let declared = group.declared.clone()?;
            let peers = || application.live_pods().filter(|it| it.profile == Some(group.profile));
            let grown = peers().filter(|it| it.held.requests > Held::by(&declared).requests);
            Some(Survivors {
                namespace: namespace.to_string(),
                application: run.application.clone(),
                job: job.as_str().into(),
                driver: (!driver_name.is_empty())
                    .then(|| (driver_name.to_string(), driver.to_string())),
                kills: self.kills(namespace, job.as_str())?,
                fleet: application.fleet(Some(group.profile)),
                smallest: peers().map(|it| it.limit).min()?,
                waiting: grown.filter_map(|it| Some((it.unschedulable_since?, it.limit))).min(),
                declared,
            })
        });
        of_groups.collect()
    }
}

impl Application {
    pub(super) fn fleet(&self, profile: Option<u32>) -> Fleet {
        let mut fleet = Fleet::default();
        for &PodRow { profile: theirs, held, .. } in self.live_pods() {
            if theirs == profile {
                (fleet.live, fleet.held) = (fleet.live + 1, fleet.held.plus(held));
            } else {
                fleet.others = fleet.others.plus(held.limits);
            }
        }
        let group = self.groups.iter().find(|group| Some(group.profile) == profile);
        Fleet { most: group.map_or(0, |group| group.most).max(fleet.live), ..fleet }
    }
}
