//! A watch that never gives up, and never fails in silence.
//!
//! It also does the one relist: whatever a new list lacks is passed on as gone, so that no
//! observer has to tell a list from a watch to stay right.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::Debug;
use std::hash::Hash;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use kube::api::ListParams;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::merged::{EventStream, merged};
use super::pages::PAGE_SIZE;
use super::reads::Health;
use super::{Failure, Reads, within};

/// How long the API server keeps one watch open.
pub const WATCH_SECONDS: u32 = 60;
/// Short and constant: verdicts are stale until a watch is back, and a retry costs little.
const RETRY_PERIOD: Duration = Duration::from_secs(2);
/// For each page of a list. It doubles after each miss, so a server that is only slow gets through.
const PAGE_DEADLINES: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(70));
/// A proxy, or an API server that is starting, may answer 404 for a kind that exists.
const ABSENCE_TO_BELIEVE: Duration = Duration::from_mins(5);
/// After this long with no event, we ask whether that is because nothing has changed.
const QUIET: Duration = Duration::from_secs(20);

pub struct Watch<K> {
    pub resource: &'static str,
    pub api: Api<K>,
    /// Label selectors that no object matches twice. Each gets a connection of its own, and only
    /// the events of one keep their order.
    pub selectors: &'static [&'static str],
    /// How many whole objects a list holds in memory at a time.
    pub page_size: u32,
    /// The status codes after which we go on without these objects, such as 404 for a custom kind.
    pub absent_on: &'static [u16],
}

pub enum Update<K, Id> {
    /// Until the list ends, objects that have gone may not have been reported yet.
    Stored {
        object: K,
        in_list: bool,
    },
    Gone(Id),
    ListEnded {
        began: Timestamp,
    },
}

impl<K: Resource + Clone + DeserializeOwned + Debug + Send + 'static> Watch<K> {
    /// Of every object of a kind that must exist.
    pub fn all(resource: &'static str, api: Api<K>) -> Self {
        Self { resource, api, selectors: &[""], page_size: PAGE_SIZE, absent_on: &[] }
    }

    /// The task that keeps `observe` informed. `reads` awaits its first list from this call on.
    /// A kind that is absent is observed as an empty list.
    pub fn follow<Id: Clone + Eq + Hash, Observe: FnMut(Update<K, Id>)>(
        self,
        reads: &Reads,
        identify: fn(&K) -> Id,
        observe: Observe,
    ) -> impl Future<Output = Infallible> + use<K, Id, Observe> {
        reads.set_health(self.resource, Health::default());
        let follower = Follower {
            events: self.events(),
            watch: self,
            reads: reads.clone(),
            health: Health::default(),
            identify,
            observe,
            known: HashMap::new(),
            list_began: None,
            page_deadline: PAGE_DEADLINES.0,
            presence: Presence::Unknown,
            newest_version: 0,
        };
        follower.run()
    }

    fn events(&self) -> EventStream<K> {
        let config = watcher::Config::default().page_size(self.page_size).timeout(WATCH_SECONDS);
        let watch = |labels| watcher(self.api.clone(), config.clone().labels(labels));
        merged(self.selectors.iter().map(|it| watch(it).map_err(Failure::from).boxed()).collect())
    }
}

struct Follower<K, Id, Observe> {
    watch: Watch<K>,
    events: EventStream<K>,
    reads: Reads,
    health: Health,
    identify: fn(&K) -> Id,
    observe: Observe,
    /// Each object that was passed on, and whether it has been seen since the last list began.
    known: HashMap<Id, bool>,
    /// Set while a list is in progress.
    list_began: Option<Timestamp>,
    page_deadline: Duration,
    presence: Presence,
    /// The highest resource version since that list.
    newest_version: u64,
}

enum Presence {
    Unknown,
    Present,
    DeniedSince(Instant),
    Absent,
}

