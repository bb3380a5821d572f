//! Kubernetes objects among the inputs, and the look-ups that the gate makes among them.

use std::collections::HashMap;

use futures::FutureExt;
use serde_json::Value;

use super::candidate::{Candidate, Provenance};
use crate::entrances::{Lookup, NotRead, Object, Review, Subject, files, review};
use crate::jobs::JobName;
use crate::manifest::{ConfigMapManifest, PodManifest};
use crate::workload::Role;

/// An object, with the namespace that it or its AdmissionReview states.
pub struct StatedObject {
    pub object: Object,
    /// Empty if it is not stated.
    pub namespace: String,
}

impl StatedObject {
    /// An error names the field at fault.
    pub fn read(value: Value) -> Result<Self, String> {
        let (object, namespace) = if value["kind"] == review::KIND {
            let review =
                Review::parse(value.to_string().as_bytes()).map_err(|it| it.to_string())?;
            (review.object, Some(review.namespace))
        } else {
            (Object::from_manifest(value)?, None)
        };
        if let Object::Unreadable(problem) = object {
            return Err(problem.why);
        }
        let stated = || Some(&*object.metadata()?.namespace);
        let namespace = namespace.as_deref().or_else(stated).unwrap_or_default().into();
        Ok(Self { object, namespace })
    }

    /// A driver's ConfigMap is judged with its pod and its template, which may come later.
    pub fn needs_others(&self) -> bool {
        matches!(&self.object, Object::ConfigMap(it) if it.data.properties.is_some())
    }

    pub fn candidates(&self, provenance: &Provenance, others: &Others) -> Vec<Candidate> {
        // These look-ups never wait.
        let subjects = Subject::all_in(&self.object, others).now_or_never().unwrap_or_default();
        let candidate = |subject: Subject| {
            let job = JobName::of_object(&self.object, &subject);
            let namespace = subject.target_namespace().unwrap_or(&self.namespace).to_owned();
            Candidate::new(provenance.clone(), &namespace, job, subject)
        };
        subjects.into_iter().map(candidate).collect()
    }
}

/// The kind and name of an object, or of the one in an AdmissionReview.
pub fn title(value: &Value) -> Option<String> {
    let object = if value["kind"] == review::KIND { &value["request"]["object"] } else { value };
    let metadata = &object["metadata"];
    let name = metadata["name"].as_str().or(metadata["generateName"].as_str());
    Some(files::title(object["kind"].as_str()?, name.unwrap_or_default()))
}

/// The objects of one namespace that a gate may look up, by name.
#[derive(Default)]
pub struct Others {
    drivers: HashMap<String, Box<PodManifest>>,
    templates: HashMap<String, Box<ConfigMapManifest>>,
}

impl Others {
    pub fn offer(&mut self, object: Object) {
        match object {
            Object::Pod(pod) if pod.metadata.role() == Some(Role::Driver) => {
                self.drivers.insert(pod.metadata.name.to_string(), pod);
            }
            Object::ConfigMap(config_map) if config_map.data.template.is_some() => {
                self.templates.insert(config_map.metadata.name.to_string(), config_map);
            }
            _ => {}
        }
    }
}

const ABSENT: NotRead = NotRead::Absent("it is not among the inputs");

impl Lookup for Others {
    async fn pod(&self, name: &str) -> Result<PodManifest, NotRead> {
        self.drivers.get(name).map(|pod| (**pod).clone()).ok_or(ABSENT)
    }

    async fn config_map(&self, name: &str) -> Result<ConfigMapManifest, NotRead> {
        self.templates.get(name).map(|config_map| (**config_map).clone()).ok_or(ABSENT)
    }
}
