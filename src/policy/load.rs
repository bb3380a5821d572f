//! Policies from a file, or as the cluster stores them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use jiff::Timestamp;
use kube::core::DynamicObject;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::crd::{GROUP, KIND, VERSION};
use super::{Policies, Policy, PolicySpec, PolicyStatus};
use crate::commands::file;
use crate::manifest::lenient::Nullable;
use crate::manifest::{Named, yaml};
use crate::text;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Manifest {
    api_version: IgnoredAny,
    kind: IgnoredAny,
    metadata: Named,
    spec: Nullable<PolicySpec>,
    status: IgnoredAny,
}

impl Policy {
    pub fn from_stored(object: &DynamicObject) -> Result<Self, String> {
        let (metadata, status) = (&object.metadata, PolicyStatus::of(object));
        let created =
            metadata.creation_timestamp.as_ref().filter(|_| metadata.generation == Some(1));
        let recorded =
            status.effective_since.filter(|_| status.observed_generation == metadata.generation);
        // Kubernetes does not keep the time of a change, so the first replica to see it records it.
        let since = created.map(|time| time.0).or(recorded).unwrap_or_else(Timestamp::now);
        Self::from_manifest(
            &json!({"metadata": {"name": metadata.name}, "spec": object.data["spec"]}),
            since,
        )
    }

    /// The error names the field at fault.
    pub fn from_manifest(manifest: &Value, since: Timestamp) -> Result<Self, String> {
        let Manifest { metadata, spec: Nullable(spec), .. } =
            serde_path_to_error::deserialize(manifest)
                .map_err(|error| text::printable(&error.to_string()).into_owned())?;
        spec.validate()?;
        if metadata.name.is_empty() {
            return Err("metadata.name: must not be empty".into());
        }
        Ok(Self { name: text::name(&metadata.name).into_owned(), spec, since })
    }
}

/// The policies in `--policy FILE`, in effect from now.
pub fn read_file(path: &Path) -> anyhow::Result<Policies> {
    let read = || {
        let documents = yaml::objects(&file::read(path)?)?;
        ensure!(!documents.is_empty(), "it holds no {KIND}");
        let policy = |yaml::Document { line, value }| {
            let api_version = format!("{GROUP}/{VERSION}");
            ensure!(value["kind"] == KIND, "line {line}: kind: must be {KIND}");
            ensure!(
                value["apiVersion"] == api_version,
                "line {line}: apiVersion: must be {api_version}"
            );
            let policy = Policy::from_manifest(&value, Timestamp::now());
            policy.map(Arc::new).map_err(|cause| anyhow!("line {line}: {cause}"))
        };
        documents.into_iter().map(policy).collect()
    };
    read().with_context(|| format!("--policy {}", path.display()))
}
