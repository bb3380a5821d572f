//! Single objects, read while a review waits. Pods and ConfigMaps are never cached.

use std::sync::OnceLock;
use std::time::Duration;

use kube::Client;
use kube::core::Request;
use kube::core::params::GetParams;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};
use tracing::warn;

use super::{Failures, cause, has_code, is_name, path};
use crate::entrances::{Lookup, NotRead};
use crate::manifest::{ConfigMapManifest, PodManifest};
use crate::text;

/// For all of one review's look-ups. The shortest timeout that the chart allows is twice this.
const DEADLINE: Duration = Duration::from_millis(1500);

pub struct Lookups {
    client: Client,
    failures: Failures,
}

pub struct ReviewLookup<'a> {
    lookups: &'a Lookups,
    namespace: &'a str,
    /// Counted from the first look-up.
    deadline: OnceLock<Instant>,
}

impl ReviewLookup<'_> {
    async fn get<T: DeserializeOwned>(
        &self,
        resource: &'static str,
        name: &str,
    ) -> Result<T, NotRead> {
        let deadline = *self.deadline.get_or_init(|| Instant::now() + DEADLINE);
        self.lookups.get(resource, self.namespace, name, deadline).await
    }
}

impl Lookup for ReviewLookup<'_> {
    async fn pod(&self, name: &str) -> Result<PodManifest, NotRead> {
        self.get("pods", name).await
    }

    async fn config_map(&self, name: &str) -> Result<ConfigMapManifest, NotRead> {
        self.get("configmaps", name).await
    }
}

/// Look-ups with no deadline, for a command that nobody's request waits on.
pub struct PatientLookup<'a> {
    pub client: &'a Client,
    pub namespace: &'a str,
}

impl PatientLookup<'_> {
    async fn get<T: DeserializeOwned>(
        &self,
        resource: &str,
        name: &str,
        absent: &'static str,
    ) -> Result<T, NotRead> {
        match get(self.client, resource, self.namespace, name).await {
            Ok(found) => found.ok_or(NotRead::Absent(absent)),
            Err(error) => Err(NotRead::Failed(cause(&error))),
        }
    }
}

impl Lookup for PatientLookup<'_> {
    async fn pod(&self, name: &str) -> Result<PodManifest, NotRead> {
        self.get("pods", name, "it does not exist").await
    }

    async fn config_map(&self, name: &str) -> Result<ConfigMapManifest, NotRead> {
        self.get("configmaps", name, "its ConfigMap does not exist").await
    }
}

impl Lookups {
    pub fn new(client: Client, failures: Failures) -> Self {
        Self { client, failures }
    }

    /// For one review, whose look-ups share one deadline.
    pub fn within<'a>(&'a self, namespace: &'a str) -> ReviewLookup<'a> {
        ReviewLookup { lookups: self, namespace, deadline: OnceLock::new() }
    }

    async fn get<T: DeserializeOwned>(
        &self,
        resource: &'static str,
        namespace: &str,
        name: &str,
        deadline: Instant,
    ) -> Result<T, NotRead> {
        let error = match timeout_at(deadline, get(&self.client, resource, namespace, name)).await {
            Ok(Ok(found)) => return found.ok_or(NotRead::Absent("it does not exist")),
            Ok(Err(error)) => cause(&error),
            Err(_) => "the API server did not answer in time".into(),
        };
        self.failures.count_failure(resource);
        warn!(
            resource,
            namespace = &*text::name(namespace),
            name = &*text::name(name),
            error,
            "cannot look up an object"
        );
        Err(NotRead::Failed(error))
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
