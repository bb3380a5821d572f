//! Single objects, read while a review waits. Pods and ConfigMaps are never cached.

use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::{AsyncBufRead, AsyncReadExt};
use kube::Client;
use kube::core::Request;
use kube::core::params::GetParams;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};
use tracing::warn;

use super::{Reads, cause, has_code, is_name, is_refusal, path, until};
use crate::entrances::{Lookup, NotRead, template_in};
use crate::manifest::{ConfigMapManifest, PodManifest};
use crate::text;

/// For all of one review's look-ups. The shortest timeout that the chart allows is twice this.
const DEADLINE: Duration = Duration::from_millis(1500);
/// Before the one retry that the deadline has room for.
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// A ConfigMap above this size is slow to parse.
const SMALL_TEMPLATE: usize = 16 * 1024;
/// How many larger ones are held in memory and parsed at a time.
const LARGE_TEMPLATES: usize = 2;

pub struct Lookups {
    client: Client,
    reads: Reads,
    large_templates: Arc<Semaphore>,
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
        let read =
            until(self.deadline(), get(&self.lookups.client, resource, self.namespace, name));
        self.lookups.conclude(resource, self.namespace, name, read.await)
    }

    fn deadline(&self) -> Instant {
        *self.deadline.get_or_init(|| Instant::now() + DEADLINE)
    }
}

impl Lookup for ReviewLookup<'_> {
    async fn pod(&self, name: &str) -> Result<PodManifest, NotRead> {
        self.get("pods", name).await
    }

    async fn config_map(&self, name: &str) -> Result<ConfigMapManifest, NotRead> {
        self.get("configmaps", name).await
    }

    async fn template(&self, name: &str) -> Result<PodManifest, NotRead> {
        let read = self.lookups.template(self.namespace, name, self.deadline());
        self.lookups.conclude("configmaps", self.namespace, name, read.await)?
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
    pub fn new(client: Client, reads: Reads) -> Self {
        Self { client, reads, large_templates: Semaphore::new(LARGE_TEMPLATES).into() }
    }

    /// For one review, whose look-ups share one deadline.
    pub fn within<'a>(&'a self, namespace: &'a str) -> ReviewLookup<'a> {
        ReviewLookup { lookups: self, namespace, deadline: OnceLock::new() }
    }

    /// A large template waits for its turn unread, and is parsed off the reviews' thread. Neither
    /// counts against a deadline, which is there to catch a slow API server.
    async fn template(
        &self,
        namespace: &str,
        name: &str,
        deadline: Instant,
    ) -> Result<Option<Result<PodManifest, NotRead>>, String> {
        let opened = until(deadline, open(&self.client, "configmaps", namespace, name)).await?;
        let Some(body) = opened else { return Ok(None) };
        let (mut body, mut bytes) = (pin!(body), Vec::new());
        let parse = |bytes: &[u8]| from_json(bytes).map(template_in).map_err(|error| cause(&error));

        until(deadline, read(body.as_mut().take(SMALL_TEMPLATE as u64), &mut bytes)).await?;
        if bytes.len() < SMALL_TEMPLATE {
            return parse(&bytes).map(Some);
        }
        let turn = self.large_templates.clone().acquire_owned().await;
        until(Instant::now() + DEADLINE, read(body, &mut bytes)).await?;
        let parsed = spawn_blocking(move || {
            let _turn = turn;
            parse(&bytes)
        });
        parsed.await.map_err(|error| error.to_string())?.map(Some)
    }

    fn conclude<T>(
        &self,
        resource: &'static str,
        namespace: &str,
        name: &str,
        read: Result<Option<T>, String>,
    ) -> Result<T, NotRead> {
        let error = match read {
            Ok(found) => return found.ok_or(NotRead::Absent("it does not exist")),
            Err(error) => error,
        };
        self.reads.count_failure(resource);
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
    let Some(body) = open(client, resource, namespace, name).await? else { return Ok(None) };
    let mut bytes = Vec::new();
    read(body, &mut bytes).await?;
    from_json(&bytes).map(Some)
}

/// The unread body of a core object, if there is one.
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
    if answer.as_ref().is_err_and(|error| !is_refusal(error)) {
        sleep(RETRY_PAUSE).await;
        answer = client.request_stream(request).await;
    }
    match answer {
        Err(error) if has_code(&error, 404) => Ok(None),
        found => found.map(Some),
    }
}

async fn read(body: impl AsyncBufRead, bytes: &mut Vec<u8>) -> kube::Result<usize> {
    pin!(body).read_to_end(bytes).await.map_err(kube::Error::ReadEvents)
}

fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> kube::Result<T> {
    serde_json::from_slice(bytes).map_err(kube::Error::SerdeError)
}
