//! How many pods each application has and what they hold, which a rescue must leave room for.

use std::collections::HashMap;

use super::fingerprint;
use crate::amount::{Amount, Memory};
use crate::namespace::Held;
use crate::workload::{Pod, Role};

/// An application as one of its pods sees it. Its peers are those of its own role and profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fleet {
    /// The peers that have not ended.
    pub live: u32,
    /// The most that there have been at once.
    pub most: u32,
    pub held: Held,
    /// The limits of the application's other pods.
    pub others: Memory,
}

/// The live pods of every application. Names are kept only as hashes.
#[derive(Default)]
pub struct Census {
    applications: HashMap<u64, Application>,
}

#[derive(Default)]
struct Application {
    pods: HashMap<u64, Member>,
    /// For each executor profile, and under `None` for the driver.
    totals: Vec<(Option<u32>, Fleet)>,
}

struct Member {
    profile: Option<u32>,
    held: Held,
    /// The list in progress has yet to show that it still exists.
    in_doubt: bool,
}

/// What tells a pod's peers from its application's other pods.
pub(super) fn profile(pod: &Pod) -> Option<u32> {
    (pod.role == Role::Executor).then_some(pod.profile)
}

impl Census {
    /// For the executors of this profile, or with none for the driver.
    pub fn fleet(&self, namespace: &str, application: &str, profile: Option<u32>) -> Fleet {
        let found = self.applications.get(&fingerprint(&[namespace, application]));
        let totals = || found.iter().flat_map(|application| &application.totals);
        let own = totals().find(|(kind, _)| *kind == profile).map(|&(_, fleet)| fleet);
        let own = own.unwrap_or_default();
        let all = Memory::total(totals().map(|(_, fleet)| fleet.held.limits));
        Fleet { others: all.minus(own.held.limits), ..own }
    }

    pub fn add(&mut self, namespace: &str, application: &str, uid: &str, pod: &Pod) {
        let application =
            self.applications.entry(fingerprint(&[namespace, application])).or_default();
        let (id, member) = (
            fingerprint(&[uid]),
            Member { profile: profile(pod), held: Held::by(pod), in_doubt: false },
        );
        application.remove(id);
        let total = application.total(member.profile);
        total.live += 1;
        total.most = total.most.max(total.live);
        total.held = total.held.plus(member.held);
        application.pods.insert(id, member);
    }

    pub fn remove(&mut self, namespace: &str, application: &str, uid: &str) {
        let key = fingerprint(&[namespace, application]);
        let Some(application) = self.applications.get_mut(&key) else { return };
        application.remove(fingerprint(&[uid]));
        if application.pods.is_empty() {
            self.applications.remove(&key);
        }
    }

    pub fn begin_list(&mut self) {
        let members = self.applications.values_mut().flat_map(|it| it.pods.values_mut());
        members.for_each(|member| member.in_doubt = true);
    }

    /// Forgets the pods that were not added since the list began.
    pub fn end_list(&mut self) {
        self.applications.retain(|_, application| {
            let gone = application.pods.iter().filter(|(_, member)| member.in_doubt);
            for id in gone.map(|(&id, _)| id).collect::<Vec<_>>() {
                application.remove(id);
            }
            !application.pods.is_empty()
        });
    }
}

impl Application {
    fn remove(&mut self, id: u64) {
        if let Some(member) = self.pods.remove(&id) {
            let total = self.total(member.profile);
            total.live -= 1;
            total.held = total.held.minus(member.held);
        }
    }

    fn total(&mut self, profile: Option<u32>) -> &mut Fleet {
        let index =
            self.totals.iter().position(|(kind, _)| *kind == profile).unwrap_or_else(|| {
                self.totals.push((profile, Fleet::default()));
                self.totals.len() - 1
            });
        &mut self.totals[index].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::{Limit, Origin, Place, Stage};

    fn pod(role: Role, mib: u64) -> Pod {
        let mut pod = Pod::new(role, Stage::Actual);
        let origin = Origin::at(Place::conf("key"));
        pod.memory.limit = Limit::Set(origin.of(Memory::mib(mib)));
        pod
    }

    #[test]
    fn a_fleet_follows_resizes_ends_and_relists_and_remembers_its_peak() {
        let (mut census, executor) = (Census::default(), pod(Role::Executor, 100));
        census.add("ns", "app", "driver", &pod(Role::Driver, 7));
        census.add("ns", "another", "x", &executor);
        for uid in ["a", "b", "c", "a"] {
            census.add("ns", "app", uid, &executor);
        }
        census.add("ns", "app", "b", &pod(Role::Executor, 150));
        census.remove("ns", "app", "c");
        census.remove("ns", "app", "c");
        let summary = |census: &Census| {
            let Fleet { live, most, held, others } = census.fleet("ns", "app", Some(0));
            (live, most, held.limits.whole_mib(), others.whole_mib())
        };
        assert_eq!(summary(&census), (2, 3, 250, 7));

        census.begin_list();
        census.add("ns", "app", "a", &executor);
        census.end_list();
        assert_eq!(summary(&census), (1, 3, 100, 0));
        assert_eq!(census.applications.len(), 1);
    }
}
