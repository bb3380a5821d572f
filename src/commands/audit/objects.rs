//! Stored objects from which Spark is started: operators' applications, schedules and workloads.

use std::pin::pin;

use anyhow::anyhow;
use futures::TryStreamExt;
use kube::Client;
use kube::api::ListParams;
use serde_json::Value;

use super::auditor::{Auditor, Found};
use super::show_progress;
use crate::cluster::{self, cause};
use crate::entrances::{Kind, NoCluster, Object, Reader, Subject};
use crate::jobs::JobName;
use crate::report::audit::{Entry, Source};
use crate::text;

/// A kind as this cluster serves it.
struct Served {
    kind: &'static Kind,
    api_version: String,
    plural: String,
}

pub async fn audit(client: &Client, auditor: &mut Auditor<'_>) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for served in served_kinds(client).await? {
        show_progress(format_args!("Judging {}...", served.plural));
        let read = audit_kind(client, &served, auditor, &mut entries).await;
        auditor.survey.excuse(&served.plural, read, true)?;
    }
    Ok(entries)
}

/// Asking for a kind that is not installed may be forbidden, and would look like a gap.
async fn served_kinds(client: &Client) -> anyhow::Result<Vec<Served>> {
    let groups = client.list_api_groups_aggregated().await;
    let groups =
        groups.map_err(|error| anyhow!("cannot list the API groups: {}", cause(&error)))?;
    let mut all: Vec<Served> = Vec::new();
    for group in groups.items {
        let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        let first_of_group = all.len();
        // The preferred version comes first, and every version holds the same objects.
        for version in group.versions {
            let api_version = format!("{name}/{}", version.version.unwrap_or_default());
            for resource in version.resources {
                let kind = resource.response_kind.and_then(|it| it.kind).unwrap_or_default();
                if let Some((kind, plural)) =
                    starting_spark(&api_version, &kind).zip(resource.resource)
                    && all[first_of_group..].iter().all(|other| other.plural != plural)
                {
                    all.push(Served { kind, api_version: api_version.clone(), plural });
                }
            }
        }
    }
    Ok(all)
}

fn starting_spark(api_version: &str, name: &str) -> Option<&'static Kind> {
    let kind = Kind::stated(api_version, name)?;
    (!matches!(kind.reader, Reader::Pod | Reader::ConfigMap | Reader::Namespace(_))).then_some(kind)
}

async fn audit_kind(
    client: &Client,
    served: &Served,
    auditor: &mut Auditor<'_>,
    entries: &mut Vec<Entry>,
) -> kube::Result<()> {
    let Served { kind, api_version, plural } = served;
    let scope = auditor.only.map(|name| format!("namespaces/{name}/")).unwrap_or_default();
    let path = format!("/apis/{api_version}/{scope}{plural}");
    let mut objects = pin!(cluster::list::<Value>(client, path, ListParams::default()));
    while let Some(mut manifest) = objects.try_next().await? {
        if is_made_by_another(&manifest) {
            continue;
        }
        // The items of a built-in kind's list do not say what they are.
        manifest["apiVersion"] = api_version.as_str().into();
        manifest["kind"] = kind.name.into();
        let field = |key: &str| manifest["metadata"][key].as_str().unwrap_or_default().to_owned();
        let (namespace, name) = (field("namespace"), field("name"));
        match Object::from_manifest(manifest) {
            Ok(object) => {
                let source = Source::Object { kind: kind.name.into(), name };
                entries.extend(entry(&object, &namespace, source, auditor).await);
            }
            Err(why) => {
                let title = format!("{} {namespace}/{}", kind.name, text::name(&name));
                auditor.errors.insert(format!("{title} was not judged: {why}"));
            }
        }
    }
    Ok(())
}

/// A schedule stands for the objects that it has made, since it alone says what runs next.
fn is_made_by_another(manifest: &Value) -> bool {
    let mut owners = manifest["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    owners.any(|owner| {
        let field = |key: &str| owner[key].as_str().unwrap_or_default();
        starting_spark(field("apiVersion"), field("kind")).is_some()
    })
}

async fn entry(
    object: &Object,
    namespace: &str,
    source: Source,
    auditor: &mut Auditor<'_>,
) -> Option<Entry> {
    let subject = Subject::of(object, &NoCluster).await?;
    let job = JobName::of_subject(object.metadata()?, &subject);
    let decision = auditor.judge(namespace, job.as_str(), &subject)?;
    Some(auditor.entry(namespace, job.as_str(), source, Found::from(&decision)))
}
