//! An object that may hold something of Spark's.

use serde_json::Value;

use super::operators::Kind;
use crate::manifest::lenient::from_value;
use crate::manifest::{ConfigMapManifest, Metadata, PodManifest};
use crate::workload::Unreadable;

pub enum Object {
    Pod(Box<PodManifest>),
    Resize {
        old: Box<PodManifest>,
        new: Box<PodManifest>,
    },
    ConfigMap(Box<ConfigMapManifest>),
    Application(Box<Application>),
    /// One of those kinds, with a field of the wrong type.
    Unreadable(Unreadable),
    Other,
}

pub struct Application {
    pub kind: Kind,
    pub metadata: Metadata,
    pub object: Value,
    /// What it was before an update.
    pub old: Option<Value>,
}

impl Object {
    /// A manifest that is about to be created. An error names the field at fault.
    pub fn from_manifest(manifest: Value) -> Result<Self, String> {
        let text = |field: &str| manifest[field].as_str().unwrap_or_default();
        let (group, version) = split_api_version(text("apiVersion"));
        Ok(match (Kind::of(group, version, text("kind")), group, text("kind")) {
            (Some(kind), ..) => Self::application(kind, manifest, None),
            (None, "", "Pod") => Self::Pod(from_value(&manifest)?),
            (None, "", "ConfigMap") => Self::ConfigMap(from_value(&manifest)?),
            (None, ..) => Self::Other,
        })
    }

    pub(super) fn application(kind: Kind, object: Value, old: Option<Value>) -> Self {
        // Operators often change an application's metadata, and that needs no verdict.
        if old.as_ref().is_some_and(|old| old["spec"] == object["spec"]) {
            return Self::Other;
        }
        let metadata = from_value(&object["metadata"]).unwrap_or_default();
        Self::Application(Box::new(Application { kind, metadata, object, old }))
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Pod(pod) | Self::Resize { new: pod, .. } => Some(&pod.metadata),
            Self::ConfigMap(config_map) => Some(&config_map.metadata),
            Self::Application(application) => Some(&application.metadata),
            Self::Unreadable(_) | Self::Other => None,
        }
    }
}

/// The group and the version. The core group has no name.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
