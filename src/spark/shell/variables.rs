//! What is known of a script's variables at one point in it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::{UNKNOWN, UNKNOWN_WORDS, Variable};

/// Where `$1` and on are kept.
pub const ARGUMENTS: &str = "@";

/// A longer `IFS` is ignored, since each character of a word is compared with all of it.
const MAX_SEPARATORS: usize = 8;

/// A plain variable is an array of one.
pub type Value = Vec<String>;

pub struct Variables<'a> {
    inherited: &'a dyn Fn(&str) -> Option<String>,
    values: HashMap<String, Assigned>,
    exported: BTreeSet<String>,
    /// The variables that a test has read. They count as unknown in the code that it guards.
    doubted: BTreeSet<String>,
    /// Each assignment's name and the value before it, in order.
    journal: Vec<(String, Option<Value>)>,
    /// Counts each `source` and `eval`. Those may set anything, so older values are unknown.
    era: usize,
}

struct Assigned {
    value: Option<Value>,
    era: usize,
}

/// A point from which the script may or may not run on.
#[derive(Clone, Copy)]
pub struct Branch(usize);

pub fn is_name(text: &str) -> bool {
    !text.is_empty()
        && name_length(text) == text.len()
        && !text.starts_with(|c: char| c.is_ascii_digit())
}

pub fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// The variables that `text` refers to.
pub fn named_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('$').skip(1).map(|rest| {
        let rest = rest.trim_start_matches('{');
        let is_argument = rest.starts_with(|c: char| c.is_ascii_digit() || "@*#".contains(c));
        if is_argument { ARGUMENTS } else { &rest[..name_length(rest)] }
    })
}

pub fn size(value: &[String]) -> usize {
    value.iter().map(|word| word.len() + size_of::<String>()).sum()
}

impl<'a> Variables<'a> {
    pub fn new(inherited: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self {
            inherited,
            values: HashMap::new(),
            exported: BTreeSet::new(),
            doubted: BTreeSet::new(),
            journal: Vec::new(),
            era: 0,
        }
    }

    /// `None` if nothing is known of it.
    pub fn get(&self, name: &str) -> Option<Cow<'_, [String]>> {
        match self.values.get(name) {
            _ if self.doubted.contains(name) => None,
            Some(assigned) if assigned.era == self.era => assigned.value.as_deref().map(Cow::from),
            None if self.era == 0 => (self.inherited)(name).map(|value| vec![value].into()),
            _ => None,
        }
    }

    /// The characters in `IFS`, if the script sets it and it would not split [`UNKNOWN`] or its like.
    pub fn separators(&self) -> &str {
        let stated = self.values.get("IFS").and_then(|it| it.value.as_ref()?.first());
        let is_usable = |it: &&String| it.len() <= MAX_SEPARATORS && !it.contains(['$', '?', '@']);
        stated.filter(is_usable).map_or(" \t\n", String::as_str)
    }

    pub fn is_empty(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.iter().all(String::is_empty))
    }

    pub fn doubt(&mut self, name: &str) {
        self.doubted.insert(name.into());
    }

    pub fn end_doubts(&mut self) {
        self.doubted.clear();
    }

    /// Returns the size of the value that it replaces, which had to be copied.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> usize {
        // A variable that came from the environment stays in it.
        if !self.values.contains_key(name) && (self.inherited)(name).is_some() {
            self.export(name);
        }
        let old = self.get(name).map(Cow::into_owned);
        let copied = old.as_deref().map_or(0, size);
        self.journal.push((name.into(), old));
        self.values.insert(name.into(), Assigned { value, era: self.era });
        copied
    }

    pub fn export(&mut self, name: &str) {
        self.exported.insert(name.into());
    }

    pub fn exported(&self) -> impl Iterator<Item = Variable> {
        let assigned = self.exported.iter().filter(|name| self.values.contains_key(*name));
        assigned.map(|name| (name.clone(), self.get(name).as_deref().and_then(known_text)))
    }

    pub fn exported_count(&self) -> usize {
        self.exported.len()
    }

    pub fn forget_all(&mut self) {
        self.era += 1;
    }

    pub fn branch(&self) -> Branch {
        Branch(self.journal.len())
    }

    /// Keeps of each variable only what holds whether or not the branch ran. Returns the work done.
    pub fn join(&mut self, branch: Branch) -> usize {
        let mut seen = BTreeSet::new();
        let mut work = 0;
        for (name, before) in self.journal.split_off(branch.0) {
            work += name.len() + before.as_deref().map_or(0, size);
            if seen.insert(name.clone()) {
                let value = before.as_ref().zip(self.get(&name));
                let value = value.and_then(|(before, after)| common(before, &after));
                self.values.insert(name.clone(), Assigned { value, era: self.era });
                self.journal.push((name, before));
            }
        }
        work
    }
}

pub fn known_text(value: &[String]) -> Option<String> {
    value.first().filter(|text| !text.contains(UNKNOWN) && !text.contains(UNKNOWN_WORDS)).cloned()
}

/// Scripts often add to a list of options under a condition. Those from before are still known.
fn common(before: &[String], after: &[String]) -> Option<Value> {
    match (before, after) {
        _ if before == after => Some(before.to_vec()),
        ([old], [new]) if new.strip_prefix(old).is_some_and(|added| added.starts_with(' ')) => {
            Some(vec![format!("{old} {UNKNOWN_WORDS}")])
        }
        _ if !before.is_empty() && after.starts_with(before) => {
            Some(before.iter().cloned().chain([UNKNOWN_WORDS.into()]).collect())
        }
        _ => None,
    }
}
