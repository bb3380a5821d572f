//! The records that are stored. Of each, only what verdicts and the caps need is kept.

use std::collections::HashMap;

use compact_str::CompactString;
use jiff::Timestamp;

use super::application::Losses;
use super::{Identity, Key, Table};
use crate::jobs::standing::has_lapsed;
use crate::jobs::{JobName, Record, Run, record_name};

/// A record as the API server has it.
#[derive(Clone, Debug)]
pub struct Stored {
    pub revision: Revision,
    pub created: Timestamp,
    /// Or how it is damaged.
    pub record: Result<Record, String>,
}

/// One state of one stored record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    pub namespace: CompactString,
    pub name: CompactString,
    pub uid: CompactString,
    pub resource_version: CompactString,
}

/// The stored records, by namespace and name.
#[derive(Default)]
pub(super) struct Shelf {
    pub entries: HashMap<Key, Summary>,
    /// How many each namespace has.
    pub counts: HashMap<CompactString, usize>,
}

pub(super) struct Summary {
    pub revision: Revision,
    pub last_seen: Timestamp,
    pub has_kills: bool,
    pub holds_refusal: bool,
    job: CompactString,
    current_job: CompactString,
    /// Those whose precedents it holds.
    applications: Vec<Key>,
}

impl Shelf {
    fn insert(&mut self, key: Key, entry: Summary) {
        self.remove(key);
        *self.counts.entry(entry.revision.namespace.clone()).or_default() += 1;
        self.entries.insert(key, entry);
    }

    fn remove(&mut self, key: Key) -> Option<Summary> {
        let entry = self.entries.remove(&key)?;
        match self.counts.get_mut(&entry.revision.namespace) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = self.counts.remove(&entry.revision.namespace),
        }
        Some(entry)
    }
}

impl Table {
    pub fn records(&self) -> usize {
        self.shelf.entries.len()
    }

    pub fn has_record(&self, namespace: &str, job: &str) -> bool {
        self.shelf.entries.contains_key(&self.record_key(namespace, job))
    }

    /// Takes in what a record says.
    pub fn stored(&mut self, stored: &Stored, now: Timestamp) {
        let Stored { revision, created, record } = stored;
        let key = self.key((&*revision.namespace, &*revision.name));
        if self.shelf.entries.get(&key).is_some_and(|old| old.revision.uid != revision.uid) {
            self.forget(key);
        }
        let damaged = Record::new("", *created);
        let record = record.as_ref().unwrap_or(&damaged);
        // A date in the future would keep it for ever.
        let last_seen = record.last_seen.min(now);
        // 0.2.0 did not say whether a date in a name was the job's own choice, so both may be meant.
        for job in [&record.job, record.current_job()] {
            self.merge_kills(&revision.namespace, job, &record.kills, last_seen);
        }
        let entry = Summary {
            revision: revision.clone(),
            last_seen,
            has_kills: !record.kills.is_empty(),
            holds_refusal: record.holds_refusal(),
            job: record.job.as_str().into(),
            current_job: record.current_job().into(),
            applications: self.merge_precedents(&revision.namespace, record, now),
        };
        self.shelf.insert(key, entry);
        self.merge_runs(&revision.namespace, record, now);
    }

    pub fn record_gone(&mut self, namespace: &str, name: &str) {
        self.forget(self.key((namespace, name)));
    }

    pub(super) fn record_key(&self, namespace: &str, job: &str) -> Key {
        self.key((namespace, &*record_name(job)))
    }

    /// Whether a stored record has this application's precedents.
    pub(super) fn is_recorded(&self, key: Key) -> bool {
        let record = self.applications.get(&key).and_then(|application| {
            self.shelf
                .entries
                .get(&self.record_key(&application.namespace, application.job.as_str()))
        });
        record.is_some_and(|entry| entry.applications.contains(&key))
    }

    /// Gives the applications that the record has precedents for.
    fn merge_precedents(&mut self, namespace: &str, record: &Record, now: Timestamp) -> Vec<Key> {
        let mut keys = Vec::new();
        for theirs in &record.precedents {
            let identity = Identity { namespace, id: &theirs.application, driver: &theirs.driver };
            if !identity.is_valid()
                || (!theirs.ends_with_driver && has_lapsed(theirs.last_seen, now))
            {
                continue;
            }
            let job = JobName::recorded(record, identity.id);
            let last_seen = theirs.last_seen.min(now);
            let application = self.open(identity, &job, last_seen);
            application.rename(&job);
            application.last_seen = application.last_seen.max(last_seen);
            if let Some(ours) = application.standing_mut(theirs.profile) {
                ours.merge(theirs);
            }
            if theirs.ends_with_driver {
                self.expect_driver(identity.driver, now);
            }
            keys.push(self.key(identity));
        }
        keys
    }

    /// An open run is followed from here on, so that it is closed even if its pods have all gone.
    fn merge_runs(&mut self, namespace: &str, record: &Record, now: Timestamp) {
        for run in &record.runs {
            // In a run that 0.2.0 stored, only the precedent names the driver.
            let precedent = record.precedents.iter().find(|it| it.application == run.application);
            let driver = precedent
                .filter(|_| run.driver.is_empty() && run.ended.is_none())
                .map_or(&run.driver, |it| &it.driver);
            let identity = Identity { namespace, id: &run.application, driver };
            let is_known = self.applications.contains_key(&self.key(identity));
            if !(is_known || run.is_open() && identity.is_valid()) {
                continue;
            }
            let application = self.open(
                identity,
                &JobName::recorded(record, identity.id),
                record.last_seen.min(now),
            );
            let is_another = run.driver.is_empty()
                && application.run.verdict.is_some()
                && !application.run.is_same_as(run);
            if is_another {
                continue;
            }
            application.adopt(run);
            if !application.is_running() {
                let Run { oom_kills, heap_failures, evictions, .. } = application.run;
                application.losses = Losses { oom_kills, heap_failures, evictions };
                // A run that 0.2.0 stored does not say when its last death was.
                let unstated = (run.oom_kills > 0).then_some(record.last_seen);
                application.counted_until = run.last_death.or(unstated);
            }
        }
    }

    /// An application that is running keeps its precedents, whatever happens to its record.
    fn forget(&mut self, key: Key) {
        let Some(entry) = self.shelf.remove(key) else {
            return;
        };
        self.killed.remove(&self.key((&*entry.revision.namespace, &*entry.job)));
        if entry.has_kills && entry.current_job != entry.job {
            let job = (&*entry.revision.namespace, &*entry.current_job);
            let mut others = self.shelf.entries.values().filter(|it| it.has_kills);
            if !others.any(|it| (&*it.revision.namespace, &*it.current_job) == job) {
                self.killed.remove(&self.key(job));
            }
        }
        for key in entry.applications {
            if self.applications.get(&key).is_some_and(|application| !application.is_running()) {
                self.close(key);
            }
        }
    }
}
