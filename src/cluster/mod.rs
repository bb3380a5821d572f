//! Everything that is read from the API server or written to it, apart from certificates.

pub mod client;
mod events;
mod facts;
pub mod jobs;
mod lookup;
mod mirror;
mod nodes;
mod pages;
mod policies;
mod reads;
pub mod recent;
mod rescue;
pub mod survey;
mod watch;

use tokio::time::{Instant, timeout_at};

pub use self::events::{Events, Involved, Topic};
pub use self::facts::Facts;
pub use self::lookup::{Lookups, PatientLookup};
pub use self::pages::list;
pub use self::reads::Reads;
pub use self::rescue::Rescuer;
pub use self::watch::{WATCH_SECONDS, Watch};
use crate::text;

const TOO_SLOW: &str = "the API server did not answer in time";

/// Why a request failed. Some of kube's own messages quote the object.
pub fn cause(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => text::printable(&status.message).into_owned(),
        kube::Error::SerdeError(error) => crate::manifest::lenient::without_values(error),
        kube::Error::Auth(error) => client::sign_in_failure(error),
        other => {
            // A token that expires is renewed in the middle of a request.
            let mut chain = anyhow::Chain::new(other);
            if let Some(error) = chain.find_map(|cause| cause.downcast_ref()) {
                return client::sign_in_failure(error);
            }
            let root = anyhow::Chain::new(other).next_back().map(ToString::to_string);
            root.unwrap_or_default()
        }
    }
}

/// A request's result, or why there is none by the deadline.
pub async fn until<T>(
    deadline: Instant,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, String> {
    timeout_at(deadline, request).await.or(Err(TOO_SLOW))?.map_err(|error| cause(&error))
}

pub fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}

/// Whether asking again soon would not help.
fn is_refusal(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if (400..500).contains(&status.code) && status.code != 429)
}

/// A core collection, in one namespace or in all.
pub fn path(namespace: Option<&str>, resource: &str) -> String {
    match namespace {
        Some(namespace) => format!("/api/v1/namespaces/{namespace}/{resource}"),
        None => format!("/api/v1/{resource}"),
    }
}

/// Whether `name` is safe in a URL's path. Names come from the objects under review.
pub fn is_name(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.len() <= 253
        && name.bytes().all(allowed)
}
