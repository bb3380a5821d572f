//! Everything that is read from the API server or written to it, apart from certificates.

mod events;
mod facts;
pub mod jobs;
mod lookup;
mod mirror;
mod pages;
mod policies;
pub mod recent;
pub mod survey;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

pub use self::events::{Events, Target};
pub use self::facts::Facts;
pub use self::lookup::{Lookups, PatientLookup};
pub use self::pages::list;
use crate::text;

/// Failed reads, by resource.
#[derive(Clone, Default)]
pub struct Failures(Family<[(&'static str, &'static str); 1], Counter>);

impl Failures {
    pub fn register(registry: &mut Registry) -> Self {
        let failures = Self::default();
        registry.register(
            "lookup_failures",
            "Failed reads from the API server",
            failures.0.clone(),
        );
        failures
    }

    fn count(&self, resource: &'static str) {
        self.0.get_or_create(&[("resource", resource)]).inc();
    }
}

/// Why a request failed. Some of kube's own messages quote the object.
pub fn cause(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => text::printable(&status.message).into_owned(),
        kube::Error::SerdeError(error) => crate::manifest::lenient::without_values(error),
        other => {
            let root = anyhow::Chain::new(other).next_back().map(ToString::to_string);
            root.unwrap_or_default()
        }
    }
}

pub fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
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
