//! What is let go, in memory and among the stored records, and in what order.

use std::cmp::{self, Reverse};
use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::application::{Application, DriverState};
use super::{Key, PodId, RecordUpdate, Revision, Table};
use crate::jobs::record::has_expired;
use crate::jobs::standing::has_lapsed;
use crate::jobs::turns::take_turns;
use crate::jobs::{Precedent, Standing};

pub const MAX_RECORDS: usize = 5000;
pub const MAX_RECORDS_IN_NAMESPACE: usize = 1000;
/// No record is created this close to a cap, since other replicas may be creating some too.
const MARGIN: usize = 100;

/// For applications that have no pod. The others are bounded by the cluster's pods.
const IDLE_APPLICATIONS: Caps = Caps { in_namespace: 2000, in_all: 10_000 };
const KILLED_JOBS: Caps = Caps { in_namespace: MAX_RECORDS_IN_NAMESPACE, in_all: MAX_RECORDS };

/// An application that has ended is kept this long, so that a late pod or an old copy of its
/// record does not bring its precedent back.
pub(super) const AFTER_END: SignedDuration = SignedDuration::from_mins(10);

/// What would be lost with something. The least is let go first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Worth {
    History,
    /// Or one that `warn` held back. An audit that missed it would give a false all-clear.
    Refusal,
    Kills,
    /// It has no pod now, and may scale up from zero.
    Precedent,
    Running,
}

#[derive(Clone, Copy)]
struct Caps {
    in_namespace: usize,
    in_all: usize,
}

struct Expendable<'a, T> {
    item: T,
    namespace: &'a str,
    worth: Worth,
    /// For a precedent.
    size: Option<Precedent>,
    last_seen: Timestamp,
}

impl Application {
    fn idle_size(&self) -> Option<Precedent> {
        self.standings.iter().find_map(Standing::precedent).filter(|_| !self.is_running())
    }

    pub(super) fn worth(&self) -> Worth {
        match (self.is_running(), self.has_precedent()) {
            (true, _) => Worth::Running,
            (false, true) => Worth::Precedent,
            (false, false) if self.run.holds_refusal() => Worth::Refusal,
            (false, false) => Worth::History,
        }
    }
}

impl Table {
    /// Past these counts, records are deleted before they expire.
    pub const KEPT_RECORDS: usize = MAX_RECORDS - 2 * MARGIN;
    pub const KEPT_RECORDS_IN_NAMESPACE: usize = MAX_RECORDS_IN_NAMESPACE - 2 * MARGIN;

    /// Keeps the running applications' records fresh, and the rest of memory within its caps.
    pub fn sweep(&mut self, now: Timestamp) {
        let (mut stale, mut gone, mut idle) = (Vec::new(), Vec::new(), Vec::new());
        for (&item, application) in &self.applications {
            let (namespace, last_seen) = (&*application.namespace, application.last_seen);
            let is_over = if application.standings.is_empty() {
                now.duration_since(last_seen) > AFTER_END
            } else {
                has_lapsed(last_seen, now)
            };
            if application.is_running() {
                stale.extend(application.is_stale(now).then_some(item));
            } else if is_over {
                gone.push(item);
            } else {
                let (worth, size) = (application.worth(), application.idle_size());
                idle.push(Expendable { item, namespace, worth, size, last_seen });
            }
        }
        gone.extend(IDLE_APPLICATIONS.excess(idle).map(|candidate| candidate.item));
        for key in gone {
            self.close(key);
        }
        for key in stale {
            self.changed(key, now);
        }
        self.drivers.retain(|_, driver| {
            let is_running = matches!(driver.state, DriverState::Running(_));
            is_running
                || driver.row.is_some_and(|it| it.died.is_some())
                || !driver.applications.is_empty()
        });

        self.killed.retain(|_, killed| !has_expired(killed.last_seen, true, now));
        let killed = self.killed.iter().map(|(&item, killed)| Expendable {
            item,
            namespace: &killed.namespace,
            worth: Worth::Kills,
            size: None,
            last_seen: killed.last_seen,
        });
        let gone = KILLED_JOBS.excess(killed.collect()).map(|candidate| candidate.item);
        for key in gone.collect::<Vec<_>>() {
            self.killed.remove(&key);
        }
    }

