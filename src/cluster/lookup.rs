//! Single objects, read while a review waits. Pods and ConfigMaps are never cached.

use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use kube::core::Request;
use kube::core::params::GetParams;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};
use tracing::warn;

use super::recent::Recent;
use super::{Failures, cause, has_code, is_name, path};
use crate::entrances::gate::{self, Related};
use crate::manifest::{ConfigMapManifest, OwnerReference, PodManifest};
use crate::text;

/// For all of one review's look-ups. The shortest timeout that the chart allows is twice this.
const DEADLINE: Duration = Duration::from_millis(1500);

pub struct Lookups {
    client: Client,
    failures: Failures,
    /// So that a burst of executors costs one read, not thousands.
    job_starts: Recent<Option<Timestamp>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it does not exist")]
    Missing,
    #[error("{0}")]
    Failed(String),
}

impl Lookups {
    pub fn new(client: Client, failures: Failures) -> Self {
        Self { client, failures, job_starts: Recent::new(Duration::from_secs(30)) }
    }

    /// The driver pod that owns a ConfigMap, and the executor template that it mounts.
    pub async fn related(&self, namespace: &str, owner: &OwnerReference) -> Related {
        let deadline = Instant::now() + DEADLINE;
        let found = self.get("pods", namespace, &owner.name, deadline).await;
        let driver =
            found.map_err(|failure| failure.to_string()).and_then(|pod| gate::as_owner(pod, owner));
        let template = match driver.as_ref().ok().and_then(gate::template_config_map) {
            Some(name) => Some(self.get("configmaps", namespace, name, deadline).await),
            None => None,
        };
        Related {
            driver,
            template: template.map(|found| found.map_err(|failure| failure.to_string())),
        }
    }

    /// When an executor's job started, or `None` if nothing in the cluster tells.
    pub async fn job_start(
        &self,
        namespace: &str,
        executor: &PodManifest,
    ) -> Result<Option<Timestamp>, Failure> {
        // A driver outside the cluster has no pod, but it makes the executors' ConfigMap as it starts.
        let (resource, name, uid) =
            match (executor.metadata.owner_pod(), executor.config_map("spark-conf-volume-exec")) {
                (Some(owner), _) => ("pods", &*owner.name, Some(&*owner.uid)),
                (None, Some(name)) => ("configmaps", name, None),
                (None, None) => return Ok(None),
            };
        let key = (namespace, name, uid);
        if let Some(start) = self.job_starts.get(key) {
            return Ok(start);
        }
        let start = match self
            .get::<ConfigMapManifest>(resource, namespace, name, Instant::now() + DEADLINE)
            .await
        {
            Ok(found) if uid.is_none_or(|uid| uid == &*found.metadata.uid) => {
                found.metadata.created()
            }
            Ok(_) | Err(Failure::Missing) => None,
            Err(failure) => return Err(failure),
        };
        self.job_starts.insert(key, start);
        Ok(start)
    }

    async fn get<T: DeserializeOwned>(
        &self,
        resource: &'static str,
        namespace: &str,
        name: &str,
        deadline: Instant,
    ) -> Result<T, Failure> {
        let error = match timeout_at(deadline, get(&self.client, resource, namespace, name)).await {
            Ok(Ok(found)) => return found.ok_or(Failure::Missing),
            Ok(Err(error)) => cause(&error),
            Err(_) => "the API server did not answer in time".into(),
        };
        self.failures.count(resource);
        warn!(
            resource,
            namespace = &*text::name(namespace),
            name = &*text::name(name),
            error,
            "cannot look up an object"
        );
        Err(Failure::Failed(error))
    }
}

/// Reads a core object into one of the narrow manifests.
pub async fn get<T: DeserializeOwned>(
    client: &Client,
    resource: &str,
    namespace: &str,
    name: &str,
) -> kube::Result<Option<T>> {
    if !is_name(namespace) || !is_name(name) {
        return Ok(None);
    }
    let collection = Request::new(path(Some(namespace), resource));
    let request = collection.get(name, &GetParams::default()).map_err(kube::Error::BuildRequest)?;
    match client.request(request).await {
        Err(error) if has_code(&error, 404) => Ok(None),
        found => found.map(Some),
    }
}
