//! What sparkfit does unasked: it follows Spark's pods, keeps the jobs' records, writes Events and
//! statuses, and resizes.
//!
//! Every replica keeps the table, and merges what it sees into records. The one that holds the
//! Lease does the rest. It works from the table alone, so whoever takes the Lease can carry on.

mod deaths;
mod events;
mod lease;
mod metrics;
mod queue;
mod recent;
mod records;
mod resizes;
mod statuses;
mod verdicts;
mod watches;

use std::convert::Infallible;
use std::panic::resume_unwind;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use prometheus_client::registry::Registry;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{Interval, timeout};

use self::deaths::Dead;
pub use self::events::{Events, Involved, Topic};
use self::lease::Lease;
use self::metrics::Metrics;
use self::queue::{Next, Queue, Requests};
pub use self::recent::Recent;
use self::records::Backlog;
pub use self::verdicts::Case;
use crate::cluster::{Facts, Reads, Task};
use crate::decision::Circumstances;
use crate::decision::rescue::Rescue;
use crate::jobs::{Fleet, Key, Kills, Table};
use crate::policy::Mode;

const REQUEST_DEADLINE: Duration = Duration::from_secs(10);
/// With the server's own limits on shutting down, this fits the chart's grace period.
const FLUSH_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Settings {
    pub mode: Mode,
    /// Refuse a new submission that a failed look-up leaves unjudged.
    pub fail_closed: bool,
    /// Jobs are rescued unless a policy says otherwise.
    pub rescue: bool,
}

pub struct Controller {
    client: Client,
    facts: Arc<Facts>,
    settings: Settings,
    table: RwLock<Table>,
    queue: Queue<Work>,
    lease: Lease,
    pub events: Events,
    backlog: Mutex<Backlog>,
    resize_pace: Mutex<Interval>,
    metrics: Metrics,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Work {
    Explain(Arc<Dead>),
    WriteRecords,
    /// Lets go of what is old, in memory.
    Sweep,
    DeleteRecords,
    WriteStatuses,
    Resize(Key),
}

impl Controller {
    /// With the tasks that it needs, for the caller to run.
    pub fn new(
        client: &Client,
        facts: Arc<Facts>,
        reads: &Reads,
        settings: Settings,
        registry: &mut Registry,
    ) -> (Arc<Self>, [Task; 6]) {
        let ((queue, requests), (events, event_writer)) =
            (Queue::new(), Events::new(client.clone(), registry));
        let controller = Arc::new(Self {
            client: client.clone(),
            facts,
            settings,
            table: RwLock::default(),
            queue,
            lease: Lease::new(client.clone(), registry),
            events,
            backlog: Mutex::default(),
            resize_pace: resizes::pace().into(),
            metrics: Metrics::register(registry),
        });
        let tasks: [Task; 6] = [
            event_writer,
            controller.clone().watch_records(reads),
            controller.clone().watch_pods(reads),
            Box::pin(controller.clone().watch_policies()),
            Box::pin(controller.clone().contend(reads.clone())),
            Box::pin(controller.clone().work(reads.clone(), requests)),
        ];
        (controller, tasks)
    }

    /// Lets another replica act, and writes what would otherwise be lost with this process.
    pub async fn finish(&self) {
        let _ = tokio::join!(self.lease.hand_over(), timeout(FLUSH_DEADLINE, self.flush_records()));
    }

    pub fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    async fn contend(self: Arc<Self>, reads: Reads) -> Infallible {
        let catch_up = || {
            let resizes = self.table().applications_with_kills().into_iter().map(Work::Resize);
            for work in resizes.chain([Work::WriteStatuses, Work::DeleteRecords]) {
                self.queue.add(work);
            }
        };
        self.lease.contend(&reads, catch_up).await
    }

    async fn work(self: Arc<Self>, reads: Reads, requests: Requests<Work>) -> Infallible {
        // Until then the table is incomplete.
        reads.listed(watches::PODS).await;
        self.queue.add(Work::WriteRecords);
        self.queue.add(Work::Sweep);
        self.queue.run(requests, |work| self.perform(work)).await
    }

    async fn perform(&self, work: Work) -> Next {
        match work {
            Work::Explain(dead) => self.explain(&dead).await,
            Work::WriteRecords => self.write_records().await,
            Work::Sweep => self.sweep(),
            _ if !self.lease.is_held() => Next::Done,
            Work::DeleteRecords => self.delete_records().await,
            Work::WriteStatuses => self.write_statuses().await,
            Work::Resize(application) => self.resize(application).await,
        }
    }

    /// Calls `decide` with what a decision on a stored pod of this job depends on.
    fn in_circumstances<T>(
        &self,
        topic: &Topic,
        kills: &Kills,
        fleet: Fleet,
        decide: impl FnOnce(&Circumstances) -> T,
    ) -> T {
        let (namespace, policies) = (self.facts.namespace(&topic.namespace), self.facts.policies());
        decide(&Circumstances {
            job: Some(&topic.job),
            nodes: &self.facts.nodes(),
            mode: self.settings.mode,
            rescue: Rescue { by_default: self.settings.rescue, kills, fleet, grown_from: None },
            shows_advice: false,
            ..Circumstances::new(&topic.namespace, &namespace, &policies, Timestamp::now())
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
