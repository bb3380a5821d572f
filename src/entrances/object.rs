//! An object that may hold something of Spark's.

use serde_json::Value;

use super::{KINDS, Kind, Reader, Schema, Subject};
use crate::manifest::lenient::from_value;
use crate::manifest::{ConfigMapManifest, Metadata, PodManifest, crd};
use crate::namespace::Fact;
use crate::spark::Submission;
use crate::workload::Unreadable;

pub enum Object {
    Pod(Box<PodManifest>),
    Resize {
        old: Box<PodManifest>,
        new: Box<PodManifest>,
    },
    ConfigMap(Box<ConfigMapManifest>),
    Application(Box<OperatorObject>),
    /// A Deployment or the like, and what its pods would start.
    Templates {
        metadata: Box<Metadata>,
        subjects: Vec<Subject>,
    },
    /// A fact about the namespace of this name, which is empty if the object states none.
    Namespace {
        name: String,
        fact: Fact,
    },
    /// An object of a known kind, with a field of the wrong type.
    Unreadable(Unreadable),
    /// It is named for Spark, but its fields are not known. The text completes "... was not judged: ".
    Unknown(&'static str),
    Other,
}

/// A SparkApplication or the like, with the way to read it.
pub struct OperatorObject {
    read: fn(&Value, Schema) -> Submission,
    schema: Schema,
    pub metadata: Metadata,
    pub object: Value,
    /// What it was before an update.
    pub old: Option<Value>,
}

impl OperatorObject {
    pub(super) fn submission(&self, object: &Value) -> Submission {
        (self.read)(object, self.schema)
    }
}

impl Object {
    /// A manifest that is about to be created. An error names the field at fault.
    pub fn from_manifest(manifest: Value) -> Result<Self, String> {
        let text = |field: &str| manifest[field].as_str().unwrap_or_default();
        Ok(match Kind::stated(text("apiVersion"), text("kind")).map(|kind| kind.reader) {
            Some(Reader::Pod) => Self::Pod(from_value(&manifest)?),
            Some(Reader::ConfigMap) => Self::ConfigMap(from_value(&manifest)?),
            Some(Reader::Application(read)) => {
                let is_stored = manifest["metadata"]["uid"].is_string();
                let schema = if is_stored { Schema::Applied } else { Schema::Ahead };
                Self::application(read, schema, manifest, None)
            }
            Some(Reader::Templates(read)) => {
                let metadata = from_value(&manifest["metadata"]).unwrap_or_default();
                Self::Templates { metadata, subjects: read(&manifest) }
            }
            Some(Reader::Namespace(read)) => {
                read(&manifest)?.map_or(Self::Other, |(name, fact)| Self::Namespace { name, fact })
            }
            None if KINDS
                .iter()
                .any(|kind| kind.name == text("kind") && kind.name.contains("Spark")) =>
            {
                Self::Unknown("sparkfit does not know the fields of this apiVersion")
            }
            None if text("kind").contains("Spark")
                && !text("apiVersion").starts_with(crd::GROUP) =>
            {
                Self::Unknown("sparkfit does not know this kind")
            }
            None => Self::Other,
        })
    }

    pub(super) fn application(
        read: fn(&Value, Schema) -> Submission,
        schema: Schema,
        object: Value,
        old: Option<Value>,
    ) -> Self {
        // Operators often change an application's metadata, and that needs no verdict.
        if old.as_ref().is_some_and(|old| old["spec"] == object["spec"]) {
            return Self::Other;
        }
        let metadata = from_value(&object["metadata"]).unwrap_or_default();
        Self::Application(Box::new(OperatorObject { read, schema, metadata, object, old }))
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Pod(pod) | Self::Resize { new: pod, .. } => Some(&pod.metadata),
            Self::ConfigMap(config_map) => Some(&config_map.metadata),
            Self::Application(application) => Some(&application.metadata),
            Self::Templates { metadata, .. } => Some(metadata),
            Self::Namespace { .. } | Self::Unreadable(_) | Self::Unknown(_) | Self::Other => None,
        }
    }
}
