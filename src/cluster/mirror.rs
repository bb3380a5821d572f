//! A watch that keeps only what verdicts need of each object.
//!
//! A relist updates the one copy in place, so it takes no more memory than the first list did.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;

use super::{Reads, Task, Update, Watch};

/// An object's namespace, which is empty if it has none, and its name.
type Name = (CompactString, CompactString);

impl<K: Resource + Clone + DeserializeOwned + Debug + Send + 'static> Watch<K> {
    /// After a change in a namespace, `publish` gets its name and the digests of all that it holds.
    pub fn mirror<T: Send + Sync + 'static>(
        self,
        reads: &Reads,
        digest: fn(&K) -> Option<T>,
        publish: impl Fn(&str, Vec<Arc<T>>) + Send + 'static,
    ) -> Task {
        let (mut digests, mut changed) = (BTreeMap::<Name, Arc<T>>::new(), BTreeSet::new());
        Box::pin(self.follow(reads, name, move |update| {
            match update {
                Update::Stored { object, in_list } => {
                    changed.insert(name(&object).0);
                    match digest(&object) {
                        Some(digest) => digests.insert(name(&object), digest.into()),
                        None => digests.remove(&name(&object)),
                    };
                    if in_list {
                        return;
                    }
                }
                Update::Gone(name) => {
                    digests.remove(&name);
                    changed.insert(name.0);
                }
                Update::ListEnded { .. } => {}
            }
            for namespace in mem::take(&mut changed) {
                let from_first = digests.range((namespace.clone(), CompactString::default())..);
                let held = from_first.take_while(|((of, _), _)| *of == namespace);
                publish(&namespace, held.map(|(_, digest)| digest.clone()).collect());
            }
        }))
    }
}

fn name(object: &impl Resource) -> Name {
    (object.namespace().unwrap_or_default().into(), object.name_any().into())
}
