//! Writes records off the request path, and deletes those that have expired or are over a cap.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::time::Duration;

use compact_str::CompactString;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use kube::Client;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use super::{Jobs, records, this_second};
use crate::cluster::{TOO_SLOW, cause, has_code, is_name};
use crate::jobs::Change;
use crate::text;

const IDLE_PAUSE: Duration = Duration::from_millis(250);
const FAILURE_PAUSE: Duration = Duration::from_secs(2);
const SWEEP_PERIOD: Duration = Duration::from_secs(30);
/// So many new applications bring the next sweep forward.
const SWEEP_AFTER_APPLICATIONS: usize = 2000;
/// The writes between two looks at the caps.
const BATCH: usize = 32;
const DELETIONS_IN_A_SWEEP: usize = 200;
const REQUESTS_AT_ONCE: usize = 8;
const REQUEST_DEADLINE: Duration = Duration::from_secs(10);
/// Jobs whose changes wait for the API server. Past this, the least valuable are dropped.
const BACKLOG: usize = 6000;

pub struct Writer {
    client: Client,
    /// By namespace and job.
    waiting: HashMap<(CompactString, String), Waiting>,
    next_sweep: Instant,
    applications_at_sweep: usize,
    metrics: Metrics,
}

struct Waiting {
    change: Change,
    since: Instant,
    /// Another writer came first, perhaps with a record that the watch has yet to show.
    lost_a_race: bool,
}

#[derive(Default)]
struct Metrics {
    applications: Gauge,
    records: Gauge,
    writes: Family<[(&'static str, &'static str); 1], Counter>,
}

enum Failure {
    Conflict,
    /// The CRD or the namespace is not there.
    Nowhere,
    Refused(String),
    MayPass(String),
}

pub async fn run(jobs: &Jobs) -> Infallible {
    loop {
        let pause = jobs.writer.lock().await.round(jobs, Timestamp::now()).await;
        sleep(pause).await;
    }
}

impl Writer {
    pub fn new(client: Client, registry: &mut Registry) -> Self {
        let metrics = Metrics::default();
        let Metrics { applications, records, writes } = &metrics;
        registry.register("applications", "Applications that are remembered", applications.clone());
        registry.register("records", "Stored SparkJobRecords", records.clone());
        registry.register("record_writes", "Changes to SparkJobRecords", writes.clone());
        let (waiting, next_sweep) = (HashMap::new(), Instant::now());
        Self { client, waiting, next_sweep, applications_at_sweep: 0, metrics }
    }

    pub async fn flush(&mut self, jobs: &Jobs) {
        self.gather(jobs, Timestamp::MAX);
        while !self.waiting.is_empty() {
            sleep(self.write_batch(jobs).await.min(IDLE_PAUSE)).await;
        }
    }

    /// Gives the time to wait before the next.
    async fn round(&mut self, jobs: &Jobs, now: Timestamp) -> Duration {
        self.gather(jobs, now);
        let (applications, lacks_room) = {
            let ledger = jobs.read();
            self.metrics.applications.set(ledger.applications().try_into().unwrap_or(i64::MAX));
            self.metrics.records.set(ledger.records().try_into().unwrap_or(i64::MAX));
            (ledger.applications(), self.waiting.values().any(|it| !ledger.has_room(&it.change)))
        };
        if lacks_room
            || Instant::now() >= self.next_sweep
            || applications > self.applications_at_sweep + SWEEP_AFTER_APPLICATIONS
        {
            self.sweep(jobs).await;
        }
        self.write_batch(jobs).await
    }

    fn gather(&mut self, jobs: &Jobs, due_by: Timestamp) {
        let changes = jobs.write().take_changes(due_by);
        for change in changes.into_iter().filter(|change| is_name(&change.namespace)) {
            match self.waiting.entry((change.namespace.clone(), change.record.job.clone())) {
                Entry::Occupied(mut earlier) => earlier.get_mut().change.merge(change),
                Entry::Vacant(place) => {
                    place.insert(Waiting { change, since: Instant::now(), lost_a_race: false });
                }
            }
        }
    }

