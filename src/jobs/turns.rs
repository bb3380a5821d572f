//! An order in which no large group crowds out the small ones.

use std::collections::HashMap;
use std::hash::Hash;

/// Sorts by class. Within a class, the first of each group comes before the second of any.
pub(super) fn take_turns<T, Class: Ord + Hash + Copy, Group: Eq + Hash>(
    items: &mut Vec<T>,
    class_and_group: impl Fn(&T) -> (Class, Group),
) {
    let mut turns: HashMap<_, usize> = HashMap::new();
    let with_turn = |item: T| {
        let (class, group) = class_and_group(&item);
        let turn = turns.entry((class, group)).or_default();
        *turn += 1;
        ((class, *turn), item)
    };
    let mut ranked: Vec<_> = items.drain(..).map(with_turn).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    items.extend(ranked.into_iter().map(|(_, item)| item));
}
