//! Keeps the built-in CA in a Secret, and its bundle in the webhook configurations.
//!
//! There is no leader. Every replica runs the same round, each write names the version that it
//! read, and whoever loses a race starts again from what the winner wrote.

use std::convert::Infallible;
use std::pin::pin;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::{Stream, StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ApiResource, DynamicObject, Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use serde_json::json;
use tokio::time::{sleep, timeout};
use tracing::info;

use super::authority::{Issuance, Keys};
use super::certificate::{Certificate, ServingKey};
use crate::cluster::{WATCH_SECONDS, has_code};

const FIELD_MANAGER: &str = "sparkfit";
const ROUND_DEADLINE: Duration = Duration::from_secs(10);
const RETRY_PERIOD: Duration = Duration::from_secs(2);
/// Bounds our writes if another controller wants a different `caBundle`.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct SecretName {
    namespace: String,
    name: String,
}

impl FromStr for SecretName {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
                Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
            }
            _ => bail!("expected NAMESPACE/NAME"),
        }
    }
}

pub struct Keeper {
    secrets: Api<Secret>,
    secret_name: String,
    configurations: [Api<DynamicObject>; 2],
    configuration_name: String,
    issuance: Issuance,
    /// The bundle that the configurations hold, and since when we know that.
    published: Option<(String, Instant)>,
}

impl Keeper {
    pub fn new(
        client: &Client,
        secret: SecretName,
        configuration: String,
        issuance: Issuance,
    ) -> Self {
        let kinds = [
            ApiResource::erase::<MutatingWebhookConfiguration>(&()),
            ApiResource::erase::<ValidatingWebhookConfiguration>(&()),
        ];
        Self {
            secrets: Api::namespaced(client.clone(), &secret.namespace),
            secret_name: secret.name,
            configurations: kinds.map(|kind| Api::all_with(client.clone(), &kind)),
            configuration_name: configuration,
            issuance,
            published: None,
        }
    }

    pub async fn keep(mut self, certificate: Arc<Certificate>) -> Infallible {
        let mut changes = pin!(self.changes().ready_chunks(16));
        loop {
            let round = timeout(ROUND_DEADLINE, self.round()).await;
            let period = match round.context("the API server does not answer").flatten() {
                Ok(serving) => {
                    certificate.serve(serving);
                    self.settling_time()
                }
                Err(error) if is_lost_race(&error) => Duration::ZERO,
                Err(error) => {
                    certificate.report(&error);
                    RETRY_PERIOD
                }
            };
            sleep(PAUSE).await;
            let _ = timeout(period, changes.next()).await;
        }
    }

    /// How long every API server gets to learn a new CA. Also the time between idle rounds.
    fn settling_time(&self) -> Duration {
        let shortest = self.issuance.lifetime.min(self.issuance.ca_lifetime);
        (shortest.unsigned_abs() / 20).min(Duration::from_mins(1))
    }

    /// Yields when a round may have work to do. If a watch fails, that round reports why.
    fn changes(&self) -> impl Stream<Item = ()> + use<> {
        let config = watcher::Config::default().timeout(WATCH_SECONDS);
        let named = |name| config.clone().fields(&format!("metadata.name={name}"));
        let secret = watcher(self.secrets.clone(), named(&self.secret_name));
        let [mutating, validating] = self.configurations.clone().map(|api| {
            let configuration = watcher(api, named(&self.configuration_name));
            configuration.default_backoff().map(drop)
        });
        let configurations = stream::select(mutating, validating);
        stream::select(secret.default_backoff().map(drop), configurations)
    }

