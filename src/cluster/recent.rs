//! What was seen a moment ago, in bounded memory.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Entries in each of the two generations.
const CAPACITY: usize = 7000;

/// A map that keeps only its keys' hashes, and forgets an entry after `lifetime` or when crowded.
pub struct Recent<V> {
    lifetime: Duration,
    hasher: RandomState,
    generations: Mutex<[HashMap<u64, (Instant, V)>; 2]>,
}

impl<V: Copy> Recent<V> {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, hasher: RandomState::new(), generations: Mutex::default() }
    }

    pub fn get(&self, key: impl Hash) -> Option<V> {
        self.find(&self.lock(), self.hasher.hash_one(key))
    }

    /// Keeps `value` unless the key is already there, and says whether it was new.
    pub fn insert(&self, key: impl Hash, value: V) -> bool {
        let (key, mut generations) = (self.hasher.hash_one(key), self.lock());
        if self.find(&generations, key).is_some() {
            return false;
        }
        let [young, old] = &mut *generations;
        if young.len() >= CAPACITY {
            mem::swap(young, old);
            young.clear();
        }
        young.insert(key, (Instant::now(), value));
        true
    }

    pub fn forget(&self, key: impl Hash) {
        let key = self.hasher.hash_one(key);
        for generation in self.lock().iter_mut() {
            generation.remove(&key);
        }
    }

    fn find(&self, generations: &[HashMap<u64, (Instant, V)>; 2], key: u64) -> Option<V> {
        let (since, value) = generations.iter().find_map(|generation| generation.get(&key))?;
        (since.elapsed() < self.lifetime).then_some(*value)
    }

    fn lock(&self) -> MutexGuard<'_, [HashMap<u64, (Instant, V)>; 2]> {
        self.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_lasts_until_it_expires_or_is_crowded_out() {
        let recent = Recent::new(Duration::MAX);
        assert!((0..=2 * CAPACITY).all(|key| recent.insert(key, key)));
        assert_eq!([recent.get(0_usize), recent.get(CAPACITY)], [None, Some(CAPACITY)]);
        assert!(!recent.insert(CAPACITY, 0));

        let fleeting = Recent::new(Duration::ZERO);
        assert!(fleeting.insert("key", ()) && fleeting.insert("key", ()));
    }
}
