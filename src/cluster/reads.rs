//! How reading from the API server is going, for `/metrics` and `/readyz`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

type ByResource<M> = Family<[(&'static str, &'static str); 1], M>;

#[derive(Clone, Default)]
pub struct Reads {
    failures: ByResource<Counter>,
    stale: ByResource<Gauge>,
    awaited: Arc<Mutex<BTreeSet<&'static str>>>,
}

impl Reads {
    pub fn register(registry: &mut Registry) -> Self {
        let reads = Self::default();
        registry.register(
            "lookup_failures",
            "Failed reads from the API server",
            reads.failures.clone(),
        );
        registry.register(
            "watch_stale",
            "1 while a watch is failing, so that verdicts rest on what it saw last",
            reads.stale.clone(),
        );
        reads
    }

    /// The watched resources that have yet to be listed for the first time.
    pub fn awaited(&self) -> Vec<&'static str> {
        self.lock().iter().copied().collect()
    }

    pub(super) fn count_failure(&self, resource: &'static str) {
        self.failures.get_or_create(&[("resource", resource)]).inc();
    }

    pub(super) fn set_stale(&self, resource: &'static str, stale: bool) {
        self.stale.get_or_create(&[("resource", resource)]).set(stale.into());
    }

    pub(super) fn await_list(&self, resource: &'static str) {
        self.lock().insert(resource);
    }

    pub(super) fn listed(&self, resource: &'static str) {
        self.lock().remove(resource);
    }

    fn lock(&self) -> MutexGuard<'_, BTreeSet<&'static str>> {
        self.awaited.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
