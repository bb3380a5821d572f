//! An object that may hold something of Spark's.

use serde_json::Value;

use super::{Kind, Reader};
use crate::manifest::lenient::from_value;
use crate::manifest::{ConfigMapManifest, Metadata, PodManifest};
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
    Application(Box<Application>),
    /// A fact about the namespace of this name, which is empty if the object states none.
    Namespace {
        name: String,
        fact: Fact,
    },
    /// One of those kinds, with a field of the wrong type.
    Unreadable(Unreadable),
    Other,
}

pub struct Application {
    pub read: fn(&Value) -> Submission,
    pub metadata: Metadata,
    pub object: Value,
    /// What it was before an update.
    pub old: Option<Value>,
}

impl Object {
    /// A manifest that is about to be created. An error names the field at fault.
    pub fn from_manifest(manifest: Value) -> Result<Self, String> {
        let text = |field: &str| manifest[field].as_str().unwrap_or_default();
        Ok(match Kind::stated(text("apiVersion"), text("kind")).map(|kind| kind.reader) {
            Some(Reader::Pod) => Self::Pod(from_value(&manifest)?),
            Some(Reader::ConfigMap) => Self::ConfigMap(from_value(&manifest)?),
            Some(Reader::Application(read)) => Self::application(read, manifest, None),
            Some(Reader::Namespace(read)) => {
                let (name, fact) = read(&manifest)?;
                Self::Namespace { name, fact }
            }
            None => Self::Other,
        })
    }

    pub(super) fn application(
        read: fn(&Value) -> Submission,
        object: Value,
        old: Option<Value>,
    ) -> Self {
        // Operators often change an application's metadata, and that needs no verdict.
        if old.as_ref().is_some_and(|old| old["spec"] == object["spec"]) {
            return Self::Other;
        }
        let metadata = from_value(&object["metadata"]).unwrap_or_default();
        Self::Application(Box::new(Application { read, metadata, object, old }))
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Pod(pod) | Self::Resize { new: pod, .. } => Some(&pod.metadata),
            Self::ConfigMap(config_map) => Some(&config_map.metadata),
            Self::Application(application) => Some(&application.metadata),
            Self::Namespace { .. } | Self::Unreadable(_) | Self::Other => None,
        }
    }
}
