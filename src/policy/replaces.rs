//! Which policies replace the bounds of which.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Policy;

/// Policies are known by their position in the order of precedence.
#[derive(Clone, Debug, Default)]
pub(super) struct Replacements {
    /// For each policy, those that replace it.
    replacers: Vec<Vec<usize>>,
    /// Policies whose `replaces` leads back to them, and so is ignored.
    in_cycle: HashSet<usize>,
}

impl Replacements {
    pub fn among(policies: &[Arc<Policy>]) -> Self {
        // A policy from a file may have the name of a stored one.
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, policy) in policies.iter().enumerate() {
            by_name.entry(&policy.name).or_default().push(index);
        }
        let named_by = |policy: &Arc<Policy>| -> Vec<usize> {
            let found = policy.spec.replaces.iter().filter_map(|name| by_name.get(name.as_str()));
            found.flatten().copied().collect()
        };
        let replaced: Vec<_> = policies.iter().map(named_by).collect();

        let mut all = Self { replacers: vec![Vec::new(); policies.len()], ..Self::default() };
        for (index, targets) in replaced.iter().enumerate() {
            if leads_back(&replaced, index) {
                all.in_cycle.insert(index);
            } else {
                for &target in targets {
                    all.replacers[target].push(index);
                }
            }
        }
        all
    }

    pub fn replacers_of(&self, index: usize) -> &[usize] {
        &self.replacers[index]
    }

    pub fn is_in_cycle(&self, index: usize) -> bool {
        self.in_cycle.contains(&index)
    }
}

fn leads_back(replaced: &[Vec<usize>], start: usize) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), replaced[start].clone());
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            pending.extend(&replaced[index]);
        }
    }
    seen.contains(&start)
}
