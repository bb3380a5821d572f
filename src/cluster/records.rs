//! The jobs' records on the API server.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GroupVersionKind, PostParams, Preconditions,
};
use kube::core::Request;
use kube::{Api, Client, Resource};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Raw, Watch, pages};
use crate::jobs::{RECORD, Record, RecordUpdate, Revision, Stored, record_name};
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

/// What the stored records hold, as a command reads them.
#[derive(Default)]
pub struct Recorded {
    /// By namespace and job. The records that 0.2.0 kept for each date are merged into their job's.
    pub jobs: BTreeMap<(String, String), Record>,
    pub damaged: Vec<Revision>,
}

/// Reads one namespace, or all, and shows `observe` each record as it is stored. Without their
/// CRD, the error is a 404.
pub async fn by_job(
    client: &Client,
    only: Option<&str>,
    mut observe: impl FnMut(&Stored),
) -> kube::Result<Recorded> {
    let (mut jobs, mut damaged) = (BTreeMap::<_, Vec<Record>>::new(), Vec::new());
    pages::each_of_ours(client, path(only), |raw| {
        let stored = stored(&raw);
        observe(&stored);
        let Ok(record) = stored.record else { return damaged.push(stored.revision) };
        let job = (stored.revision.namespace.into(), record.current_job().into());
        // Precedents are large, and only the webhook has a use for them.
        jobs.entry(job).or_default().push(Record { precedents: Vec::new(), ..record });
    })
    .await?;
    let jobs = jobs.into_iter().map(|(job, records)| (job, Record::joined(records))).collect();
    Ok(Recorded { jobs, damaged })
}

pub fn watch(client: &Client) -> Watch<Raw> {
    let api = Api::<Raw>::all_with(client.clone(), &resource());
    Watch { page_size: PAGE_SIZE, absent_on: &[404], ..Watch::all(RECORD.plural, api) }
}

pub fn stored(raw: &Raw) -> Stored {
    Stored { revision: raw.revision.clone(), created: raw.created, record: read(raw) }
}

fn read(raw: &Raw) -> Result<Record, String> {
    let record: Record = raw.parse().map_err(|error| without_values(&error))?;
    record.fault(&raw.revision.name).map_or(Ok(record), |fault| Err(fault.into()))
}

/// Merges an update into its record, and replaces one that is damaged. `None` if that changes nothing.
pub async fn save(
    client: &Client,
    update: &RecordUpdate,
    may_exist: bool,
    now: Timestamp,
) -> kube::Result<Option<Stored>> {
    #[derive(Deserialize)]
    struct Envelope {
        metadata: Value,
    }

    let name = record_name(&update.record.job);
    let api = Api::<Raw>::namespaced_with(client.clone(), &update.namespace, &resource());
    let old = if may_exist { api.get_opt(&name).await? } else { None };
    let old_record = old.as_ref().and_then(|old| read(old).ok());
    let record = update.applied_to(old_record.as_ref(), now);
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
pub async fn delete(client: &Client, revision: &Revision) -> kube::Result<()> {
    let unchanged = Preconditions {
        uid: Some(revision.uid.to_string()),
        resource_version: Some(revision.resource_version.to_string()),
    };
    let params = DeleteParams::default().preconditions(unchanged);
    let request = Request::new(path(Some(&revision.namespace))).delete(&revision.name, &params);
    client.request_text(request.map_err(kube::Error::BuildRequest)?).await.map(drop)
}
