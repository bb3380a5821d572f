//! A watch that keeps only what verdicts need of each object.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::mem;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::time::sleep;
use tracing::warn;

use super::{Failures, cause, has_code};

/// Short and constant: verdicts are stale until a watch is back, and a retry costs little.
const RETRY_PERIOD: Duration = Duration::from_secs(2);

type Groups<T> = BTreeMap<String, BTreeMap<String, T>>;

pub struct Mirror<K, Digest, Publish> {
    pub resource: &'static str,
    pub api: Api<K>,
    /// Objects are published in groups, such as all of one namespace.
    pub group: fn(&K) -> String,
    pub digest: Digest,
    /// Gets a group's name and all that is now in it.
    pub publish: Publish,
}

impl<K, T, Digest, Publish> Mirror<K, Digest, Publish>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    T: Clone + Send + 'static,
    Digest: Fn(K) -> T + Send + 'static,
    Publish: Fn(&str, Vec<T>) + Send + 'static,
{
    /// Starts the watch. The result resolves once every object has been published.
    pub fn start(self, failures: &Failures) -> oneshot::Receiver<()> {
        let (synced, receiver) = oneshot::channel();
        tokio::spawn(self.run(failures.clone(), Some(synced)));
        receiver
    }

    async fn run(self, failures: Failures, mut synced: Option<oneshot::Sender<()>>) {
        let watch = || watcher(self.api.clone(), watcher::Config::default().page_size(250)).boxed();
        let mut events = watch();
        let (mut current, mut listed) = (Groups::new(), Groups::new());
        while let Some(event) = events.next().await {
            let missing = event.as_ref().is_err_and(is_missing);
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => drop(self.insert(&mut listed, object)),
                Ok(Event::Apply(object)) => {
                    let group = self.insert(&mut current, object);
                    self.publish(&current, &group);
                }
                Ok(Event::Delete(object)) => {
                    let group = (self.group)(&object);
                    let members = current.entry(group.clone()).or_default();
                    members.remove(&object.name_any());
                    if members.is_empty() {
                        current.remove(&group);
                    }
                    self.publish(&current, &group);
                }
                Err(error) if !missing => {
                    if let Some(error) = failure(&error) {
                        failures.count(self.resource);
                        warn!(resource = self.resource, error, "cannot watch");
                    }
                    sleep(RETRY_PERIOD).await;
                }
                // A kind that is not installed has no objects.
                Ok(Event::InitDone) | Err(_) => {
                    let previous = mem::replace(&mut current, mem::take(&mut listed));
                    let gone = previous.keys().filter(|group| !current.contains_key(*group));
                    for group in gone.chain(current.keys()) {
                        self.publish(&current, group);
                    }
                    synced.take().map(|synced| synced.send(()));
                }
            }
            if missing {
                sleep(RETRY_PERIOD).await;
                events = watch();
            }
        }
    }

    fn insert(&self, groups: &mut Groups<T>, object: K) -> String {
        let (group, name) = ((self.group)(&object), object.name_any());
        groups.entry(group.clone()).or_default().insert(name, (self.digest)(object));
        group
    }

    fn publish(&self, groups: &Groups<T>, group: &str) {
        let members = groups.get(group).into_iter().flat_map(BTreeMap::values);
        (self.publish)(group, members.cloned().collect());
    }
}

fn is_missing(error: &watcher::Error) -> bool {
    match error {
        watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error) => {
            has_code(error, 404)
        }
        watcher::Error::WatchError(status) => status.code == 404,
        _ => false,
    }
}

/// `None` for a watch that has merely expired.
fn failure(error: &watcher::Error) -> Option<String> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        WatchError(status) if status.code == 410 => None,
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => {
            Some(cause(error))
        }
        other => Some(other.to_string()),
    }
}
