//! What was seen a moment ago, in bounded memory.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::jobs::Bounded;

const CAPACITY: usize = 14_000;

/// A set that keeps only hashes, and forgets one after `lifetime` or when crowded.
pub struct Recent {
    lifetime: Duration,
    hasher: RandomState,
    seen: Mutex<Bounded<u64, Instant, CAPACITY>>,
}

impl Recent {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, hasher: RandomState::new(), seen: Mutex::default() }
    }

    /// Says whether it was new.
    pub fn insert(&self, key: impl Hash) -> bool {
        let (key, mut seen) = (self.hasher.hash_one(key), self.lock());
        let is_new = seen.get(&key).is_none_or(|since| since.elapsed() >= self.lifetime);
        if is_new {
            seen.insert(key, Instant::now());
        }
        is_new
    }

    pub fn forget(&self, key: impl Hash) {
        self.lock().remove(&self.hasher.hash_one(key));
    }

    fn lock(&self) -> MutexGuard<'_, Bounded<u64, Instant, CAPACITY>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
