//! Kubernetes Events, since Spark prints no admission warning. They are written off the request
//! path, once for each application and check.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta, PostParams};
use kube::{Api, Client};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tracing::warn;

use super::recent::Recent;
use super::{TOO_SLOW, cause, has_code, is_name, is_refusal};
use crate::jobs::{RECORD, fingerprint};
use crate::manifest::crd::{GROUP, VERSION};
use crate::text;

/// The Events that each lane may hold.
const BACKLOG: usize = 1024;
/// The requests that each lane may have in flight.
const REQUESTS: usize = 8;
/// For one request.
const DEADLINE: Duration = Duration::from_secs(15);
/// A step that waits for its claim is urgent.
const CLAIM_DEADLINE: Duration = Duration::from_secs(1);
/// A pod under review is stored only after every webhook has answered, and a record a little later.
/// A write that fails is tried again at the same intervals.
const WAITS: [Duration; 4] = [
    Duration::from_millis(100),
    Duration::from_millis(900),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

/// What an Event is about.
#[derive(Clone)]
pub struct Topic {
    pub namespace: String,
    pub application: String,
    pub job: Option<String>,
    pub on: Involved,
}

/// The object whose `kubectl describe` shows an Event. An empty uid is looked up once it is stored.
#[derive(Clone)]
pub enum Involved {
    /// For a pod with `generateName`, `name` is only the start of its name.
    Pod {
        name: String,
        uid: String,
        is_driver: bool,
    },
    Record {
        name: String,
        uid: String,
    },
}

#[derive(Clone)]
pub struct Events(Arc<Writer>);

struct Writer {
    client: Client,
    posted: Recent<()>,
    /// Events whose object is known. Those that wait for theirs cannot hold them up.
    ready: Lane,
    waiting: Lane,
    dropped: Counter,
}

struct Lane {
    places: Arc<Semaphore>,
    requests: Semaphore,
}

struct Note {
    topic: Topic,
    id: u64,
    check: &'static str,
    reason: &'static str,
    /// Tells apart the Events of one application, check and reason.
    step: String,
    message: String,
}

enum Failure {
    /// Something after us refused the pod.
    NeverStored,
    TooSlow,
    Request(kube::Error),
}

impl Events {
    pub fn start(client: Client, registry: &mut Registry) -> Self {
        let lane =
            || Lane { places: Semaphore::new(BACKLOG).into(), requests: Semaphore::new(REQUESTS) };
        let writer = Writer {
            client,
            posted: Recent::new(Duration::from_mins(10)),
            ready: lane(),
            waiting: lane(),
            dropped: Counter::default(),
        };
        registry.register("events_dropped", "Events that were not written", writer.dropped.clone());
        Self(Arc::new(writer))
    }

    /// `reason` is one word, such as `Refused`. `message` is called only if the Event is new.
    pub fn post(
        &self,
        topic: &Topic,
        check: &'static str,
        reason: &'static str,
        message: impl FnOnce() -> String,
    ) {
        let (writer, id) = (&self.0, topic.event_id(topic.on.name_and_uid().1, check, reason));
        if !is_name(&topic.namespace) || !writer.posted.insert(id, ()) {
            return;
        }
        let lane = if topic.on.lacks_uid() { &writer.waiting } else { &writer.ready };
        let Ok(place) = lane.places.clone().try_acquire_owned() else {
            writer.dropped.inc();
            return writer.posted.forget(id);
        };
        let (writer, note) = (writer.clone(), Note::new(topic, check, reason, &message()));
        tokio::spawn(async move {
            writer.deliver(note).await;
            drop(place);
        });
    }

    /// Writes an Event about one `step` at once, and says whether another replica had written it
    /// first. The API server lets only one succeed, so that one can take the step alone.
    pub async fn is_claimed(
        &self,
        topic: &Topic,
        check: &'static str,
        reason: &'static str,
        step: &str,
        message: &str,
    ) -> bool {
        let note = Note { step: step.into(), ..Note::new(topic, check, reason, message) };
        let event = note.event(topic.on.name_and_uid().1.into());
        let events = Api::namespaced(self.0.client.clone(), &topic.namespace);
        let written = timeout(CLAIM_DEADLINE, events.create(&PostParams::default(), &event)).await;
        matches!(written, Ok(Err(error)) if has_code(&error, 409))
    }
}

impl Topic {
    /// The same on every replica and in every build. It tells reasons apart, so that a warning
    /// does not hide a later refusal.
    fn event_id(&self, uid: &str, check: &str, reason: &str) -> u64 {
        // A driver that is made again under its old name is a new application.
        let driver =
            if matches!(self.on, Involved::Pod { is_driver: true, .. }) { uid } else { "" };
        fingerprint(&[&self.namespace, &self.application, driver, check, reason])
    }
}

impl Involved {
    fn kind(&self) -> ApiResource {
        ApiResource::from_gvk(&match self {
            Self::Pod { .. } => GroupVersionKind::gvk("", "v1", "Pod"),
            Self::Record { .. } => GroupVersionKind::gvk(GROUP, VERSION, RECORD.name),
        })
    }

    fn name_and_uid(&self) -> (&str, &str) {
        let (Self::Pod { name, uid, .. } | Self::Record { name, uid }) = self;
        (name, uid)
    }

    /// The start of a generated name cannot be looked up.
    fn lacks_uid(&self) -> bool {
        let (name, uid) = self.name_and_uid();
        uid.is_empty() && is_name(name) && !name.ends_with('-')
    }
}

impl Writer {
    async fn deliver(&self, note: Note) {
        let mut outcome = self.write(&note).await;
        for wait in WAITS {
            if !matches!(&outcome, Err(Failure::Request(error)) if !is_refusal(error)) {
                break;
            }
            sleep(wait).await;
            outcome = self.write(&note).await;
        }
        let (error, may_pass) = match outcome {
            Ok(()) => return,
            // Another replica was first.
            Err(Failure::Request(error)) if has_code(&error, 409) => return,
            Err(Failure::NeverStored) => return self.posted.forget(note.id),
            Err(Failure::TooSlow) => (TOO_SLOW.into(), true),
            Err(Failure::Request(error)) => (cause(&error), !is_refusal(&error)),
        };
        let Topic { namespace, job, .. } = &note.topic;
        warn!(namespace, job, check = note.check, error, "cannot write an Event");
        self.dropped.inc();
        if may_pass {
            // The application's next pod tries again.
            self.posted.forget(note.id);
        }
    }

    async fn write(&self, note: &Note) -> Result<(), Failure> {
        let on = &note.topic.on;
        let uid = if on.lacks_uid() {
            self.find_uid(&note.topic).await?
        } else {
            on.name_and_uid().1.into()
        };
        let events = Api::namespaced(self.client.clone(), &note.topic.namespace);
        self.ready.send(events.create(&PostParams::default(), &note.event(uid))).await.map(drop)
    }

    /// `kubectl describe` finds an object's Events by its uid.
    async fn find_uid(&self, topic: &Topic) -> Result<String, Failure> {
        let api: Api<DynamicObject> =
            Api::namespaced_with(self.client.clone(), &topic.namespace, &topic.on.kind());
        for wait in WAITS {
            sleep(wait).await;
            if let Some(found) =
                self.waiting.send(api.get_metadata_opt(topic.on.name_and_uid().0)).await?
            {
                return Ok(found.metadata.uid.unwrap_or_default());
            }
        }
        match topic.on {
            Involved::Pod { .. } => Err(Failure::NeverStored),
            // Records may not be installed, and `kubectl get events` still shows it.
            Involved::Record { .. } => Ok(String::new()),
        }
    }
}

impl Lane {
    async fn send<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
        let _turn = self.requests.acquire().await;
        timeout(DEADLINE, request).await.or(Err(Failure::TooSlow))?.map_err(Failure::Request)
    }
}

