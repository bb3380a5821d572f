//! A policy from its manifest, or as the cluster stores it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Policy, PolicySpec};
use crate::manifest::Reference;
use crate::manifest::lenient::{Nullable, without_values};
use crate::text;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Manifest {
    api_version: IgnoredAny,
    kind: IgnoredAny,
    metadata: Reference,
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
                .map_err(|error| text::printable(&in_plain_words(&error)).into_owned())?;
        spec.validate()?;
        match metadata.name.len() {
            0 => Err("metadata.name: must not be empty".into()),
            254.. => Err("metadata.name: must not be longer than 253 characters".into()),
            _ => Ok(Self { name: text::printable(&metadata.name).into_owned(), spec }),
        }
    }
}

/// For a value of the wrong type, serde would name Rust's types.
fn in_plain_words(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    if error.inner().to_string().starts_with("invalid ") {
        format!("{}: {}", error.path(), without_values(error.inner()))
    } else {
        error.to_string()
    }
}
