//! What sparkfit does unasked: it follows Spark's pods, keeps the jobs' records, writes Events and
//! statuses, and resizes.
//!
//! Every replica keeps the table, and merges what it sees into records. The one that holds the
//! Lease does the rest. It works from the table alone, so whoever takes the Lease can carry on.

mod events;
mod lease;
mod losses;
mod metrics;
mod notebooks;
mod queue;
mod recent;
mod records;
mod rejections;
mod resizes;
mod statuses;
mod unschedulable;
mod usage;
mod verdicts;
mod waits;
mod watches;

use std::convert::Infallible;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use prometheus_client::registry::Registry;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{Interval, timeout};

pub use self::events::{EventTarget, Events, Involved};
use self::lease::Lease;
use self::losses::Loss;
use self::metrics::Metrics;
use self::queue::{Next, Queue, Requests};
pub use self::recent::Recent;
use self::records::Backlog;
use self::unschedulable::Unplaced;
pub use self::verdicts::Case;
use self::waits::Waits;
use crate::cluster::{Facts, Reads, Task};
use crate::decision::Circumstances;
use crate::decision::rescue::Rescue;
use crate::jobs::{Identity, JobName, Key, PodId, Recalled, Table};
use crate::policy::{Mode, Selector};

const REQUEST_DEADLINE: Duration = Duration::from_secs(10);
/// With the server's own limits on shutting down, this fits the chart's grace period.
const FLUSH_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Config {
    pub mode: Mode,
    /// Refuse a new submission that a failed look-up leaves unjudged.
    pub fail_closed: bool,
    /// Jobs are rescued unless a policy says otherwise.
    pub rescue: bool,
    /// Executors past the cap of an application in client mode get a scheduling gate.
    pub hold_executors: bool,
    /// How often the metrics API is read, if at all.
    pub usage_interval: Option<Duration>,
}

pub struct Controller {
    client: Client,
    facts: Arc<Facts>,
    reads: Reads,
    settings: Config,
    /// The namespaces that the hooks are registered for.
    scope: Selector,
    table: RwLock<Table>,
    queue: Queue<Work>,
    lease: Lease,
    pub events: Events,
    backlog: Mutex<Backlog>,
    resize_pace: Mutex<Interval>,
    /// The metrics API has not failed since it last answered, so a failure is news.
    is_measuring: AtomicBool,
    waits: Waits,
    metrics: Metrics,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Work {
    Explain(Arc<Loss>),
    /// Finds out what became of a changed pod.
    FollowUp(Key),
    GiveBack(Arc<Unplaced>),
    /// Looks whether a pod has waited long enough for a node, or a driver for executors.
    TimeWait(PodId),
    /// Those of one namespace.
    JudgeWaits(Arc<str>),
    WriteRecords,
    /// Lets go of what is old, in memory.
    Sweep,
    MeasureUsage(Duration),
    DeleteRecords,
    WriteStatuses,
    Resize(Key),
    KeepCap(Key),
}

impl Controller {
    /// With the tasks that it needs, for the caller to run.
    pub fn new(
        client: &Client,
        facts: Arc<Facts>,
        reads: &Reads,
        settings: Config,
        scope: Selector,
        registry: &mut Registry,
    ) -> (Arc<Self>, [Task; 6]) {
        let ((queue, requests), (events, event_writer)) =
            (Queue::new(), Events::new(client.clone(), registry));
        let controller = Arc::new(Self {
            client: client.clone(),
            facts,
            reads: reads.clone(),
            settings,
            scope,
            table: RwLock::default(),
            queue,
            lease: Lease::new(client.clone(), registry),
            events,
            backlog: Mutex::default(),
            resize_pace: resizes::pace().into(),
            is_measuring: true.into(),
            waits: Waits::new(),
            metrics: Metrics::register(registry),
        });
        let tasks: [Task; 6] = [
            event_writer,
            controller.clone().watch_records(),
            controller.clone().watch_pods(),
            Box::pin(controller.clone().watch_policies()),
            Box::pin(controller.clone().contend()),
            Box::pin(controller.clone().work(requests)),
        ];
        (controller, tasks)
    }

