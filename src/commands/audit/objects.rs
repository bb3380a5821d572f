//! Stored objects from which Spark is started: operators' applications, schedules and workloads.

use std::collections::HashSet;
use std::pin::pin;

use anyhow::anyhow;
use futures::TryStreamExt;
use futures::future::try_join;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Client, Resource};
use serde_json::{Value, json};

use super::auditor::{Auditor, observation};
use crate::cluster::{self, cause};
use crate::commands::progress;
use crate::entrances::{Kind, NoCluster, Object, Subject};
use crate::jobs::{JobName, without_stamps};
use crate::report::audit::{Observation, Observed};
use crate::text;

pub async fn audit(client: &Client, auditor: &mut Auditor<'_>) -> anyhow::Result<()> {
    for kind in served_kinds(client).await? {
        progress::show(format_args!("Judging {}...", kind.plural));
        let read = audit_kind(client, &kind, auditor).await;
        let is_known = Kind::stated(&kind.api_version, &kind.kind).is_some();
        auditor.survey.excuse(&kind.plural, read, is_known)?;
    }
    Ok(())
}

/// Asking for a kind that is not installed may be forbidden, and would look like a gap.
async fn served_kinds(client: &Client) -> anyhow::Result<Vec<ApiResource>> {
    let lists =
        try_join(client.list_core_api_versions_aggregated(), client.list_api_groups_aggregated());
    let (core, others) =
        lists.await.map_err(|error| anyhow!("cannot list the API groups: {}", cause(&error)))?;
    let mut kinds = Vec::new();
    for group in core.items.into_iter().chain(others.items) {
        let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        for served in group.versions {
            let version = served.version.unwrap_or_default();
            kinds.extend(served.resources.into_iter().filter_map(|resource| {
                let kind = GroupVersionKind::gvk(&name, &version, &resource.response_kind?.kind?);
                Some(ApiResource::from_gvk_with_plural(&kind, &resource.resource?))
            }));
        }
    }
    kinds.retain(|kind| may_start_spark(&kind.api_version, &kind.kind));
    // Every version of a kind holds the same objects, so the first whose fields are known will do.
    kinds.sort_by_key(|kind| Kind::stated(&kind.api_version, &kind.kind).is_none());
    let mut seen = HashSet::new();
    kinds.retain(|kind| seen.insert((kind.group.clone(), kind.plural.clone())));
    Ok(kinds)
}

fn may_start_spark(api_version: &str, kind: &str) -> bool {
    let empty = Object::from_manifest(json!({"apiVersion": api_version, "kind": kind}));
    matches!(empty, Ok(Object::Application(_) | Object::Templates { .. } | Object::Unknown(_)))
}

async fn audit_kind(
    client: &Client,
    kind: &ApiResource,
    auditor: &mut Auditor<'_>,
) -> kube::Result<()> {
    let path = DynamicObject::url_path(kind, auditor.only);
    let mut objects = pin!(cluster::list::<Value>(client, path, ListParams::default()));
    while let Some(mut manifest) = objects.try_next().await? {
        if is_made_by_another(&manifest) {
            continue;
        }
        // The items of a built-in kind's list do not say what they are.
        manifest["apiVersion"] = kind.api_version.as_str().into();
        manifest["kind"] = kind.kind.as_str().into();
        let field = |key: &str| manifest["metadata"][key].as_str().unwrap_or_default().to_owned();
        let title = format!("{} {}/{}", kind.kind, field("namespace"), text::name(&field("name")));
        match Object::from_manifest(manifest) {
            Ok(Object::Unknown(why)) => {
                auditor.notes.insert(format!("No {} was judged: {why}.", kind.kind));
                break;
            }
            Ok(object) => {
                for subject in Subject::all_in(&object, &NoCluster).await {
                    add(&kind.kind, &title, &object, subject, auditor);
                }
            }
            Err(why) => drop(auditor.errors.insert(format!("{title} was not judged: {why}"))),
        }
    }
    Ok(())
}

/// Whether a schedule, a Deployment or the like owns it. The owner says what runs next, so only
/// that is judged.
fn is_made_by_another(manifest: &Value) -> bool {
    let mut owners = manifest["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    owners.any(|owner| {
        let [version, kind] =
            ["apiVersion", "kind"].map(|key| owner[key].as_str().unwrap_or_default());
        Kind::stated(version, kind).is_some() && may_start_spark(version, kind)
    })
}

fn add(
    kind: &str,
    title: &str,
    object: &Object,
    mut subject: Subject,
    auditor: &mut Auditor,
) -> Option<()> {
    let metadata = object.metadata()?;
    let namespace = subject.target_namespace().unwrap_or(&metadata.namespace).to_owned();
    if auditor.only.is_some_and(|only| only != namespace) {
        let elsewhere = text::name(&namespace);
        auditor
            .notes
            .insert(format!("{title} was not judged: it submits to namespace {elsewhere}."));
        return None;
    }
    // Unlike a stored pod, a template has yet to get its namespace's defaults.
    if let Subject::Pod(pod) = &mut subject {
        auditor.survey.namespaces.get(&namespace).apply_defaults(pod);
    }
    let job = JobName::of_subject(metadata, &subject);
    let decision = auditor.judge(&namespace, job.spelled(), &subject)?;
    let (name, created) = (metadata.name.to_string(), metadata.created());
    let new = observation(Observed::Object { kind: kind.into(), name, created }, &decision);
    let observations = &mut auditor.job(&namespace, job.as_str()).observations;
    observations.retain(|old| !replaces(&new, old));
    if !observations.iter().any(|old| replaces(old, &new)) {
        observations.push(new);
        if subject.as_submission().is_some() {
            auditor.submissions.insert((namespace, job.as_str().into()), subject);
        }
    }
    Some(())
}

/// Where each run has an object of its own, with a date or an id in its name, the newest says what
/// runs next.
fn replaces(new: &Observation, old: &Observation) -> bool {
    let (
        Observed::Object { kind, name, created },
        Observed::Object { kind: old_kind, name: old_name, created: old_created },
    ) = (&new.source, &old.source)
    else {
        return false;
    };
    (kind, without_stamps(name)) == (old_kind, without_stamps(old_name))
        && (created, name) > (old_created, old_name)
}
