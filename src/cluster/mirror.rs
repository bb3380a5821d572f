//! Keeps only what verdicts need of each watched object.
//!
//! A relist updates the one copy in place, so it takes no more memory than the first list did.

use std::collections::HashMap;
use std::fmt::Debug;

use compact_str::CompactString;
use kube::runtime::watcher::Event;
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;

use super::{Reads, Watch};

pub struct Mirror<K, Digest, Publish> {
    pub watch: Watch<K>,
    /// Objects are published in groups, such as all of one namespace.
    pub group: fn(&K) -> String,
    pub digest: Digest,
    /// Gets a group's name and all that is now in it.
    pub publish: Publish,
}

/// Each group's members, in order of name. Most groups have one.
struct Groups<T>(HashMap<CompactString, Vec<Member<T>>>);

struct Member<T> {
    name: CompactString,
    /// The list in progress has yet to show that it still exists.
    in_doubt: bool,
    digest: T,
}

impl<K, T, Digest, Publish> Mirror<K, Digest, Publish>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    T: Clone + Send + 'static,
    Digest: Fn(K) -> T + Send + 'static,
    Publish: Fn(&str, Vec<T>) + Send + 'static,
{
    pub fn start(self, reads: &Reads) {
        let Self { watch, group, digest, publish } = self;
        let mut groups = Groups(HashMap::new());
        watch.start(reads, move |event| match event {
            Event::Init => groups.doubt_all(),
            Event::InitApply(object) => {
                groups.insert(&group(&object), &object.name_any(), digest(object));
            }
            Event::InitDone => groups.drop_doubted(&publish),
            Event::Apply(object) => {
                let group = group(&object);
                groups.insert(&group, &object.name_any(), digest(object));
                publish(&group, groups.digests(&group));
            }
            Event::Delete(object) => {
                let group = group(&object);
                groups.remove(&group, &object.name_any());
                publish(&group, groups.digests(&group));
            }
        });
    }
}

impl<T: Clone> Groups<T> {
    fn insert(&mut self, group: &str, name: &str, digest: T) {
        let members = self.0.entry(group.into()).or_insert_with(|| Vec::with_capacity(1));
        let member = Member { name: name.into(), in_doubt: false, digest };
        match members.binary_search_by(|member| member.name.as_str().cmp(name)) {
            Ok(index) => members[index] = member,
            Err(index) => members.insert(index, member),
        }
    }

    fn remove(&mut self, group: &str, name: &str) {
        if let Some(members) = self.0.get_mut(group) {
            members.retain(|member| member.name != name);
            if members.is_empty() {
                self.0.remove(group);
            }
        }
    }

    fn digests(&self, group: &str) -> Vec<T> {
        self.0.get(group).map(|members| digests(members)).unwrap_or_default()
    }

    fn doubt_all(&mut self) {
        self.0.values_mut().flatten().for_each(|member| member.in_doubt = true);
    }

    /// Publishes every group, those that this leaves empty too.
    fn drop_doubted(&mut self, publish: impl Fn(&str, Vec<T>)) {
        self.0.retain(|group, members| {
            members.retain(|member| !member.in_doubt);
            publish(group, digests(members));
            !members.is_empty()
        });
    }
}

fn digests<T: Clone>(members: &[Member<T>]) -> Vec<T> {
    members.iter().map(|member| member.digest.clone()).collect()
}
