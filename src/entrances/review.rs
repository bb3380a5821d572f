//! An AdmissionReview: who asks, and what for.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Kind, Object, Reader};
use crate::manifest::lenient::{Nullable, Text, without_values};
use crate::manifest::{
    ConfigMapData, ConfigMapManifest, Metadata, PodManifest, PodSpec, json_limits,
};
use crate::spark::Submission;
use crate::workload::Unreadable;

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

const MAX_DEPTH: usize = 500;
/// The reply repeats it.
const MAX_UID_BYTES: usize = 1024;
/// A value takes far more memory than its text does, above all in an application's untyped JSON.
const MAX_VALUES: usize = 400_000;
const MAX_APPLICATION_VALUES: usize = 20_000;

pub struct Review {
    pub uid: String,
    pub namespace: Text,
    pub user: Text,
    pub dry_run: bool,
    pub is_update: bool,
    pub object: Object,
}

/// Why a body is not a review. It quotes nothing from the body.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("the body is not UTF-8")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is nested too deeply: the limit is {MAX_DEPTH} levels")]
    TooDeep,
    #[error("the body is not JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("the body is not an {KIND} of {API_VERSION}: {0}")]
    Shape(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "O: DeserializeOwned + Default")]
struct Envelope<O> {
    api_version: Text,
    kind: Text,
    request: Option<Request<O>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "O: DeserializeOwned + Default")]
struct Request<O> {
    uid: String,
    kind: Option<GroupVersionKind>,
    sub_resource: Text,
    operation: Text,
    namespace: Text,
    user_info: Nullable<UserInfo>,
    dry_run: Nullable<bool>,
    object: Nullable<O>,
    old_object: Option<O>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupVersionKind {
    group: Text,
    version: Text,
    kind: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UserInfo {
    username: Text,
}

/// What a pod and a ConfigMap need, so that either is read in the same pass as its review.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CoreObject {
    api_version: Text,
    kind: Text,
    metadata: Nullable<Metadata>,
    spec: Nullable<PodSpec>,
    data: Nullable<ConfigMapData>,
}

impl Review {
    pub fn parse(body: &[u8]) -> Result<Self, Malformed> {
        let text = str::from_utf8(body)?;
        if json_limits::is_deeper_than(text, MAX_DEPTH) {
            return Err(Malformed::TooDeep);
        }
        let whole = within(text, MAX_VALUES).and_then(|()| read::<CoreObject>(text).map_err(cause));
        let (request, fault) = match whole {
            Ok(request) => (request, None),
            // If the review around it is sound, an odd object must still get an answer.
            Err(fault) => (read::<serde::de::IgnoredAny>(text)?.without_objects(), Some(fault)),
        };

        let is_update = &*request.operation == "UPDATE";
        let (reader, is_resize) = (request.reader(), &*request.sub_resource == "resize");
        let Request {
            uid, namespace, user_info, dry_run, object: Nullable(new), old_object, ..
        } = request;
        let namespace =
            if namespace.is_empty() { new.metadata.namespace.clone() } else { namespace };
        let object = match (reader, fault) {
            (None | Some(Reader::Namespace(_)), _) => Ok(Object::Other),
            (Some(Reader::Application(submission)), _) => application(submission, text),
            (Some(_), Some(fault)) => Err(fault),
            (Some(Reader::Pod), None) if !is_resize => Ok(Object::Pod(new.into_pod())),
            (Some(Reader::Pod), None) => Ok(Object::Resize {
                old: old_object.unwrap_or_default().into_pod(),
                new: new.into_pod(),
            }),
            (Some(Reader::ConfigMap), None) => Ok(Object::ConfigMap(Box::new(ConfigMapManifest {
                metadata: new.metadata,
                data: new.data,
            }))),
        };
        let object =
            object.unwrap_or_else(|why| Object::Unreadable(Unreadable::new("the object", why)));
        Ok(Self {
            uid,
            namespace,
            user: user_info.0.username,
            dry_run: *dry_run,
            is_update,
            object,
        })
    }
}

fn application(submission: fn(&Value) -> Submission, text: &str) -> Result<Object, String> {
    within(text, MAX_APPLICATION_VALUES)?;
    let request = read::<Value>(text).map_err(cause)?;
    Ok(Object::application(submission, request.object.0, request.old_object))
}

fn within(text: &str, most: usize) -> Result<(), String> {
    if json_limits::has_more_values_than(text, most) {
        return Err(format!("its review holds more than {most} values"));
    }
    Ok(())
}

fn read<O: DeserializeOwned + Default>(text: &str) -> Result<Request<O>, Malformed> {
    let envelope: Envelope<O> = serde_json::from_str(text).map_err(|error| {
        if error.is_data() {
            Malformed::Shape(without_values(&error))
        } else {
            Malformed::Syntax(error)
        }
    })?;
    let wrong = |fault: &str| Err(Malformed::Shape(fault.into()));
    match envelope.request {
        _ if !["", KIND].contains(&&*envelope.kind) => wrong("it has another kind"),
        _ if !["", API_VERSION].contains(&&*envelope.api_version) => {
            wrong("it has another apiVersion")
        }
        None => wrong("it has no request"),
        Some(request) if request.uid.is_empty() => wrong("it has no request.uid"),
        Some(request) if request.uid.len() > MAX_UID_BYTES => {
            wrong("its request.uid is over 1 KiB")
        }
        Some(request) => Ok(request),
    }
}

fn cause(error: Malformed) -> String {
    match error {
        Malformed::Shape(cause) => cause,
        Malformed::Syntax(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

impl<O> Request<O> {
    fn without_objects(self) -> Request<CoreObject> {
        let Self { uid, kind, sub_resource, operation, namespace, user_info, dry_run, .. } = self;
        Request {
            uid,
            kind,
            sub_resource,
            operation,
            namespace,
            user_info,
            dry_run,
            ..Request::default()
        }
    }
}

impl Request<CoreObject> {
    /// `None` for a kind or an operation that is not judged.
    fn reader(&self) -> Option<Reader> {
        let kind = match &self.kind {
            Some(stated) => Kind::find(&stated.group, &stated.version, &stated.kind),
            None => Kind::stated(&self.object.api_version, &self.object.kind),
        };
        match (kind?.reader, &*self.sub_resource, &*self.operation) {
            (reader, "", "CREATE" | "")
            | (reader @ Reader::Application(_), "", "UPDATE")
            | (reader @ Reader::Pod, "resize", "UPDATE") => Some(reader),
            _ => None,
        }
    }
}

impl CoreObject {
    fn into_pod(self) -> Box<PodManifest> {
        Box::new(PodManifest { metadata: self.metadata, spec: self.spec, ..PodManifest::default() })
    }
}
