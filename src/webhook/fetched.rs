//! What one review has looked up. It is fetched on the async threads, and parsed in the review's lane.

use std::cell::Cell;
use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use futures::{AsyncBufReadExt, FutureExt, TryFutureExt};
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use tracing::Span;

use super::room::{Permit, Room};
use super::{cost, span};
use crate::cluster::{Lookups, within};
use crate::entrances::{Lookup, NoCluster, NotRead, Review, Subject};
use crate::manifest::lenient::without_values;
use crate::manifest::{ConfigMapManifest, PodManifest};

const PODS: &str = "pods";
const CONFIG_MAPS: &str = "configmaps";

/// What the API server may take over all of one review's look-ups. The shortest timeout that the
/// chart allows is twice this.
const DEADLINE: Duration = Duration::from_millis(1500);
/// For the wait for room, as for a body. It does not count against the API server.
const ROOM_DEADLINE: Duration = Duration::from_secs(10);

pub fn room() -> Room {
    Room::new([64, 8, 2])
}

/// An object that a review needs.
pub struct Wanted {
    resource: &'static str,
    namespace: String,
    name: String,
    /// The review's, for the log.
    span: Span,
}

#[derive(Default)]
pub struct Fetched {
    objects: Vec<(Wanted, Result<Vec<u8>, NotRead>)>,
    cost: usize,
    bytes: usize,
    /// For all of those bytes.
    permit: Permit,
    time_spent: Duration,
}

enum Download {
    Done(Option<Vec<u8>>),
    NoRoomFor(usize),
}

impl Fetched {
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// The review's subject, or the next object that must be fetched for it.
    pub fn subject(
        &self,
        review: &Review,
        lookups: Option<&Lookups>,
    ) -> Result<Option<Subject>, Wanted> {
        let reader = FetchedLookup { fetched: self, review, lookups, missing: Cell::new(None) };
        let subject = Subject::of(&review.object, &reader).now_or_never();
        reader.missing.into_inner().map_or(Ok(subject.flatten()), Err)
    }

    pub async fn add(&mut self, wanted: Wanted, lookups: Option<&Lookups>, room: &Room) {
        let json = match lookups {
            Some(lookups) => match self.download(&wanted, lookups, room).await {
                Ok(found) => found.ok_or(NotRead::NO_SUCH_OBJECT),
                Err(error) => Err(wanted.failed(Some(lookups), error)),
            },
            None => Err(NoCluster::WHY),
        };
        self.cost += match &json {
            Ok(json) if wanted.resource == CONFIG_MAPS => json.len() * cost::YAML_BYTE,
            Ok(json) => cost::of_json(json),
            Err(_) => 0,
        };
        self.objects.push((wanted, json));
    }

    async fn download(
        &mut self,
        wanted: &Wanted,
        lookups: &Lookups,
        room: &Room,
    ) -> Result<Option<Vec<u8>>, String> {
        let deadline = Instant::now() + ROOM_DEADLINE;
        loop {
            match self.try_download(wanted, lookups, room).await? {
                Download::Done(json) => return Ok(json),
                // An open response holds large buffers, so it is asked for again once there is room.
                Download::NoRoomFor(bytes) => {
                    if self.bytes == 0 {
                        self.permit = Permit::default();
                    }
                    let grown = room.grow(&mut self.permit, bytes, deadline).await;
                    grown.map_err(|error| error.to_string())?;
                }
            }
        }
    }

    async fn try_download(
        &mut self,
        Wanted { resource, namespace, name, .. }: &Wanted,
        lookups: &Lookups,
        room: &Room,
    ) -> Result<Download, String> {
        let Some(body) = self.in_time(lookups.open(resource, namespace, name)).await? else {
            return Ok(Download::Done(None));
        };
        let (mut body, mut json) = (pin!(body), Vec::new());
        loop {
            let chunk = self.in_time(body.fill_buf().map_err(kube::Error::ReadEvents)).await?;
            let (length, bytes) = (chunk.len(), self.bytes + json.len() + chunk.len());
            if length == 0 {
                self.bytes = bytes;
                return Ok(Download::Done(Some(json)));
            }
            if room.grow(&mut self.permit, bytes, Instant::now()).await.is_err() {
                return Ok(Download::NoRoomFor(bytes));
            }
            json.extend_from_slice(chunk);
            body.consume_unpin(length);
        }
    }

    async fn in_time<T>(
        &mut self,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, String> {
        let started = Instant::now();
        let result = within(DEADLINE.saturating_sub(self.time_spent), request).await;
        self.time_spent += started.elapsed();
        result.map_err(|failure| failure.cause)
    }
}

impl Wanted {
    fn failed(&self, lookups: Option<&Lookups>, error: String) -> NotRead {
        let _entered = self.span.enter();
        if let Some(lookups) = lookups {
            lookups.report_failure(self.resource, &self.namespace, &self.name, &error);
        }
        NotRead::Failed(error)
    }
}

/// Answers from what has been fetched. Asked for anything else, it notes that and never answers.
struct FetchedLookup<'a> {
    fetched: &'a Fetched,
    review: &'a Review,
    lookups: Option<&'a Lookups>,
    missing: Cell<Option<Wanted>>,
}

impl FetchedLookup<'_> {
    async fn get<T: DeserializeOwned>(
        &self,
        resource: &'static str,
        name: &str,
    ) -> Result<T, NotRead> {
        let mut objects = self.fetched.objects.iter();
        let Some((wanted, json)) =
            objects.find(|(it, _)| it.resource == resource && it.name == name)
        else {
            let (namespace, span) = (self.review.namespace.to_string(), span(self.review));
            self.missing.set(Some(Wanted { resource, namespace, name: name.into(), span }));
            return pending().await;
        };
        serde_json::from_slice(json.as_ref().map_err(NotRead::clone)?)
            .map_err(|error| wanted.failed(self.lookups, without_values(&error)))
    }
}

impl Lookup for FetchedLookup<'_> {
    async fn pod(&self, name: &str) -> Result<PodManifest, NotRead> {
        self.get(PODS, name).await
    }

    async fn config_map(&self, name: &str) -> Result<ConfigMapManifest, NotRead> {
        self.get(CONFIG_MAPS, name).await
    }
}
