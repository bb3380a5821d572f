//! How reading from the API server is going, for `/metrics`, `/readyz` and the Lease.

use std::collections::BTreeMap;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch::Sender;

type ByResource<M> = Family<[(&'static str, &'static str); 1], M>;

#[derive(Clone, Default)]
pub struct Reads {
    failures: ByResource<Counter>,
    stale: ByResource<Gauge>,
    watches: Sender<BTreeMap<&'static str, Health>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Health {
    pub was_listed: bool,
    /// It is failing, so what it showed last may no longer be true.
    pub is_stale: bool,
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
        let watches = self.watches.borrow();
        watches.iter().filter(|(_, it)| !it.was_listed).map(|(&resource, _)| resource).collect()
    }

    pub fn is_stale(&self, resource: &str) -> bool {
        self.watches.borrow().get(resource).is_some_and(|it| it.is_stale)
    }

    /// Returns once this resource has been listed.
    pub async fn listed(&self, resource: &str) {
        let mut watches = self.watches.subscribe();
        let _ = watches.wait_for(|all| all.get(resource).is_some_and(|it| it.was_listed)).await;
    }

    /// Returns once every watch is current, or with `false` once one is not.
    pub async fn until_current(&self, wanted: bool) {
        let is_current = |it: &Health| it.was_listed && !it.is_stale;
        let mut watches = self.watches.subscribe();
        let _ = watches.wait_for(|all| all.values().all(is_current) == wanted).await;
    }

    pub(super) fn count_failure(&self, resource: &'static str) {
        self.failures.get_or_create(&[("resource", resource)]).inc();
    }

    pub(super) fn set_health(&self, resource: &'static str, health: Health) {
        self.stale.get_or_create(&[("resource", resource)]).set(health.is_stale.into());
        self.watches.send_if_modified(|all| all.insert(resource, health) != Some(health));
    }
}