impl<K, Id, Observe> Follower<K, Id, Observe>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    Id: Clone + Eq + Hash,
    Observe: FnMut(Update<K, Id>),
{
    async fn run(mut self) -> Infallible {
        loop {
            let wait = match self.list_began {
                Some(_) => self.page_deadline,
                None if self.health.is_stale => RETRY_PERIOD,
                None => QUIET,
            };
            let step = match timeout(wait, self.events.try_next()).await {
                Ok(event) => event.map(|event| self.pass_on(event.unwrap_or(Event::Init))),
                Err(_) if self.list_began.is_none() => self.check_version().await,
                Err(_) => {
                    self.page_deadline = (self.page_deadline * 2).min(PAGE_DEADLINES.1);
                    Err(Failure::too_slow())
                }
            };
            match step {
                // A page's objects arrive all at once, and reviews share these threads.
                Ok(()) => yield_now().await,
                Err(failure) => self.recover(&failure).await,
            }
        }
    }

    fn pass_on(&mut self, event: Event<K>) {
        match event {
            Event::Init => {
                self.known.values_mut().for_each(|is_seen| *is_seen = false);
                (self.list_began, self.newest_version) = (Some(Timestamp::now()), 0);
            }
            Event::InitApply(object) | Event::Apply(object) => self.store(object),
            Event::Delete(object) => {
                // Its last state may be news, such as how a pod ended.
                let id = (self.identify)(&object);
                self.store(object);
                self.known.remove(&id);
                (self.observe)(Update::Gone(id));
            }
            Event::InitDone => {
                for (id, _) in self.known.extract_if(|_, is_seen| !*is_seen) {
                    (self.observe)(Update::Gone(id));
                }
                let began = self.list_began.take().unwrap_or_default();
                (self.observe)(Update::ListEnded { began });
            }
        }
        if self.list_began.is_none() {
            self.presence = Presence::Present;
            self.set_health(Health { was_listed: true, is_stale: false });
        }
    }

    fn store(&mut self, object: K) {
        let version = number(object.meta().resource_version.as_deref());
        self.newest_version = self.newest_version.max(version.unwrap_or_default());
        self.known.insert((self.identify)(&object), true);
        (self.observe)(Update::Stored { object, in_list: self.list_began.is_some() });
    }

    /// After etcd is restored from a backup, the API server accepts a watch from a version that it
    /// has yet to reach again, and sends it nothing.
    async fn check_version(&mut self) -> Result<(), Failure> {
        let first = ListParams::default().limit(1);
        let page = within(PAGE_DEADLINES.0, self.watch.api.list(&first)).await?;
        let version = number(page.metadata.resource_version.as_deref());
        if version.is_some_and(|version| version < self.newest_version) {
            let cause = "the API server has gone back to an older state".into();
            return Err(Failure { code: None, cause });
        }
        self.newest_version = version.unwrap_or_default();
        self.set_health(Health { is_stale: false, ..self.health });
        Ok(())
    }

    async fn recover(&mut self, failure: &Failure) {
        match failure.code {
            // The watch has expired, which is routine.
            Some(410) => {}
            Some(code) if self.watch.absent_on.contains(&code) => self.note_absence(&failure.cause),
            _ => self.report(&failure.cause),
        }
        // An API server that was away may be back with another past, so we list again. One that
        // is only busy is spared that, unless it cut a list short.
        if failure.code != Some(429) || self.list_began.is_some() {
            self.events = self.watch.events();
        }
        sleep(RETRY_PERIOD).await;
    }

    /// Deleting a kind first deletes its objects, which the watch sees. So there is no hurry to
    /// forget those that are left.
    fn note_absence(&mut self, error: &str) {
        let resource = self.watch.resource;
        match self.presence {
            Presence::Absent => return,
            Presence::Unknown => info!(resource, error, "going on without a resource"),
            Presence::DeniedSince(since) if since.elapsed() >= ABSENCE_TO_BELIEVE => {
                warn!(resource, error, "forgetting a resource that is gone");
            }
            Presence::DeniedSince(_) => return self.report(error),
            Presence::Present => {
                self.presence = Presence::DeniedSince(Instant::now());
                return self.report(error);
            }
        }
        self.pass_on(Event::Init);
        self.pass_on(Event::InitDone);
        self.presence = Presence::Absent;
    }

    fn report(&mut self, error: &str) {
        self.reads.count_failure(self.watch.resource);
        self.set_health(Health { is_stale: true, ..self.health });
        warn!(resource = self.watch.resource, error, "cannot watch");
    }

    fn set_health(&mut self, health: Health) {
        self.health = health;
        self.reads.set_health(self.watch.resource, health);
    }
}

fn number(resource_version: Option<&str>) -> Option<u64> {
    resource_version?.parse().ok()
}