impl Note {
    fn new(topic: &Topic, check: &'static str, reason: &'static str, message: &str) -> Self {
        let message = match &topic.job {
            Some(job) => format!("Job {}: {message}", text::name(job)),
            None => message.into(),
        };
        let id = topic.event_id(topic.on.name_and_uid().1, check, reason);
        Self { topic: topic.clone(), id, check, reason, step: String::new(), message }
    }

    /// Every replica gives it the same name, so the API server keeps only the first.
    fn event(&self, uid: String) -> Event {
        let (kind, now) = (self.topic.on.kind(), Some(Time(Timestamp::now())));
        let id = self.topic.event_id(&uid, self.check, self.reason);
        Event {
            metadata: ObjectMeta {
                name: Some(format!("sparkfit.{}.{id:016x}{}", self.check, self.step)),
                ..ObjectMeta::default()
            },
            involved_object: ObjectReference {
                api_version: Some(kind.api_version),
                kind: Some(kind.kind),
                namespace: Some(self.topic.namespace.clone()),
                name: Some(self.topic.on.name_and_uid().0.into()),
                uid: Some(uid),
                ..ObjectReference::default()
            },
            type_: Some("Warning".into()),
            reason: Some(self.reason.into()),
            message: Some(self.message.clone()),
            source: Some(EventSource { component: Some("sparkfit".into()), host: None }),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            ..Event::default()
        }
    }
}
