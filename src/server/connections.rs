//! A bounded set of connections, and their deadlines.
//!
//! A connection only notes what it is waiting for. One sweep closes those that are overdue, which
//! spares each request its timers, and a full set makes room instead of turning a newcomer away.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{self, AbortHandle, JoinError, JoinSet};
use tokio::time::{interval, sleep};
use tracing::warn;

const SWEEP_PERIOD: Duration = Duration::from_millis(250);
/// A healthy client needs less than this for any step.
const PATIENCE: Duration = Duration::from_secs(1);
/// The chart's termination grace period allows for this.
const DRAIN_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// In the TLS handshake, or in the first request's head.
    Opening,
    /// Waiting for a request. This includes the head of each request after the first.
    Idle,
    /// Reading a body, or waiting for its verdict.
    Answering,
    /// Discarding input, so that closing does not reset the connection and destroy our answer.
    Closing,
}

impl Activity {
    fn deadline(self, draining: bool) -> Option<Duration> {
        match self {
            Self::Idle | Self::Closing if draining => Some(PATIENCE),
            Self::Opening | Self::Closing => Some(Duration::from_secs(10)),
            // Above the API server's 90 seconds: if we closed first, we could cross a request.
            Self::Idle => Some(Duration::from_mins(2)),
            // A body and a look-up have deadlines of their own, which end in an answer.
            Self::Answering => None,
        }
    }
}

/// What a connection is doing, and since when.
pub struct Progress(Mutex<(Activity, Instant)>);

impl Progress {
    pub fn enter(&self, activity: Activity) {
        *self.lock() = (activity, Instant::now());
    }

    fn current(&self) -> (Activity, Duration) {
        let (activity, since) = *self.lock();
        (activity, since.elapsed())
    }

    fn lock(&self) -> MutexGuard<'_, (Activity, Instant)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Connections {
    limit: usize,
    tasks: JoinSet<()>,
    open: HashMap<task::Id, (AbortHandle, Arc<Progress>)>,
    open_count: Gauge,
    dropped: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Connections {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            tasks: JoinSet::new(),
            open: HashMap::new(),
            open_count: Gauge::default(),
            dropped: Family::default(),
        }
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register(
            "connections",
            "Open connections to the webhook",
            self.open_count.clone(),
        );
        registry.register(
            "connections_dropped",
            "Connections closed for missing a deadline, or to make room",
            self.dropped.clone(),
        );
    }

    /// Runs `serve` on each new connection. Dropping this future closes only the listener.
    pub async fn accept<F>(
        &mut self,
        listener: TcpListener,
        serve: impl Fn(TcpStream, Arc<Progress>) -> F,
    ) -> Infallible
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let mut sweeps = interval(SWEEP_PERIOD);
        loop {
            tokio::select! {
                // An evicted connection counts until its task has let go of the socket.
                accepted = listener.accept(), if self.tasks.len() <= self.limit => match accepted {
                    Ok((tcp, _)) => self.admit(|progress| serve(tcp, progress)),
                    Err(error) => {
                        // Most likely out of file descriptors.
                        warn!(%error, "cannot accept a connection");
                        self.evict_one();
                        sleep(Duration::from_millis(10)).await;
                    }
                },
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = sweeps.tick() => self.sweep(false),
            }
        }
    }

    /// Waits for the connections that are in use, and closes the others.
    pub async fn drain(mut self) {
        let started = Instant::now();
        let mut sweeps = interval(SWEEP_PERIOD);
        while !self.open.is_empty() && started.elapsed() < DRAIN_DEADLINE {
            tokio::select! {
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = sweeps.tick() => self.sweep(true),
            }
        }
    }

    fn admit<F>(&mut self, serve: impl FnOnce(Arc<Progress>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let progress = Arc::new(Progress(Mutex::new((Activity::Opening, Instant::now()))));
        let task = self.tasks.spawn(serve(progress.clone()));
        self.open.insert(task.id(), (task, progress));
        self.open_count.inc();
        if self.open.len() > self.limit {
            self.evict_one();
        }
    }

    fn forget(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        let id = ended.map_or_else(|error| error.id(), |(id, ())| id);
        self.open.remove(&id);
        self.open_count.dec();
    }

    /// Closes the connection that has been at its activity longest, a stalled one before an idle one.
    /// A review that is deep in a queue counts as stalled, or costly reviews could take every place.
    fn evict_one(&mut self) {
        let candidates = self.open.iter().map(|(id, (_, progress))| {
            let (activity, waited) = progress.current();
            let stalled = activity != Activity::Idle && waited > PATIENCE;
            (stalled, waited, *id)
        });
        if let Some((task, _)) = candidates.max().and_then(|(.., id)| self.open.remove(&id)) {
            task.abort();
            self.dropped.get_or_create(&[("reason", "evicted")]).inc();
        }
    }

    fn sweep(&mut self, draining: bool) {
        let overdue = self.open.extract_if(|_, (_, progress)| {
            let (activity, waited) = progress.current();
            activity.deadline(draining).is_some_and(|limit| waited > limit)
        });
        for (_, (task, _)) in overdue {
            task.abort();
            self.dropped.get_or_create(&[("reason", "overdue")]).inc();
        }
    }
}
