//! An AdmissionReview: who asks, and what for.

mod application;
mod envelope;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub use self::envelope::Malformed;
use self::envelope::{Request, read};
use super::{Kind, Object, Reader};
use crate::manifest::lenient::{Nullable, Text};
use crate::manifest::{
    ConfigMapData, ConfigMapManifest, Metadata, PodManifest, PodSpec, json_limits,
};
use crate::workload::{Obstacle, Unreadable};

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

const MAX_DEPTH: usize = 500;
/// A value takes far more memory than its text does.
const MAX_VALUES: usize = 400_000;
const TOO_MANY_VALUES: &str = "its review holds more than the limit of 400,000 values";

const OBJECT: &str = "the object";

pub struct Review {
    pub uid: String,
    pub namespace: Text,
    pub user: Text,
    pub dry_run: bool,
    pub is_update: bool,
    pub object: Object,
}

/// What a pod and a ConfigMap need, so that either is read in the same pass as its review. It is
/// boxed there, or each layer of the parser would copy it.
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
            (Some(Reader::Pod), Some(fault))
                if fault.cause == Obstacle::OverLimit && !is_resize =>
            {
                let too_large = Some(TOO_MANY_VALUES);
                Ok(Object::Pod(Box::new(PodManifest { too_large, ..*new.into_pod() })))
            }
            (Some(_), Some(fault)) if fault.cause == Obstacle::OverLimit => Err(fault),
            (Some(Reader::Application(submission)), _) => application::read(text, submission),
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

fn read_within_limit(text: &str) -> Result<Request<Box<CoreObject>>, Unreadable> {
    if json_limits::has_more_values_than(text, MAX_VALUES) {
        return Err(Unreadable::over_limit(OBJECT, TOO_MANY_VALUES));
    }
    Ok(read(text)?)
}

/// The request, and of its object only the metadata, if even that can be read.
fn read_metadata(text: &str) -> Result<Request<Box<CoreObject>>, Malformed> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Head {
        metadata: Nullable<Metadata>,
    }
    match read::<Head>(text) {
        Ok(request) => Ok(request
            .map(|Head { metadata }| CoreObject { metadata, ..CoreObject::default() }.into())),
        Err(_) => Ok(read::<IgnoredAny>(text)?.map(|_| Box::default())),
    }
}

impl Request<Box<CoreObject>> {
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
