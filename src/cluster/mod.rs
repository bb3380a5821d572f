//! Reading from the API server: the client, watches, look-ups and the survey.

pub mod client;
mod facts;
mod failure;
mod lookup;
mod merged;
mod mirror;
mod pages;
pub mod policies;
mod raw;
mod reads;
pub mod records;
pub mod survey;
pub mod usage;
mod watch;

pub use self::facts::Facts;
pub use self::failure::{Failure, cause, has_code, within};
pub use self::lookup::{Lookups, PatientLookup, get};
pub use self::pages::list;
pub use self::raw::Raw;
pub use self::reads::Reads;
pub use self::watch::{Update, WATCH_SECONDS, Watch};

/// The label selector for drivers and executors.
pub const SPARK_PODS: &str = "spark-role in (driver,executor)";
pub const DRIVERS: &str = "spark-role=driver";
pub const EXECUTORS: &str = "spark-role=executor";

/// Something that runs for as long as the server does.
pub type Task = futures::future::BoxFuture<'static, std::convert::Infallible>;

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