    /// Whether the record exists, or the caps allow one more.
    pub fn has_room(&self, update: &RecordUpdate) -> bool {
        !self.is_crowded(&update.namespace)
            || self.has_record(&update.namespace, &update.record.job)
    }

    /// Whether a record must be deleted before another is created there.
    pub fn is_crowded(&self, namespace: &str) -> bool {
        let in_namespace = self.shelf.counts.get(namespace).copied().unwrap_or_default();
        in_namespace >= MAX_RECORDS_IN_NAMESPACE - MARGIN || self.records() >= MAX_RECORDS - MARGIN
    }

    /// The records to delete: those that have expired, and enough others to make room for new ones.
    /// A running job's record goes only if that is the one way to stay within a cap.
    pub fn surplus_records(&self, now: Timestamp) -> Vec<Revision> {
        let mut worthiest: HashMap<Key, &Application> = HashMap::new();
        for application in self.applications.values() {
            let record = self.record_key(&application.namespace, application.job.as_str());
            let known = worthiest.entry(record).or_insert(application);
            *known = cmp::max_by_key(*known, application, |it| (it.worth(), it.last_seen));
        }
        let (mut surplus, mut kept) = (Vec::new(), Vec::new());
        for (key, entry) in &self.shelf.entries {
            let least = match (entry.has_kills, entry.holds_refusal) {
                (true, _) => Worth::Kills,
                (false, true) => Worth::Refusal,
                (false, false) => Worth::History,
            };
            let worth = worthiest.get(key).map_or(least, |it| it.worth().max(least));
            let size = worthiest.get(key).and_then(|it| it.idle_size());
            let (item, last_seen) = (&entry.revision, entry.last_seen);
            if worth != Worth::Running && has_expired(last_seen, entry.has_kills, now) {
                surplus.push(item.clone());
            } else {
                kept.push(Expendable { item, namespace: &item.namespace, worth, size, last_seen });
            }
        }
        let caps =
            Caps { in_namespace: Self::KEPT_RECORDS_IN_NAMESPACE, in_all: Self::KEPT_RECORDS };
        let crowding = caps.excess(kept);
        let (running, idle): (Vec<_>, Vec<_>) = crowding.partition(|it| it.worth == Worth::Running);
        surplus.extend(idle.into_iter().map(|candidate| candidate.item.clone()));
        // These are what is left over the lower caps, so the margins are all that they may take.
        let margins = Caps { in_namespace: 2 * MARGIN, in_all: 2 * MARGIN };
        surplus.extend(margins.excess(running).map(|candidate| candidate.item.clone()));
        surplus
    }

    pub(super) fn close(&mut self, key: Key) {
        self.unsaved.remove(&key);
        let Some(application) = self.applications.remove(&key) else { return };
        for id in application.executors.keys() {
            self.executors.remove(id);
        }
        if let Some(driver) = self.drivers.get_mut(&PodId::of(&application.run.driver)) {
            driver.applications.retain(|&owned| owned != key);
        }
    }
}

impl Caps {
    /// Those that do not fit. Among those of the least worth, the first to go is the oldest of the
    /// commonest size in the fullest namespace.
    fn excess<T>(self, mut all: Vec<Expendable<T>>) -> impl Iterator<Item = Expendable<T>> {
        all.sort_by_key(|candidate| Reverse(candidate.last_seen));
        take_turns(&mut all, |it| (Reverse(it.worth), (it.namespace, it.size)));
        take_turns(&mut all, |it| (Reverse(it.worth), it.namespace));
        let (mut in_all, mut in_namespaces) = (0, HashMap::<&str, usize>::new());
        all.into_iter().filter(move |candidate| {
            let in_namespace = in_namespaces.entry(candidate.namespace).or_default();
            let fits = *in_namespace < self.in_namespace && in_all < self.in_all;
            *in_namespace += usize::from(fits);
            in_all += usize::from(fits);
            !fits
        })
    }
}
