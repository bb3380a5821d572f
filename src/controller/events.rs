//! Kubernetes Events, since Spark prints no admission warning. They are written off the request
//! path, once for each application and check.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta, PostParams};
use kube::{Api, Client};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::sleep;
use tracing::warn;

use super::recent::Recent;
use crate::cluster::{Failure, Task, is_name, within};
use crate::jobs::{Address, JobName, RECORD, fingerprint, record_name};
use crate::manifest::Metadata;
use crate::manifest::crd::{GROUP, VERSION};
use crate::text;

/// The Events that each channel may hold.
const BACKLOG: usize = 1024;
/// The requests that each channel may have in flight.
const REQUESTS: usize = 8;
/// For one request.
const DEADLINE: Duration = Duration::from_secs(15);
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
pub struct EventTarget {
    pub namespace: String,
    pub application: String,
    pub job: String,
    pub on: Involved,
    /// Tells apart the Events of one application, check and reason. Mostly empty.
    pub step: String,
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

pub struct Events {
    writer: Arc<Writer>,
    outbox: UnboundedSender<(Letter, OwnedSemaphorePermit)>,
}

struct Writer {
    client: Client,
    posted: Recent,
    /// Events whose object is known. Those that wait for theirs cannot hold them up.
    ready: Channel,
    waiting: Channel,
    dropped: Counter,
}

struct Channel {
    backlog: Arc<Semaphore>,
    requests: Semaphore,
}

/// An Event that has yet to be written.
struct Letter {
    target: EventTarget,
    check: &'static str,
    reason: &'static str,
    message: String,
}

impl Events {
    /// With the task that writes them.
    pub fn new(client: Client, registry: &mut Registry) -> (Self, Task) {
        let channel = || Channel {
            backlog: Semaphore::new(BACKLOG).into(),
            requests: Semaphore::new(REQUESTS),
        };
        let writer = Arc::new(Writer {
            client,
            posted: Recent::new(Duration::from_mins(10)),
            ready: channel(),
            waiting: channel(),
            dropped: Counter::default(),
        });
        registry.register("events_dropped", "Events that were not written", writer.dropped.clone());
        let (outbox, letters) = unbounded();
        let events = Self { writer: writer.clone(), outbox };
        let task = async move {
            letters
                .for_each_concurrent(None, |(letter, permit)| writer.deliver(letter, permit))
                .await;
            pending().await
        };
        (events, Box::pin(task))
    }

    /// `reason` is one word, such as `Refused`. `message` is called only if the Event is new.
    pub fn post(
        &self,
        target: &EventTarget,
        check: &'static str,
        reason: &'static str,
        message: impl FnOnce() -> String,
    ) {
        let (writer, id) =
            (&self.writer, target.event_id(target.on.name_and_uid().1, check, reason));
        if !is_name(&target.namespace) || !writer.posted.insert(id) {
            return;
        }
        let channel = if target.on.lacks_uid() { &writer.waiting } else { &writer.ready };
        let Ok(permit) = channel.backlog.clone().try_acquire_owned() else {
            writer.dropped.inc();
            return writer.posted.forget(id);
        };
        let message =
            format!("Job {}: {} More: {}", text::name(&target.job), message(), target.why());
        let letter = Letter { target: target.clone(), check, reason, message };
        let _ = self.outbox.unbounded_send((letter, permit));
    }
}

impl EventTarget {
    pub fn on_record(namespace: &str, application: &str, job: &str) -> Self {
        let on = Involved::Record { name: record_name(job).into(), uid: String::new() };
        let (namespace, application, job) = (namespace.into(), application.into(), job.into());
        Self { namespace, application, job, on, step: String::new() }
    }

    /// On the driver's pod, or where there is none on the job's record.
    pub fn at(Address { namespace, application, job, driver_name, driver_uid }: &Address) -> Self {
        let mut target = Self::on_record(namespace, application, job.as_str());
        if !driver_name.is_empty() {
            target.on = Involved::Pod {
                name: driver_name.clone(),
                uid: driver_uid.clone(),
                is_driver: true,
            };
        }
        target
    }

    /// For a stored pod.
    pub fn of(pod: &Metadata, job: &JobName) -> Self {
        Self::at(&Address::of(&pod.namespace, pod, job))
    }

