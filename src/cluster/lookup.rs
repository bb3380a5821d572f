//! Single objects, read while a review waits. Pods and ConfigMaps are never cached.

use std::pin::pin;
use std::time::Duration;

use futures::{AsyncBufRead, AsyncReadExt};
use kube::Client;
use kube::core::Request;
use kube::core::params::GetParams;
use serde::de::DeserializeOwned;
use tokio::time::sleep;
use tracing::warn;

use super::failure::is_refusal;
use super::{Reads, cause, has_code, is_name, path};
use crate::entrances::{Lookup, NotRead};
use crate::manifest::{ConfigMapManifest, PodManifest};
use crate::text;

/// Before the one retry that a review's deadline has room for.
const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// Look-ups for reviews.
pub struct Lookups {
    client: Client,
    reads: Reads,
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
    pub fn new(client: Client, reads: Reads) -> Self {
        Self { client, reads }
    }

    /// The unread body of a core object, if there is one.
    pub async fn open(
        &self,
        resource: &str,
        namespace: &str,
        name: &str,
    ) -> kube::Result<Option<impl AsyncBufRead + use<>>> {
        open(&self.client, resource, namespace, name).await
    }

    pub fn report_failure(&self, resource: &'static str, namespace: &str, name: &str, error: &str) {
        self.reads.count_failure(resource);
        warn!(
            resource,
            namespace = &*text::name(namespace),
            name = &*text::name(name),
            error,
            "cannot look up an object"
        );
    }
}

/// Reads a core object into one of the narrow manifests.
pub async fn get<T: DeserializeOwned>(
    client: &Client,
    resource: &str,
    namespace: &str,
    name: &str,
) -> kube::Result<Option<T>> {
    let Some(body) = open(client, resource, namespace, name).await? else { return Ok(None) };
    let mut bytes = Vec::new();
    pin!(body).read_to_end(&mut bytes).await.map_err(kube::Error::ReadEvents)?;
    serde_json::from_slice(&bytes).map(Some).map_err(kube::Error::SerdeError)
}

async fn open(
    client: &Client,
    resource: &str,
    namespace: &str,
    name: &str,
) -> kube::Result<Option<impl AsyncBufRead + use<>>> {
    if !is_name(namespace) || !is_name(name) {
        return Ok(None);
    }
    let collection = Request::new(path(Some(namespace), resource));
    let request = collection.get(name, &GetParams::default()).map_err(kube::Error::BuildRequest)?;
    let mut answer = client.request_stream(request.clone()).await;
    if answer
        .as_ref()
        .is_err_and(|error| !matches!(error, kube::Error::Api(it) if is_refusal(it.code)))
    {
        sleep(RETRY_PAUSE).await;
        answer = client.request_stream(request).await;
    }
    match answer {
        Err(error) if has_code(&error, 404) => Ok(None),
        found => found.map(Some),
    }
}
