//! Spark's settings, with where each was written.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::keys;
use super::values::{self, Parsed};
use crate::text;
use crate::workload::{Carrier, Edit, Origin, Place, Problems, Source, Sourced, Unreadable};

#[derive(Clone, Debug)]
pub struct Settings {
    by_key: BTreeMap<String, Setting>,
    /// Where the submitter would write a key that is not set.
    place_for: fn(&str) -> Place,
    /// The exceptions to `place_for`.
    reserved: Vec<(&'static str, Place)>,
    /// A defaults file that cannot be seen, an operator's or an image's, may set more keys.
    pub has_unseen_defaults: bool,
    /// Some values came from variables, which are not ours to show.
    pub is_confidential: bool,
}

#[derive(Clone, Debug)]
struct Setting {
    /// `None` for a value that is there but could not be read.
    value: Option<String>,
    source: Source,
    place: Place,
    misfit: Option<Box<Misfit>>,
}

/// Why an operator's schema rejects a field, even if Spark would take its value.
#[derive(Clone, Debug)]
pub struct Misfit {
    /// Completes "... is invalid: ".
    pub reason: String,
    pub replacement: String,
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
        Self {
            by_key: BTreeMap::new(),
            place_for,
            reserved: Vec::new(),
            has_unseen_defaults: false,
            is_confidential: false,
        }
    }

    /// Drops a key that does not start with `spark.`, as Spark does. If only a stray non-ASCII
    /// character comes before that, the key is kept so that it can be reported.
    pub fn set(&mut self, key: &str, value: &str) {
        if key.trim_start_matches(|c: char| !c.is_ascii()).starts_with("spark.") {
            self.set_at(key, Some(value), (self.place_for)(key));
        }
    }

    pub fn set_at(&mut self, key: &str, value: Option<&str>, place: Place) {
        self.set_from(key, value, Source::Stated, place);
    }

    pub fn set_from(&mut self, key: &str, value: Option<&str>, source: Source, place: Place) {
        let value = value.map(|value| value.trim_matches(|c| c <= ' ').to_owned());
        self.by_key.insert(key.to_owned(), Setting { value, source, place, misfit: None });
    }

    /// Makes the edit, if it is to a setting.
    pub fn follow(&mut self, Edit { place, value }: &Edit) -> bool {
        let written = self.by_key.iter().find(|(_, setting)| setting.place == *place);
        let key = match (written, place) {
            (Some((key, _)), _) => key.clone(),
            (None, Place::Conf(key)) => key.to_string(),
            (None, _) => match keys::sizing().find(|key| self.place(key) == *place) {
                Some(key) => key.into(),
                None => return false,
            },
        };
        match value {
            Some(value) => self.set_at(&key, Some(value), place.clone()),
            None => drop(self.by_key.remove(&key)),
        }
        true
    }

    /// Makes the value that `key` now has invalid.
    pub fn reject(&mut self, key: &str, misfit: Misfit) {
        if let Some(setting) = self.by_key.get_mut(key) {
            setting.misfit = Some(Box::new(misfit));
        }
    }

    /// Leaves `key` unset, and makes this the place to write it.
    pub fn reserve(&mut self, key: &'static str, place: Place) {
        self.reserved.push((key, place));
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    pub fn is_rejected(&self, key: &str) -> bool {
        self.by_key.get(key).is_some_and(|setting| setting.misfit.is_some())
    }

    /// For settings of which a part could not be read: a size that is not set becomes unknown,
    /// where it would have been Spark's default.
    pub fn mark_incomplete(&mut self) {
        self.has_unseen_defaults = true;
        let of_roles = [&keys::DRIVER, &keys::EXECUTOR].into_iter().flat_map(|role| {
            [role.cores, role.memory, role.overhead, role.cpu_request, role.cpu_limit]
        });
        let shared = [keys::INSTANCES, keys::DYNAMIC_MAX, keys::CORES_MAX, keys::OFF_HEAP_SIZE];
        for key in of_roles.chain(shared) {
            if !self.has(key) {
                self.set_at(key, None, self.place(key));
            }
        }
    }

    /// Takes all of `other`, which wins.
    pub fn overlay(&mut self, other: Self) {
        self.by_key.extend(other.by_key);
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn has(&self, key: &str) -> bool {
        self.by_key.contains_key(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.by_key.get(key)?.value.as_deref()
    }

    /// The keys under a prefix, without it.
    pub fn keys_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let from = self.by_key.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map_while(move |(key, _)| key.strip_prefix(prefix))
    }

    /// The keys whose values could be read, with those values.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.by_key
            .iter()
            .filter_map(|(key, setting)| Some((key.as_str(), setting.value.as_deref()?)))
    }

    /// Where a value must be written to take effect: a flag beats `--conf`, and a field `sparkConf`.
    pub fn place(&self, key: &str) -> Place {
        let written = self.by_key.get(key).map(|setting| &setting.place);
        let reserved = || self.reserved.iter().find(|(it, _)| *it == key).map(|(_, place)| place);
        written.or_else(reserved).map_or_else(|| (self.place_for)(key), Place::clone)
    }

    pub fn origin(&self, key: &str) -> Origin {
        let source =
            self.by_key.get(key).map_or(Source::SparkDefault, |setting| setting.source.clone());
        Origin::new(source, self.place(key)).carried_by(Carrier::Setting)
    }

    pub fn read<T>(
        &self,
        key: &str,
        problems: &mut Problems,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Read<T> {
        let Some(setting) = self.by_key.get(key) else {
            return Read::Unset;
        };
        let Some(text) = &setting.value else {
            return Read::Unknown;
        };
        if values::is_placeholder(values::without_comment(text)) {
            problems
                .unreadable
                .push(Unreadable::new(setting.place.clone(), values::FILLED_IN_LATER));
            return Read::Unknown;
        }
        let parsed =
            values::parse_as_meant(text, parse).and_then(|value| match setting.misfit.as_deref() {
                Some(Misfit { reason, replacement }) => {
                    Err(values::reject(reason, replacement).meaning(Some(value), false))
                }
                None => Ok(value),
            });
        let shown = (!self.is_confidential).then_some(text.as_str());
        problems.accept(self.origin(key), shown, parsed).into()
    }

    pub fn read_or<T>(
        &self,
        key: &str,
        default: T,
        problems: &mut Problems,
        parse: impl Fn(&str) -> Parsed<T>,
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
