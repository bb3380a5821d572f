//! A watch that never gives up, and never fails in silence.

use std::fmt::Debug;
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::pages::PAGE_SIZE;
use super::{Reads, TOO_SLOW, cause};

/// How long the API server keeps one watch open.
pub const WATCH_SECONDS: u32 = 60;
/// Short and constant: verdicts are stale until a watch is back, and a retry costs little.
const RETRY_PERIOD: Duration = Duration::from_secs(2);
/// For each page of a list. It doubles after each miss, so a server that is only slow gets through.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
/// A proxy, or an API server that is starting, may answer 404 for a kind that exists.
const ABSENCE_TO_BELIEVE: Duration = Duration::from_mins(5);
/// A resumed watch gives no sign of life until something changes. One that had failed again would
/// have said so by now.
const QUIET_TO_RECOVER: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);

pub struct Watch<K> {
    pub resource: &'static str,
    pub api: Api<K>,
    pub labels: Option<&'static str>,
    /// How many whole objects a list holds in memory at a time.
    pub page_size: u32,
    /// The status codes after which we go on without these objects, such as 404 for a custom kind.
    pub absent_on: &'static [u16],
}

impl<K: Resource + Clone + DeserializeOwned + Debug + Send + 'static> Watch<K> {
    /// Of every object of a kind that must exist.
    pub fn all(resource: &'static str, api: Api<K>) -> Self {
        Self { resource, api, labels: None, page_size: PAGE_SIZE, absent_on: &[] }
    }

    /// Starts the watch. A kind that is absent is observed as an empty list. The result resolves
    /// once the first list has been observed.
    pub fn start(
        self,
        reads: &Reads,
        observe: impl FnMut(Event<K>) + Send + 'static,
    ) -> oneshot::Receiver<()> {
        reads.await_list(self.resource);
        reads.set_stale(self.resource, false);
        let (first_list, listed) = oneshot::channel();
        let running = Running {
            events: self.events(),
            watch: self,
            reads: reads.clone(),
            observe,
            first_list: Some(first_list),
            listing: false,
            patience: FIRST_PATIENCE,
            presence: Presence::Unknown,
        };
        tokio::spawn(running.run());
        listed
    }

    fn events(&self) -> BoxStream<'static, Result<Event<K>, Failure>> {
        let mut config =
            watcher::Config::default().page_size(self.page_size).timeout(WATCH_SECONDS);
        config.label_selector = self.labels.map(Into::into);
        watcher(self.api.clone(), config).map_err(Failure::from).boxed()
    }
}

struct Running<K, Observe> {
    watch: Watch<K>,
    events: BoxStream<'static, Result<Event<K>, Failure>>,
    reads: Reads,
    observe: Observe,
    first_list: Option<oneshot::Sender<()>>,
    listing: bool,
    patience: Duration,
    presence: Presence,
}

enum Presence {
    Unknown,
    Present,
    DeniedSince(Instant),
    Absent,
}

struct Failure {
    code: Option<u16>,
    cause: String,
}

impl<K, Observe> Running<K, Observe>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    Observe: FnMut(Event<K>),
{
    async fn run(mut self) {
        loop {
            let wait = if self.listing { self.patience } else { QUIET_TO_RECOVER };
            match timeout(wait, self.events.try_next()).await {
                Ok(Ok(Some(event))) => self.pass_on(event),
                // The watch has expired, which is routine.
                Ok(Ok(None) | Err(Failure { code: Some(410), .. })) => self.start_over().await,
                Ok(Err(Failure { code: Some(code), cause }))
                    if self.watch.absent_on.contains(&code) =>
                {
                    self.note_absence(&cause);
                    self.start_over().await;
                }
                Ok(Err(failure)) => {
                    self.report(&failure.cause);
                    sleep(RETRY_PERIOD).await;
                }
                Err(_) if self.listing => {
                    self.report(TOO_SLOW);
                    self.patience = self.patience.saturating_mul(2).min(QUIET_TO_RECOVER);
                    self.start_over().await;
                }
                Err(_) => self.reads.set_stale(self.watch.resource, false),
            }
        }
    }

    fn pass_on(&mut self, event: Event<K>) {
        let ends_list = matches!(event, Event::InitDone);
        self.listing = matches!(event, Event::Init | Event::InitApply(_));
        (self.observe)(event);
        if !self.listing {
            self.presence = Presence::Present;
            self.reads.set_stale(self.watch.resource, false);
        }
        if ends_list && let Some(first_list) = self.first_list.take() {
            self.reads.listed(self.watch.resource);
            let _ = first_list.send(());
        }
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

    fn report(&self, error: &str) {
        let resource = self.watch.resource;
        self.reads.count_failure(resource);
        self.reads.set_stale(resource, true);
        warn!(resource, error, "cannot watch");
    }

    async fn start_over(&mut self) {
        self.events = self.watch.events();
        sleep(RETRY_PERIOD).await;
    }
}

impl From<watcher::Error> for Failure {
    fn from(error: watcher::Error) -> Self {
        use watcher::Error::{
            InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed,
        };
        let error = match error {
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error,
            WatchError(status) => kube::Error::Api(status),
            other @ NoResourceVersion => return Self { code: None, cause: other.to_string() },
        };
        let code = match &error {
            kube::Error::Api(status) => Some(status.code),
            _ => None,
        };
        Self { code, cause: cause(&error) }
    }
}
