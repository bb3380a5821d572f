//! An AdmissionReview: who asks, and what for.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Kind, Object, Reader, Schema};
use crate::manifest::lenient::{Nullable, Text, without_values};
use crate::manifest::{
    ConfigMapData, ConfigMapManifest, Metadata, PodManifest, PodSpec, json_limits,
};
use crate::spark::Submission;
use crate::workload::{Cause, Unreadable};

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

const MAX_DEPTH: usize = 500;
/// The reply repeats it.
const MAX_UID_BYTES: usize = 1024;
/// A value takes far more memory than its text does, above all in an application's untyped JSON.
const MAX_VALUES: usize = 400_000;
const TOO_MANY_VALUES: &str = "its review holds more than the limit of 400,000 values";
const MAX_APPLICATION_VALUES: usize = 20_000;
const TOO_LARGE_APPLICATION: &str = "it holds more than the limit of 20,000 values";

/// The parts of an application that grow without limit, and that no check needs.
const BULK: [&str; 6] =
    ["status", "managedFields", "arguments", "driverArgs", "hadoopConf", "deps"];

const OBJECT: &str = "the object";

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
        let (request, fault) = match read_within_limit(text) {
            Ok(request) => (request, None),
            // If the review around it is sound, an odd object must still get an answer.
            Err(fault) => (read_metadata(text)?, Some(fault)),
        };

        let is_update = &*request.operation == "UPDATE";
        let (reader, is_resize) = (request.reader(), &*request.sub_resource == "resize");
        let Request {
            uid, namespace, user_info, dry_run, object: Nullable(new), old_object, ..
        } = request;
        let namespace =
            if namespace.is_empty() { new.metadata.namespace.clone() } else { namespace };
        let object = match (reader, fault) {
            (None | Some(Reader::Namespace(_) | Reader::Templates(_)), _) => Ok(Object::Other),
            // Its labels still say whether it is Spark's, and whether its application is running.
            (Some(Reader::Pod), Some(fault)) if fault.cause == Cause::OverLimit && !is_resize => {
                let too_large = Some(TOO_MANY_VALUES);
                Ok(Object::Pod(Box::new(PodManifest { too_large, ..*new.into_pod() })))
            }
            (Some(_), Some(fault)) if fault.cause == Cause::OverLimit => Err(fault),
            (Some(Reader::Application(submission)), _) => application(submission, text),
            (Some(_), Some(fault)) => Err(fault),
            (Some(Reader::ConfigMap), None) if new.metadata.owner_references.is_cut() => {
                Err(Unreadable::over_limit(OBJECT, "it has more than the limit of 1,000 owners"))
            }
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
        let object = object.unwrap_or_else(Object::Unreadable);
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

fn read_within_limit(text: &str) -> Result<Request<CoreObject>, Unreadable> {
    if json_limits::has_more_values_than(text, MAX_VALUES) {
        return Err(Unreadable::over_limit(OBJECT, TOO_MANY_VALUES));
    }
    read(text).map_err(unreadable)
}

/// The request, and of its object only the metadata, if even that can be read.
fn read_metadata(text: &str) -> Result<Request<CoreObject>, Malformed> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Head {
        metadata: Nullable<Metadata>,
    }
    match read::<Head>(text) {
        Ok(request) => {
            Ok(request.map(|Head { metadata }| CoreObject { metadata, ..CoreObject::default() }))
        }
        Err(_) => Ok(read::<IgnoredAny>(text)?.map(|_| CoreObject::default())),
    }
}

fn application(
    submission: fn(&Value, Schema) -> Submission,
    text: &str,
) -> Result<Object, Unreadable> {
    let Request { object, old_object, .. } = read::<Box<RawValue>>(text).map_err(unreadable)?;
    let parse = |raw: &RawValue| {
        let is_large =
            |raw: &RawValue| json_limits::has_more_values_than(raw.get(), MAX_APPLICATION_VALUES);
        let lean = is_large(raw).then(|| without_bulk(raw, 2)).flatten();
        let raw = lean.as_deref().unwrap_or(raw);
        if is_large(raw) {
            return Err(Unreadable::over_limit(OBJECT, TOO_LARGE_APPLICATION));
        }
        serde_json::from_str(raw.get()).map_err(|error| Unreadable::new(OBJECT, error.to_string()))
    };
    let old = old_object.as_deref().map(parse).transpose()?;
    Ok(Object::application(submission, Schema::Applied, parse(&object.0)?, old))
}

/// A map without its [`BULK`], down to this many levels below it. `None` if it is not a map.
fn without_bulk(raw: &RawValue, levels: u8) -> Option<Box<RawValue>> {
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(raw.get()).ok()?;
    fields.retain(|name, _| !BULK.contains(&name.as_str()));
    for name in ["metadata", "spec", "template"] {
        if let Some(field) = fields.get_mut(name)
            && let Some(lean) = levels.checked_sub(1).and_then(|levels| without_bulk(field, levels))
        {
            *field = lean;
        }
    }
    serde_json::value::to_raw_value(&fields).ok()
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

fn unreadable(error: Malformed) -> Unreadable {
    let why = match error {
        Malformed::Shape(cause) => cause,
        Malformed::Syntax(cause) => cause.to_string(),
        other => other.to_string(),
    };
    Unreadable::new(OBJECT, why)
}

impl<O> Request<O> {
    /// With the new object converted, and without the old.
    fn map(self, convert: impl FnOnce(O) -> CoreObject) -> Request<CoreObject> {
        let Self {
            uid, kind, sub_resource, operation, namespace, user_info, dry_run, object, ..
        } = self;
        Request {
            uid,
            kind,
            sub_resource,
            operation,
            namespace,
            user_info,
            dry_run,
            object: Nullable(convert(object.0)),
            old_object: None,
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
