//! The Lease that makes one replica the acting one.

use std::convert::Infallible;
use std::future::ready;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::coordination::v1 as coordination;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use kube_lease_manager::{LeaseManager, LeaseManagerBuilder, LeaseManagerError};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch::Sender;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use crate::cluster::{Reads, WATCH_SECONDS};

const NAME: &str = "sparkfit";
/// Another replica may take it this long after its last renewal, which comes every 2 seconds.
const DURATION_SECONDS: u64 = 6;
const GRACE_SECONDS: u64 = 4;
const RETRY_PERIOD: Duration = Duration::from_secs(2);
const RELEASE_DEADLINE: Duration = Duration::from_secs(2);

pub struct Lease {
    client: Client,
    identity: String,
    held: Gauge,
    is_leaving: Sender<bool>,
}

impl Lease {
    pub fn new(client: Client, registry: &mut Registry) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| NAME.into());
        let (identity, held) = (format!("{host}_{}", std::process::id()), Gauge::default());
        registry.register("acting", "1 on the replica that holds the Lease", held.clone());
        Self { client, identity, held, is_leaving: Sender::default() }
    }

    pub fn is_held(&self) -> bool {
        self.held.get() == 1
    }

    /// Stands for the Lease whenever the watches are current, and calls `on_taking` each time that
    /// it gets it.
    pub async fn contend(&self, reads: &Reads, on_taking: impl Fn()) -> Infallible {
        let mut is_leaving = self.is_leaving.subscribe();
        let terms = async {
            loop {
                reads.until_current(true).await;
                tokio::select! {
                    Err(error) = self.hold(&on_taking) => {
                        warn!(error = format!("{:#}", anyhow::Error::from(error)), "cannot hold the Lease");
                        self.set_held(false);
                        sleep(RETRY_PERIOD).await;
                    }
                    () = reads.until_current(false) => self.release().await,
                }
            }
        };
        tokio::select! {
            () = terms => {}
            _ = is_leaving.wait_for(|is_leaving| *is_leaving) => {}
        }
        std::future::pending().await
    }

    /// Gives the Lease up for good.
    pub async fn hand_over(&self) {
        self.is_leaving.send_replace(true);
        self.release().await;
    }

    async fn hold(&self, on_taking: impl Fn()) -> Result<Infallible, LeaseManagerError> {
        // A manager that waits looks again only when the Lease would expire. A new one looks at
        // once, so one is made whenever the holder lets go.
        let named = watcher::Config::default().fields(&format!("metadata.name={NAME}"));
        let api = Api::<coordination::Lease>::default_namespaced(self.client.clone());
        let leases = watcher(api, named.timeout(WATCH_SECONDS)).default_backoff().applied_objects();
        let is_vacant = |it: &coordination::Lease| {
            it.spec.as_ref().is_none_or(|spec| spec.holder_identity.is_none())
        };
        let mut vacancies = pin!(leases.filter(|it| ready(it.as_ref().is_ok_and(is_vacant))));
        let mut manager = self.manager().await?;
        loop {
            tokio::select! {
                is_held = manager.changed() => self.set_held(is_held?),
                _ = vacancies.next(), if !self.is_held() => manager = self.manager().await?,
            }
            if self.is_held() {
                on_taking();
            }
        }
    }

    async fn release(&self) {
        if self.is_held() {
            self.set_held(false);
            // If this fails, the Lease expires by itself.
            let _ =
                timeout(RELEASE_DEADLINE, async { self.manager().await?.release().await }).await;
        }
    }

    async fn manager(&self) -> Result<LeaseManager, LeaseManagerError> {
        LeaseManagerBuilder::new(self.client.clone(), NAME)
            .with_namespace(self.client.default_namespace())
            .with_identity(&self.identity)
            .with_field_manager(&self.identity)
            .with_duration(DURATION_SECONDS)
            .with_grace(GRACE_SECONDS)
            .build()
            .await
    }

    fn set_held(&self, is_held: bool) {
        if self.held.set(is_held.into()) != i64::from(is_held) {
            info!(identity = self.identity, acting = is_held, "the Lease changed hands");
        }
    }
}
