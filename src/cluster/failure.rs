//! Why a request to the API server failed, in words that are safe to log.

use std::time::Duration;

use kube::runtime::watcher;
use tokio::time::timeout;

use super::client::sign_in_failure;
use crate::manifest::lenient::without_values;
use crate::text;

#[derive(Debug)]
pub struct Failure {
    /// The HTTP status, if there was an answer.
    pub code: Option<u16>,
    pub cause: String,
}

impl Failure {
    pub fn too_slow() -> Self {
        Self { code: None, cause: "the API server did not answer in time".into() }
    }

    pub fn is_refusal(&self) -> bool {
        self.code.is_some_and(is_refusal)
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        let code = if let kube::Error::Api(status) = &error { Some(status.code) } else { None };
        Self { code, cause: cause(&error) }
    }
}

impl From<watcher::Error> for Failure {
    fn from(error: watcher::Error) -> Self {
        use watcher::Error::{
            InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed,
        };
        match error {
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
            WatchError(status) => kube::Error::Api(status).into(),
            other @ NoResourceVersion => Self { code: None, cause: other.to_string() },
        }
    }
}

/// A request's result, unless it takes longer than this.
pub async fn within<T>(
    deadline: Duration,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, Failure> {
    Ok(timeout(deadline, request).await.map_err(|_| Failure::too_slow())??)
}

/// Some of kube's own messages quote the object.
pub fn cause(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => text::printable(&status.message).into_owned(),
        kube::Error::SerdeError(error) => without_values(error),
        kube::Error::Auth(error) => sign_in_failure(error),
        other => {
            // A token that expires is renewed in the middle of a request.
            let mut chain = anyhow::Chain::new(other);
            if let Some(error) = chain.find_map(|cause| cause.downcast_ref()) {
                return sign_in_failure(error);
            }
            let root = anyhow::Chain::new(other).next_back().map(ToString::to_string);
            root.unwrap_or_default()
        }
    }
}

pub fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}

/// Whether asking again soon would not help after this HTTP status.
pub(super) fn is_refusal(code: u16) -> bool {
    (400..500).contains(&code) && code != 429
}
