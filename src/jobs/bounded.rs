//! A map for what anyone may add to.

use std::collections::HashMap;
use std::hash::Hash;
use std::mem;

/// Holds at most `CAPACITY` entries. When it is full, it forgets the older half.
pub struct Bounded<K, V, const CAPACITY: usize> {
    newer: HashMap<K, V>,
    older: HashMap<K, V>,
}

impl<K, V, const CAPACITY: usize> Default for Bounded<K, V, CAPACITY> {
    fn default() -> Self {
        Self { newer: HashMap::new(), older: HashMap::new() }
    }
}

impl<K: Eq + Hash, V, const CAPACITY: usize> Bounded<K, V, CAPACITY> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.newer.get(key).or_else(|| self.older.get(key))
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.newer.get_mut(key).or_else(|| self.older.get_mut(key))
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.remove(&key);
        if self.newer.len() >= CAPACITY / 2 {
            self.older = mem::take(&mut self.newer);
        }
        self.newer.insert(key, value);
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.newer.remove(key).or_else(|| self.older.remove(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_lasts_until_it_is_crowded_out() {
        let mut map = Bounded::<_, _, 4>::default();
        (0..5).for_each(|key| map.insert(key, key));
        assert_eq!([1, 2, 4].map(|key| map.remove(&key)), [None, Some(2), Some(4)]);
        assert_eq!([2, 3].map(|key| map.get(&key)), [None, Some(&3)]);
    }
}
