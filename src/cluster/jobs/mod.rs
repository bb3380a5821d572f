//! The watch of Spark's pods, and the jobs' records. Both feed one [`Ledger`].

mod pods;
mod raw;
mod records;
mod verdicts;
mod writer;

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use prometheus_client::registry::Registry;
use tokio::sync::Mutex;
use tokio::time::timeout;

pub use self::pods::{Observation, Sighting};
pub use self::records::list;
pub use self::verdicts::Case;
use self::writer::Writer;
use super::Reads;
use crate::jobs::{Identity, JobName, Kills, Ledger, Recalled};

/// With the server's own limits on shutting down, this fits the chart's grace period.
const FLUSH_DEADLINE: Duration = Duration::from_secs(3);

pub struct Jobs {
    ledger: RwLock<Ledger>,
    writer: Mutex<Writer>,
}

impl Jobs {
    /// Starts the watches and the writer. `observer` hears of each pod after the ledger has.
    pub fn start(
        client: &Client,
        reads: &Reads,
        registry: &mut Registry,
        observer: impl FnMut(&Arc<Self>, Observation) + Send + 'static,
    ) -> Arc<Self> {
        let writer = Mutex::new(Writer::new(client.clone(), registry));
        let jobs = Arc::new(Self { ledger: RwLock::default(), writer });
        // Records come first, since they tell which of the stored pods had been refused. The
        // replica must not look ready between the two lists.
        reads.await_list(pods::RESOURCE);
        let records_listed = records::watch(client, reads, jobs.clone());
        let (client, reads, shared) = (client.clone(), reads.clone(), jobs.clone());
        tokio::spawn(async move {
            records_listed.await.ok()?;
            pods::watch(&client, &reads, shared.clone(), observer).await.ok()?;
            Some(writer::run(&shared).await)
        });
        jobs
    }

    /// See [`Ledger::recall`].
    pub fn recall(&self, identity: Identity, own: JobName, profile: Option<u32>) -> Recalled {
        self.read().recall(identity, own, profile)
    }

    pub fn kills(&self, namespace: &str, job: &str) -> Option<Arc<Kills>> {
        self.read().kills(namespace, job)
    }

    /// Reviews see them at once, and the record soon. Says whether any of them was new.
    pub fn add_kills(&self, namespace: &str, job: &str, kills: &Kills) -> bool {
        self.write().add_kills(namespace, job, kills, this_second())
    }

    /// Writes what is still unwritten, as far as a few seconds allow.
    pub async fn flush(&self) {
        let flush = async { self.writer.lock().await.flush(self).await };
        let _ = timeout(FLUSH_DEADLINE, flush).await;
    }

    fn read(&self) -> RwLockReadGuard<'_, Ledger> {
        self.ledger.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Ledger> {
        self.ledger.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The ledger compares its times with pods' creation times, which are whole seconds.
fn this_second() -> Timestamp {
    Timestamp::constant(Timestamp::now().as_second(), 0)
}
