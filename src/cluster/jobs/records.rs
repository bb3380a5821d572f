//! The jobs' records on the API server.

use std::sync::Arc;

use futures::{Stream, TryStreamExt};
use jiff::Timestamp;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, PostParams,
    Preconditions,
};
use kube::core::Request;
use kube::runtime::watcher::Event;
use kube::{Api, Client, Resource};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tracing::warn;

use super::raw::Raw;
use super::{Jobs, this_second};
use crate::cluster::{Reads, Watch, pages};
use crate::jobs::{Change, RECORD, Record, Stored, Version, record_name};
use crate::manifest::crd::{GROUP, VERSION};
use crate::manifest::lenient::without_values;

/// A record may hold 100 kB.
const PAGE_SIZE: u32 = 50;

fn resource() -> ApiResource {
    let kind = GroupVersionKind::gvk(GROUP, VERSION, RECORD.name);
    ApiResource::from_gvk_with_plural(&kind, RECORD.plural)
}

fn path(namespace: Option<&str>) -> String {
    DynamicObject::url_path(&resource(), namespace)
}

/// The records of one namespace, or of all. Without their CRD, the error is a 404.
pub fn list(client: &Client, namespace: Option<&str>) -> impl Stream<Item = kube::Result<Stored>> {
    pages::list(client, path(namespace), ListParams::default()).map_ok(|raw| stored(&raw))
}

pub fn watch(client: &Client, reads: &Reads, jobs: Arc<Jobs>) -> oneshot::Receiver<()> {
    let api = Api::<Raw>::all_with(client.clone(), &resource());
    let watch = Watch { page_size: PAGE_SIZE, absent_on: &[404], ..Watch::all(RECORD.plural, api) };
    watch.start(reads, move |event| match event {
        Event::Init => jobs.write().begin_records(),
        Event::InitApply(raw) | Event::Apply(raw) => {
            let record = read(&raw).inspect_err(|error| {
                let Version { namespace, name, .. } = &raw.version;
                warn!(namespace = &**namespace, name = &**name, error, "a record is damaged");
            });
            let stored = Stored { version: raw.version, created: raw.created, record: record.ok() };
            jobs.write().stored(&stored, this_second());
        }
        Event::Delete(raw) => jobs.write().deleted(&raw.version),
        Event::InitDone => jobs.write().end_records(),
    })
}

fn stored(raw: &Raw) -> Stored {
    Stored { version: raw.version.clone(), created: raw.created, record: read(raw).ok() }
}

fn read(raw: &Raw) -> Result<Record, String> {
    let record: Record = raw.parse().map_err(|error| without_values(&error))?;
    record.fault(&raw.version.name).map_or(Ok(record), |fault| Err(fault.into()))
}

/// Merges a change into its record, and replaces one that is damaged. `None` if that changes nothing.
pub async fn save(
    client: &Client,
    change: &Change,
    may_exist: bool,
    now: Timestamp,
) -> kube::Result<Option<Stored>> {
    #[derive(Deserialize)]
    struct Envelope {
        metadata: Value,
    }

    let name = record_name(&change.record.job);
    let api = Api::<Raw>::namespaced_with(client.clone(), &change.namespace, &resource());
    let old = if may_exist { api.get_opt(&name).await? } else { None };
    let old_record = old.as_ref().and_then(|old| read(old).ok());
    let record = change.applied_to(old_record.as_ref(), now);
    if old_record.as_ref() == Some(&record) {
        return Ok(None);
    }

    let mut object = json!(record);
    object["apiVersion"] = resource().api_version.into();
    object["kind"] = RECORD.name.into();
    // The old metadata holds the resource version, so a write that came between is not lost.
    object["metadata"] = match &old {
        Some(old) => old.parse::<Envelope>().map_err(kube::Error::SerdeError)?.metadata,
        None => json!({ "name": name }),
    };
    let (collection, body) = (Request::new(api.resource_url()), object.to_string().into_bytes());
    let request = match old {
        Some(_) => collection.replace(&name, &PostParams::default(), body),
        None => collection.create(&PostParams::default(), body),
    };
    let written: Raw = client.request(request.map_err(kube::Error::BuildRequest)?).await?;
    Ok(Some(stored(&written)))
}

/// Fails with a 409 if the record has changed since.
pub async fn delete(client: &Client, version: &Version) -> kube::Result<()> {
    let unchanged = Preconditions {
        uid: Some(version.uid.to_string()),
        resource_version: Some(version.resource_version.to_string()),
    };
    let params = DeleteParams::default().preconditions(unchanged);
    let request = Request::new(path(Some(&version.namespace))).delete(&version.name, &params);
    client.request_text(request.map_err(kube::Error::BuildRequest)?).await.map(drop)
}