    /// Lets another replica act, and writes what would otherwise be lost with this process.
    pub async fn finish(&self) {
        let flush = self.flush_records(self.lease.is_held());
        let _ = tokio::join!(self.lease.hand_over(), timeout(FLUSH_DEADLINE, flush));
    }

    pub fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// `own` is the name that the object gives its job, and `profile` an executor's.
    pub fn recall(&self, identity: Identity, own: JobName, profile: Option<u32>) -> Recalled {
        let (table, now) = (self.table(), Timestamp::now());
        let mut recalled = table.recall(identity, own, profile, now);
        if !recalled.kills.is_empty() && !self.facts.namespace(identity.namespace).quotas.is_empty()
        {
            recalled.commitments = table.commitments(identity, profile, now);
        }
        recalled
    }

    /// A namespace that the hooks leave out gets no record, Event or resize either. Its pods are
    /// still followed, so that they keep what they have if it is taken in.
    pub fn is_in_scope(&self, namespace: &str) -> bool {
        self.facts.namespace(namespace).labels.as_ref().is_none_or(|it| self.scope.matches(it))
    }

    pub fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    async fn contend(self: Arc<Self>) -> Infallible {
        let catch_up = || {
            self.queue.add(Work::WriteStatuses);
            self.queue.add(Work::DeleteRecords);
            self.resize_all();
            self.keep_all_caps();
            // By then the last replica to act has written what it measured.
            if let Some(interval) = self.settings.usage_interval {
                self.queue.add_after(FLUSH_DEADLINE, Work::MeasureUsage(interval));
            }
        };
        self.lease.contend(&self.reads, catch_up).await
    }

    fn resize_all(&self) {
        let killed = self.table().applications_with_kills();
        for application in killed {
            self.queue.add(Work::Resize(application));
        }
    }

    fn keep_all_caps(&self) {
        let notebooks = self.table().notebooks();
        for application in notebooks {
            self.queue.add(Work::KeepCap(application));
        }
    }

    async fn work(self: Arc<Self>, requests: Requests<Work>) -> Infallible {
        // Until then the table is incomplete, and no namespace can be told to be in scope.
        self.reads.listed(watches::PODS).await;
        self.reads.listed("namespaces").await;
        self.queue.add(Work::WriteRecords);
        self.queue.add(Work::Sweep);
        self.queue.run(requests, |work| self.perform(work)).await
    }

    async fn perform(&self, work: Work) -> Next {
        match work {
            Work::Explain(loss) => self.explain(&loss).await,
            Work::FollowUp(attempt) => self.follow_up(attempt).await,
            Work::GiveBack(pod) => self.give_back(&pod).await,
            Work::TimeWait(pod) => self.time_wait(pod).await,
            Work::WriteRecords => self.write_records().await,
            Work::Sweep => self.sweep(),
            _ if !self.lease.is_held() => Next::Done,
            Work::MeasureUsage(interval) => self.measure_usage(interval).await,
            Work::DeleteRecords => self.delete_records().await,
            Work::JudgeWaits(namespace) => self.judge_waits(&namespace).await,
            Work::WriteStatuses => self.write_statuses().await,
            Work::KeepCap(application) => self.keep_cap(application).await,
            Work::Resize(application) => self.resize(application).await,
        }
    }

    /// Calls `decide` with what a decision on a stored pod of this job depends on, in the namespace
    /// of this name.
    fn in_circumstances<T>(
        &self,
        name: &str,
        recalled: &Recalled,
        decide: impl FnOnce(&Circumstances) -> T,
    ) -> T {
        let (namespace, policies) = (self.facts.namespace(name), self.facts.policies());
        decide(&Circumstances {
            job: Some(recalled.job.spelled()),
            nodes: &self.facts.nodes(),
            mode: self.settings.mode,
            rescue: Rescue::new(self.settings.rescue, recalled),
            shows_advice: false,
            ..Circumstances::new(name, &namespace, &policies, Timestamp::now())
        })
    }
}

/// The table compares its times with pods' creation times, which are whole seconds.
fn this_second() -> Timestamp {
    Timestamp::constant(Timestamp::now().as_second(), 0)
}

/// For work that would hold up reviews on the runtime's own threads.
async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(work).await.unwrap_or_else(|error| resume_unwind(Box::new(error)))
}
