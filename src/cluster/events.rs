//! Kubernetes Events, since Spark prints no admission warning. They are written off the request
//! path, once for each application and check.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tracing::warn;

use super::recent::Recent;
use super::{cause, has_code, is_name, lookup};
use crate::manifest::PodManifest;

const QUEUE: usize = 1024;
const WRITERS: usize = 8;
const DEADLINE: Duration = Duration::from_secs(15);
/// A pod under review is stored only after every webhook has answered.
const POD_WAITS: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(900), Duration::from_secs(4)];

/// The pod that an Event is on.
#[derive(Clone)]
pub struct Target {
    pub namespace: String,
    pub application: String,
    /// For a pod with `generateName`, only the start of its name.
    pub pod: String,
    /// Empty for the pod under review, which has none yet.
    pub uid: String,
    pub is_driver: bool,
}

struct Note {
    check: &'static str,
    /// `Refused`, `Repaired` or `Warned`.
    reason: &'static str,
    message: String,
}

pub struct Events {
    queue: mpsc::Sender<(Target, Note)>,
    writer: Arc<Writer>,
}

struct Writer {
    client: Client,
    queued: Recent<()>,
    dropped: Counter,
}

impl Events {
    pub fn start(client: Client, registry: &mut Registry) -> Self {
        let writer = Arc::new(Writer {
            client,
            queued: Recent::new(Duration::from_mins(10)),
            dropped: Counter::default(),
        });
        registry.register("events_dropped", "Events that were not written", writer.dropped.clone());
        let (queue, mut receiver) = mpsc::channel(QUEUE);
        let shared = writer.clone();
        tokio::spawn(async move {
            let notes = stream::poll_fn(|context| receiver.poll_recv(context));
            notes.for_each_concurrent(WRITERS, |(target, note)| shared.deliver(target, note)).await;
        });
        Self { queue, writer }
    }

    /// `message` is called only if the Event is new.
    pub fn record(
        &self,
        target: &Target,
        check: &'static str,
        reason: &'static str,
        message: impl FnOnce() -> String,
    ) {
        if !self.writer.queued.insert(key(target, check, reason), ()) {
            return;
        }
        let note = Note { check, reason, message: message() };
        if let Err(full) = self.queue.try_send((target.clone(), note)) {
            self.writer.give_up(target, &full.into_inner().1, true);
        }
    }
}

/// An earlier warning must not hide a refusal.
fn key<'a>(target: &'a Target, check: &'a str, reason: &str) -> impl Hash + use<'a> {
    let driver = target.is_driver.then_some(&target.uid);
    (&target.namespace, &target.application, driver, check, reason == "Refused")
}

impl Writer {
    async fn deliver(&self, target: Target, note: Note) {
        let (error, may_pass) = match timeout(DEADLINE, self.write(target.clone(), &note)).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) if has_code(&error, 409) => return,
            Ok(Err(error)) => {
                (cause(&error), ![403, 404, 422].iter().any(|&code| has_code(&error, code)))
            }
            Err(_) => ("the API server did not answer in time".into(), true),
        };
        warn!(namespace = target.namespace, check = note.check, error, "cannot write an Event");
        self.give_up(&target, &note, may_pass);
    }

    /// If the cause may pass, the application's next pod tries again.
    fn give_up(&self, target: &Target, note: &Note, may_pass: bool) {
        self.dropped.inc();
        if may_pass {
            self.queued.forget(key(target, note.check, note.reason));
        }
    }

    async fn write(&self, mut target: Target, note: &Note) -> kube::Result<()> {
        if !is_name(&target.namespace) {
            return Ok(());
        }
        // `kubectl describe` finds a pod's Events by its uid.
        for wait in POD_WAITS {
            if !target.uid.is_empty() || target.pod.ends_with('-') {
                break;
            }
            sleep(wait).await;
            let pod: Option<PodManifest> =
                lookup::get(&self.client, "pods", &target.namespace, &target.pod).await?;
            target.uid.extend(pod.map(|pod| pod.metadata.uid.to_string()));
        }
        let events = Api::namespaced(self.client.clone(), &target.namespace);
        events.create(&PostParams::default(), &event(&target, note)).await.map(drop)
    }
}

/// Every replica gives it the same name, so the API server keeps only the first.
fn event(target: &Target, note: &Note) -> Event {
    let mut hasher = DefaultHasher::new();
    key(target, note.check, note.reason).hash(&mut hasher);
    let now = Some(Time(Timestamp::now()));
    Event {
        metadata: ObjectMeta {
            name: Some(format!("sparkfit.{}.{:016x}", note.check, hasher.finish())),
            ..ObjectMeta::default()
        },
        involved_object: ObjectReference {
            api_version: Some("v1".into()),
            kind: Some("Pod".into()),
            namespace: Some(target.namespace.clone()),
            name: Some(target.pod.clone()),
            uid: Some(target.uid.clone()),
            ..ObjectReference::default()
        },
        type_: Some("Warning".into()),
        reason: Some(note.reason.into()),
        message: Some(note.message.clone()),
        source: Some(EventSource { component: Some("sparkfit".into()), host: None }),
        count: Some(1),
        first_timestamp: now.clone(),
        last_timestamp: now,
        ..Event::default()
    }
}
