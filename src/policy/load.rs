//! Policies from a file, or as the cluster stores them.

use std::sync::Arc;

use anyhow::{anyhow, ensure};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::crd::{GROUP, KIND, VERSION};
use super::{Policies, Policy, PolicySpec};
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
    pub fn from_stored(object: &Value) -> Result<Self, String> {
        Self::from_manifest(
            &json!({"metadata": {"name": object["metadata"]["name"]}, "spec": object["spec"]}),
        )
    }

    /// The error names the field at fault.
    pub fn from_manifest(manifest: &Value) -> Result<Self, String> {
        let Manifest { metadata, spec: Nullable(spec), .. } =
            serde_path_to_error::deserialize(manifest)
                .map_err(|error| text::printable(&error.to_string()).into_owned())?;
        spec.validate()?;
        match metadata.name.len() {
            0 => Err("metadata.name: must not be empty".into()),
            254.. => Err("metadata.name: must not be longer than 253 characters".into()),
            _ => Ok(Self { name: text::printable(&metadata.name).into_owned(), spec }),
        }
    }
}

/// The policies in a file's text.
pub fn parse(text: &str) -> anyhow::Result<Policies> {
    let documents = yaml::objects(text)?;
    ensure!(!documents.is_empty(), "it holds no {KIND}");
    let policy = |yaml::Document { line, value }| {
        let api_version = format!("{GROUP}/{VERSION}");
        ensure!(value["kind"] == KIND, "line {line}: kind: must be {KIND}");
        ensure!(
            value["apiVersion"] == api_version,
            "line {line}: apiVersion: must be {api_version}"
        );
        Policy::from_manifest(&value).map(Arc::new).map_err(|cause| anyhow!("line {line}: {cause}"))
    };
    documents.into_iter().map(policy).collect()
}
