//! What stands around the object in an AdmissionReview.

use serde::Deserialize;

use super::{API_VERSION, KIND, MAX_DEPTH, OBJECT};
use crate::manifest::lenient::{Nullable, Text, without_values};
use crate::workload::Unreadable;

/// The reply repeats it.
const MAX_UID_BYTES: usize = 1024;

/// Why a body is not a review. It quotes nothing from the body.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("the body is not UTF-8")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is nested too deeply: the limit is {MAX_DEPTH} levels")]
    TooDeep,
    #[error("the body is not JSON: {0}")]
    Syntax(String),
    #[error("the body is not an {KIND} of {API_VERSION}: {0}")]
    Shape(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "O: Deserialize<'de> + Default")]
struct Envelope<O> {
    api_version: Text,
    kind: Text,
    request: Option<Request<O>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "O: Deserialize<'de> + Default")]
pub struct Request<O> {
    pub uid: String,
    pub kind: Option<GroupVersionKind>,
    pub sub_resource: Text,
    pub operation: Text,
    pub namespace: Text,
    pub user_info: Nullable<UserInfo>,
    pub dry_run: Nullable<bool>,
    pub object: Nullable<O>,
    pub old_object: Option<O>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GroupVersionKind {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UserInfo {
    pub username: Text,
}

/// The request, with its objects read as `O`.
pub fn read<'a, O: Deserialize<'a> + Default>(text: &'a str) -> Result<Request<O>, Malformed> {
    let envelope: Envelope<O> = parse(text)?;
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

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Malformed> {
    serde_json::from_str(json).map_err(|error| {
        if error.is_data() {
            Malformed::Shape(without_values(&error))
        } else {
            Malformed::Syntax(error.to_string())
        }
    })
}

/// For a fault in the object, inside a review that is sound.
impl From<Malformed> for Unreadable {
    fn from(error: Malformed) -> Self {
        match error {
            Malformed::Shape(cause) | Malformed::Syntax(cause) => Self::new(OBJECT, cause),
            other => Self::new(OBJECT, other.to_string()),
        }
    }
}

impl<O> Request<O> {
    /// With the new object converted, and without the old.
    pub fn map<T>(self, convert: impl FnOnce(O) -> T) -> Request<T> {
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
