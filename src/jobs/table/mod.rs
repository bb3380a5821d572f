//! All that one replica remembers: one table of applications and their pods, and each job's kills.
//!
//! Reviews, pods and stored records go in. Precedents, counts and the updates to write come out.

mod application;
mod attempts;
mod billing;
mod deaths;
mod drivers;
mod fleet;
mod holding;
mod pods;
mod retention;
mod reviews;
mod row;
mod samples;
mod stored;
mod updates;

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use hashlink::LruCache;
use jiff::Timestamp;

use self::application::Application;
pub use self::application::{Address, Identity};
use self::attempts::Attempts;
pub use self::attempts::{Advice, Attempt};
pub use self::billing::CHECKPOINT_PERIOD;
pub use self::deaths::Died;
use self::drivers::Driver;
pub use self::drivers::end_of;
pub use self::fleet::{Commitments, Fleet, Survivors};
use self::holding::Arrivals;
pub use self::holding::{HeldPod, Notebook};
pub use self::pods::{Placed, PodId, Sighting};
pub use self::retention::{MAX_RECORDS, MAX_RECORDS_IN_NAMESPACE, Worth};
pub use self::reviews::{Claim, Part, Recalled};
pub use self::samples::Round;
use self::stored::Shelf;
pub use self::stored::{Revision, Stored};
use self::updates::Due;
pub use self::updates::RecordUpdate;
use super::{JobName, Kills};

/// A keyed hash of the names that identify something, so that finding it allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u64);

pub struct Table {
    hasher: RandomState,
    applications: HashMap<Key, Box<Application>>,
    drivers: HashMap<PodId, Box<Driver>>,
    /// The application of each executor.
    executors: HashMap<PodId, Key>,
    /// Admissions whose pods have yet to be seen.
    claims: LruCache<Key, Claim>,
    attempts: LruCache<Key, Attempts>,
    arrivals: LruCache<Key, Arrivals>,
    /// The jobs that have kills, by namespace and name.
    killed: HashMap<Key, Killed>,
    /// The applications whose records are behind.
    unsaved: HashMap<Key, Due>,
    shelf: Shelf,
}

struct Killed {
    namespace: CompactString,
    job: CompactString,
    kills: Arc<Kills>,
    last_seen: Timestamp,
    unsaved: bool,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            hasher: RandomState::new(),
            applications: HashMap::new(),
            drivers: HashMap::new(),
            executors: HashMap::new(),
            // Anyone who can send a review adds to these three.
            claims: LruCache::new(4000),
            attempts: LruCache::new(8000),
            arrivals: LruCache::new(4000),
            killed: HashMap::new(),
            unsaved: HashMap::new(),
            shelf: Shelf::default(),
        }
    }
}

impl Table {
    pub fn applications(&self) -> usize {
        self.applications.len()
    }

    pub fn kills(&self, namespace: &str, job: &str) -> Option<Arc<Kills>> {
        self.killed.get(&self.key((namespace, job))).map(|killed| killed.kills.clone())
    }

    /// Says whether they hold a new size. Only that is written at once: when a known size last died
    /// goes with the job's next write.
    pub fn add_kills(&mut self, namespace: &str, job: &str, kills: &Kills, now: Timestamp) -> bool {
        let changed = self.merge_kills(namespace, job, kills, now);
        changed.map(|killed| killed.unsaved = true).is_some()
    }

    /// The job, if that added a size to its kills.
    fn merge_kills(
        &mut self,
        namespace: &str,
        job: &str,
        kills: &Kills,
        seen: Timestamp,
    ) -> Option<&mut Killed> {
        if kills.is_empty() {
            return None;
        }
        let killed = self.killed.entry(self.key((namespace, job))).or_insert_with(|| Killed {
            namespace: namespace.into(),
            job: job.into(),
            kills: Arc::default(),
            last_seen: seen,
            unsaved: false,
        });
        killed.last_seen = killed.last_seen.max(seen);
        let mut merged = Kills::clone(&killed.kills);
        merged.merge(kills);
        let before = mem::replace(&mut killed.kills, merged.into());
        (!killed.kills.has_sizes_of(&before)).then_some(killed)
    }

    fn key(&self, names: impl Hash) -> Key {
        Key(self.hasher.hash_one(names))
    }

    fn application(&self, identity: Identity) -> Option<&Application> {
        self.applications.get(&self.key(identity)).map(Box::as_ref)
    }

    /// The best name that is known for the job of an object that calls it `own`.
    fn job_name(&self, identity: Identity, own: JobName) -> JobName {
        let known = match self.application(identity) {
            Some(application) => Some(&application.job),
            None => self.drivers.get(&PodId::of(identity.driver)).and_then(|it| it.job.as_ref()),
        };
        match known {
            // A record does not tell how this run spells its name.
            Some(known) if !own.beats(known) && own.as_str() != known.as_str() => known.clone(),
            _ => own,
        }
    }

    /// The application's summary, which is made if this is the first that is heard of it.
    fn open(&mut self, identity: Identity, job: &JobName, seen: Timestamp) -> &mut Application {
        let (key, driver) = (self.key(identity), PodId::of(identity.driver));
        self.applications.entry(key).or_insert_with(|| {
            let mut application = Application::new(identity, job.clone(), seen);
            if !identity.driver.is_empty() {
                self.drivers.entry(driver).or_default().adopt(key, &mut application, seen);
            }
            application.into()
        })
    }
}