    /// A command to paste. Without a name it lists the namespace's jobs that are in trouble.
    fn why(&self) -> String {
        let Self { job, namespace, .. } = self;
        let can_be_typed =
            !job.is_empty() && !job.starts_with('-') && text::printable(job) == **job;
        match shlex::try_quote(job).ok().filter(|_| can_be_typed) {
            Some(job) => format!("sparkfit why {job} -n {namespace}"),
            None => format!("sparkfit why -n {namespace}"),
        }
    }

    /// The same on every replica and in every build. It tells reasons apart, so that a warning
    /// does not hide a later refusal.
    fn event_id(&self, uid: &str, check: &str, reason: &str) -> u64 {
        // A driver that is made again under its old name is a new application.
        let driver =
            if matches!(self.on, Involved::Pod { is_driver: true, .. }) { uid } else { "" };
        fingerprint(&[
            &self.namespace,
            &self.application,
            driver,
            check,
            &[reason, &self.step].concat(),
        ])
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
    async fn deliver(&self, letter: Letter, _permit: OwnedSemaphorePermit) {
        let Letter { target, check, reason, .. } = &letter;
        let mut written = self.write(&letter).await;
        for wait in WAITS {
            if written.as_ref().is_err_and(|failure| !failure.is_refusal()) {
                sleep(wait).await;
                written = self.write(&letter).await;
            }
        }
        let is_final = match written {
            Ok(was_written) => was_written,
            // Another replica was first.
            Err(Failure { code: Some(409), .. }) => true,
            Err(failure) => {
                let EventTarget { namespace, job, .. } = target;
                warn!(namespace, job, check, error = failure.cause, "cannot write an Event");
                self.dropped.inc();
                failure.is_refusal()
            }
        };
        if !is_final {
            // The application's next pod tries again.
            self.posted.forget(target.event_id(target.on.name_and_uid().1, check, reason));
        }
    }

    /// False if its pod was never stored, because something after us refused that.
    async fn write(&self, letter: &Letter) -> Result<bool, Failure> {
        let Some(uid) = self.find_uid(&letter.target).await? else { return Ok(false) };
        let events = Api::namespaced(self.client.clone(), &letter.target.namespace);
        self.ready.send(events.create(&PostParams::default(), &letter.event(uid))).await?;
        Ok(true)
    }

    /// `kubectl describe` finds an object's Events by its uid.
    async fn find_uid(&self, target: &EventTarget) -> Result<Option<String>, Failure> {
        let (name, uid) = target.on.name_and_uid();
        if !target.on.lacks_uid() {
            return Ok(Some(uid.into()));
        }
        let api: Api<DynamicObject> =
            Api::namespaced_with(self.client.clone(), &target.namespace, &target.on.kind());
        for wait in WAITS {
            sleep(wait).await;
            if let Some(found) = self.waiting.send(api.get_metadata_opt(name)).await? {
                return Ok(found.metadata.uid.or(Some(String::new())));
            }
        }
        // Records may not be installed, and `kubectl get events` still shows it.
        Ok(matches!(target.on, Involved::Record { .. }).then(String::new))
    }
}

impl Channel {
    async fn send<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
        let _turn = self.requests.acquire().await;
        within(DEADLINE, request).await
    }
}

impl Letter {
    /// Every replica gives it the same name, so the API server keeps only the first.
    fn event(&self, uid: String) -> Event {
        let (kind, now) = (self.target.on.kind(), Some(Time(Timestamp::now())));
        let id = self.target.event_id(&uid, self.check, self.reason);
        Event {
            metadata: ObjectMeta {
                name: Some(format!("sparkfit.{}.{id:016x}", self.check)),
                ..ObjectMeta::default()
            },
            involved_object: ObjectReference {
                api_version: Some(kind.api_version),
                kind: Some(kind.kind),
                namespace: Some(self.target.namespace.clone()),
                name: Some(self.target.on.name_and_uid().0.into()),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_why_command_is_safe_to_paste() {
        for (job, command) in [
            ("dag_1.load-2", "sparkfit why dag_1.load-2 -n etl"),
            ("a; $(b)", "sparkfit why 'a; $(b)' -n etl"),
            ("a\nb", "sparkfit why -n etl"),
            ("--kubeconfig=x", "sparkfit why -n etl"),
        ] {
            assert_eq!(EventTarget::on_record("etl", "id", job).why(), command);
        }
    }
}
