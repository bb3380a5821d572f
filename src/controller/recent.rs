//! What was seen a moment ago, in bounded memory.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashlink::LruCache;

const CAPACITY: usize = 14_000;

/// A set that keeps only hashes, and forgets one after `lifetime` or when crowded.
pub struct Recent {
    lifetime: Duration,
    hasher: RandomState,
    seen: Mutex<LruCache<u64, Instant>>,
}

impl Recent {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, hasher: RandomState::new(), seen: LruCache::new(CAPACITY).into() }
    }

    /// Says whether it was new.
    pub fn insert(&self, key: impl Hash) -> bool {
        let (key, mut seen) = (self.hasher.hash_one(key), self.lock());
        let is_new = seen.peek(&key).is_none_or(|since| since.elapsed() >= self.lifetime);
        if is_new {
            seen.insert(key, Instant::now());
        }
        is_new
    }

    pub fn contains(&self, key: impl Hash) -> bool {
        let since = self.lock().peek(&self.hasher.hash_one(key)).copied();
        since.is_some_and(|since| since.elapsed() < self.lifetime)
    }

    pub fn forget(&self, key: impl Hash) {
        self.lock().remove(&self.hasher.hash_one(key));
    }

    fn lock(&self) -> MutexGuard<'_, LruCache<u64, Instant>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
