//! Spark's settings, with where each was written.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::values::Parsed;
use crate::text;
use crate::workload::{Carrier, Origin, Place, Problems, Source, Sourced, Unreadable};

#[derive(Clone, Debug)]
pub struct Settings {
    entries: BTreeMap<String, Entry>,
    /// Where the submitter would write a key that is not set.
    place_for: fn(&str) -> Place,
}

#[derive(Clone, Debug)]
struct Entry {
    /// `None` for a value that is there but could not be read.
    value: Option<String>,
    place: Place,
}

/// The result of reading a setting.
#[derive(Clone)]
pub enum Read<T> {
    Unset,
    /// It is set, but invalid or unreadable. A problem says which.
    Unknown,
    Set(Sourced<T>),
}

impl<T> Read<T> {
    pub fn known(self) -> Option<Sourced<T>> {
        match self {
            Self::Set(value) => Some(value),
            Self::Unset | Self::Unknown => None,
        }
    }

    pub fn or_else(self, fallback: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Unset => fallback(),
            read => read,
        }
    }

    /// The value, or `default` if it is not set. `None` if it is unknown.
    pub fn value_or(self, default: T) -> Option<T> {
        match self {
            Self::Unset => Some(default),
            read => read.known().map(|read| read.value),
        }
    }
}

impl<T> From<Option<Sourced<T>>> for Read<T> {
    fn from(value: Option<Sourced<T>>) -> Self {
        value.map_or(Self::Unknown, Self::Set)
    }
}

impl Default for Settings {
    /// Settings in spark-submit's terms.
    fn default() -> Self {
        Self::in_terms(|key| Place::Conf(text::name(key).into_owned().into()))
    }
}

impl Settings {
    pub fn in_terms(place_for: fn(&str) -> Place) -> Self {
        Self { entries: BTreeMap::new(), place_for }
    }

    /// Spark drops keys that are not its own.
    pub fn set(&mut self, key: &str, value: &str) {
        if key.starts_with("spark.") {
            self.set_at(key, Some(value), (self.place_for)(key));
        }
    }

    pub fn set_at(&mut self, key: &str, value: Option<&str>, place: Place) {
        let value = value.map(|value| value.trim().to_owned());
        self.entries.insert(key.to_owned(), Entry { value, place });
    }

    /// Takes all of `other`, which wins.
    pub fn overlay(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.entries.get(key)?.value.as_deref()
    }

    /// The keys under a prefix, without it.
    pub fn keys_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let from = self.entries.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map_while(move |(key, _)| key.strip_prefix(prefix))
    }

    /// Where a value must be written to take effect: a flag beats `--conf`, and a field `sparkConf`.
    pub fn place(&self, key: &str) -> Place {
        self.entries.get(key).map_or_else(|| (self.place_for)(key), |entry| entry.place.clone())
    }

    pub fn origin(&self, key: &str) -> Origin {
        let source = if self.has(key) { Source::Stated } else { Source::SparkDefault };
        Origin::new(source, self.place(key)).carried_by(Carrier::Setting)
    }

    pub fn read<T>(
        &self,
        key: &str,
        problems: &mut Problems,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Read<T> {
        if !self.has(key) {
            return Read::Unset;
        }
        let Some(text) = self.text(key) else {
            return Read::Unknown;
        };
        // Spark expands `${...}` in settings, and a shell expands much more.
        if text.contains(['$', '`']) {
            let why = "it refers to a variable that is expanded later";
            problems.unreadable.push(Unreadable::new(self.place(key), why));
            return Read::Unknown;
        }
        problems.accept(self.origin(key), Some(text), parse(text)).into()
    }

    pub fn read_or<T>(
        &self,
        key: &str,
        default: T,
        problems: &mut Problems,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Option<Sourced<T>> {
        self.read(key, problems, parse).or_else(|| Read::Set(self.origin(key).of(default))).known()
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for Settings {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut settings = Self::default();
        for (key, value) in pairs {
            settings.set(key.as_ref(), value.as_ref());
        }
        settings
    }
}