    async fn round(&mut self) -> anyhow::Result<ServingKey> {
        let name = self.configuration_name.clone();
        // Read before the Secret, so that a bundle which has gone stale since meets a conflict.
        let mut configurations = Vec::new();
        for api in &self.configurations {
            let found = api.get_opt(&name).await;
            let found = found.with_context(|| format!("reading webhook configuration {name}"))?;
            configurations.extend(found.map(|configuration| (api, configuration)));
        }

        let keys = self.renew().await;
        let keys = keys.with_context(|| format!("keeping Secret {}", self.secret_name))?;

        let previous = self.published.take();
        let mut unchanged = previous.filter(|(bundle, _)| *bundle == keys.ca_bundle);
        for (api, configuration) in configurations {
            let changed = publish(api, &name, &configuration, &keys.ca_bundle).await;
            if changed.with_context(|| format!("patching webhook configuration {name}"))? {
                unchanged = None;
            }
        }
        self.published = unchanged.or_else(|| Some((keys.ca_bundle.clone(), Instant::now())));
        keys.serving_key(Timestamp::now())
    }

    async fn renew(&self) -> anyhow::Result<Keys> {
        let name = &self.secret_name;
        let mut secret = if let Some(secret) = self.secrets.get_opt(name).await? {
            secret
        } else {
            // Unlike a POST, an apply is allowed by a role that is limited to this one name.
            let empty = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}});
            let params = PatchParams::apply(FIELD_MANAGER);
            self.secrets.patch(name, &params, &Patch::Apply(empty)).await?
        };

        let data = secret.data.get_or_insert_default();
        let mut stored = Keys::default();
        for (key, pem) in entries(&mut stored) {
            if let Some(ByteString(bytes)) = data.get(key) {
                *pem = String::from_utf8_lossy(bytes).into_owned();
            }
        }
        let distributed = self.published.as_ref().is_some_and(|(bundle, since)| {
            *bundle == stored.ca_bundle && since.elapsed() >= self.settling_time()
        });
        let mut keys = stored.renewed(&self.issuance, Timestamp::now(), distributed)?;
        if keys != stored {
            for (key, pem) in entries(&mut keys) {
                data.insert(key.to_owned(), ByteString(pem.clone().into_bytes()));
            }
            let params = PostParams {
                field_manager: Some(FIELD_MANAGER.to_owned()),
                ..PostParams::default()
            };
            self.secrets.replace(name, &params, &secret).await?;
            let (new_ca, new_certificate) = (keys.ca_key != stored.ca_key, keys.key != stored.key);
            info!(secret = name, new_ca, new_certificate, "updated the Secret");
        }
        Ok(keys)
    }
}

/// The Secret's format, which certs/README.md promises to keep.
fn entries(keys: &mut Keys) -> [(&'static str, &mut String); 4] {
    [
        ("ca.crt", &mut keys.ca_bundle),
        ("ca.key", &mut keys.ca_key),
        ("tls.crt", &mut keys.cert),
        ("tls.key", &mut keys.key),
    ]
}

/// Gives every hook of `configuration` this bundle, and says whether any lacked it.
async fn publish(
    api: &Api<DynamicObject>,
    name: &str,
    configuration: &DynamicObject,
    bundle: &str,
) -> kube::Result<bool> {
    let bundle = BASE64_STANDARD.encode(bundle);
    let hooks = configuration.data["webhooks"].as_array().into_iter();
    let stale: Vec<_> = hooks
        .flatten()
        .filter(|hook| hook["clientConfig"]["caBundle"] != bundle)
        .map(|hook| json!({"name": hook["name"], "clientConfig": {"caBundle": bundle}}))
        .collect();
    if stale.is_empty() {
        return Ok(false);
    }
    let version = &configuration.metadata.resource_version;
    let patch = json!({"metadata": {"resourceVersion": version}, "webhooks": stale});
    let params = PatchParams::apply(FIELD_MANAGER);
    api.patch(name, &params, &Patch::Strategic(patch)).await?;
    let kind = configuration.types.as_ref().map(|types| &types.kind);
    info!(kind, name, "published the CA bundle");
    Ok(true)
}

fn is_lost_race(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|error| has_code(error, 409))
}