    async fn sweep(&mut self, jobs: &Jobs) {
        jobs.write().sweep(this_second());
        self.applications_at_sweep = jobs.read().applications();
        let mut surplus = jobs.read().surplus_records(this_second());
        let pause = if surplus.len() > DELETIONS_IN_A_SWEEP { FAILURE_PAUSE } else { SWEEP_PERIOD };
        self.next_sweep = Instant::now() + pause;
        surplus.truncate(DELETIONS_IN_A_SWEEP);

        if surplus.is_empty() {
            // Every record is a running job's, so no room is about to come free.
            let (ledger, before) = (jobs.read(), self.waiting.len());
            self.waiting.retain(|_, waiting| ledger.has_room(&waiting.change));
            self.metrics.count("dropped", before - self.waiting.len());
        }
        let client = &self.client;
        let deletions = stream::iter(surplus).map(async |version| {
            match attempt(records::delete(client, &version)).await {
                Ok(()) | Err(Failure::Nowhere) => jobs.write().deleted(&version),
                Err(Failure::Conflict) => {}
                Err(Failure::Refused(error) | Failure::MayPass(error)) => {
                    return Some((version, error));
                }
            }
            None
        });
        let failures: Vec<_> = deletions.buffer_unordered(REQUESTS_AT_ONCE).collect().await;
        if let Some((version, error)) = failures.into_iter().flatten().next() {
            let (namespace, name) = (&*version.namespace, &*version.name);
            warn!(namespace, name, error, "cannot delete a record");
        }
    }

    /// Writes the most valuable changes first, and of those the oldest. Gives the time to wait.
    async fn write_batch(&mut self, jobs: &Jobs) -> Duration {
        let batch = self.take_batch(jobs);
        let client = &self.client;
        let writes = stream::iter(batch).map(async |mut waiting| {
            let Change { namespace, record, .. } = &mut waiting.change;
            // Read only now, or a change that waited would bring back kills that were deleted.
            record.kills =
                jobs.kills(namespace, &record.job).as_deref().cloned().unwrap_or_default();
            if record.runs.is_empty() && record.kills.is_empty() {
                return (Ok(None), waiting);
            }
            let may_exist = waiting.lost_a_race || jobs.read().has_record(namespace, &record.job);
            let saved = records::save(client, &waiting.change, may_exist, this_second());
            (attempt(saved).await, waiting)
        });
        let outcomes: Vec<_> = writes.buffer_unordered(REQUESTS_AT_ONCE).collect().await;

        let mut pause = if outcomes.len() == BATCH { Duration::ZERO } else { IDLE_PAUSE };
        for (outcome, mut waiting) in outcomes {
            match outcome {
                Ok(None) => {}
                Ok(Some(stored)) => {
                    self.metrics.count("written", 1);
                    jobs.write().stored(&stored, this_second());
                }
                Err(Failure::Conflict) => {
                    waiting.lost_a_race = true;
                    self.put_back(waiting);
                }
                Err(Failure::Nowhere) => self.metrics.count("dropped", 1),
                Err(Failure::Refused(error)) => self.report(&waiting.change, &error),
                Err(Failure::MayPass(error)) => {
                    self.report(&waiting.change, &error);
                    // To the back of the queue, so that it cannot hold up the others for ever.
                    self.put_back(Waiting { since: Instant::now(), ..waiting });
                    pause = FAILURE_PAUSE;
                }
            }
        }
        pause
    }

    fn take_batch(&mut self, jobs: &Jobs) -> Vec<Waiting> {
        let mut queue: Vec<_> = self.waiting.iter().collect();
        queue.sort_by_key(|(_, waiting)| (Reverse(waiting.change.worth), waiting.since));
        let overflow: Vec<_> = queue.iter().skip(BACKLOG).map(|&(key, _)| key.clone()).collect();
        let ledger = jobs.read();
        let next = queue.iter().filter(|(_, waiting)| ledger.has_room(&waiting.change)).take(BATCH);
        let next: Vec<_> = next.map(|&(key, _)| key.clone()).collect();

        let batch = next.iter().filter_map(|key| self.waiting.remove(key)).collect();
        let dropped = overflow.iter().filter_map(|key| self.waiting.remove(key)).count();
        self.metrics.count("dropped", dropped);
        batch
    }

    fn put_back(&mut self, waiting: Waiting) {
        let Change { namespace, record, .. } = &waiting.change;
        self.waiting.insert((namespace.clone(), record.job.clone()), waiting);
    }

    fn report(&self, change: &Change, error: &str) {
        self.metrics.count("failed", 1);
        let (namespace, job) = (&*change.namespace, &*text::name(&change.record.job));
        warn!(namespace, job, error, "cannot write a record");
    }
}

impl Metrics {
    fn count(&self, result: &'static str, changes: usize) {
        self.writes.get_or_create(&[("result", result)]).inc_by(changes as u64);
    }
}

async fn attempt<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    let too_slow = |_| Failure::MayPass(TOO_SLOW.into());
    timeout(REQUEST_DEADLINE, request).await.map_err(too_slow)?.map_err(|error| {
        let is = |codes: &[u16]| codes.iter().any(|&code| has_code(&error, code));
        if is(&[409]) {
            Failure::Conflict
        } else if is(&[404]) {
            Failure::Nowhere
        } else if is(&[400, 403, 413, 422]) {
            Failure::Refused(cause(&error))
        } else {
            Failure::MayPass(cause(&error))
        }
    })
}
