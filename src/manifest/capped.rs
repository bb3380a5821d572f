//! A list with a limit, for items that take tens of times more memory than `{}` does.

use std::fmt;
use std::ops::Deref;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

/// The first `MAX` items. Whoever needs them all must ask [`Self::is_cut`].
#[derive(Clone, Debug, Default)]
pub struct Capped<T, const MAX: usize> {
    items: Vec<T>,
    is_cut: bool,
}

impl<T, const MAX: usize> Capped<T, MAX> {
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }
}

impl<T, const MAX: usize> From<T> for Capped<T, MAX> {
    fn from(item: T) -> Self {
        Self { items: vec![item], is_cut: false }
    }
}

impl<T, const MAX: usize> Deref for Capped<T, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for Capped<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self { items: Vec::new(), is_cut: false })
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> de::Visitor<'de> for Capped<T, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while self.items.len() < MAX {
            let Some(item) = list.next_element()? else {
                return Ok(self);
            };
            self.items.push(item);
        }
        while list.next_element::<IgnoredAny>()?.is_some() {
            self.is_cut = true;
        }
        Ok(self)
    }
}
