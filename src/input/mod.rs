//! The entrances: pods, `spark.properties`, SparkApplications and spark-submit command lines.
//!
//! A pod becomes a [`Workload`](crate::workload::Workload) directly. The others become a [`Job`],
//! from which Spark's pods are forecast.

pub mod application;
mod capped;
mod container;
mod driver;
mod env;
mod executor;
pub mod file;
mod forecast;
pub mod gate;
mod job;
mod jvm;
pub mod keys;
pub mod lenient;
pub mod manifest;
mod master;
pub mod object;
pub mod pod;
pub mod properties;
pub mod review;
mod settings;
mod shape;
pub mod submit;
mod values;
mod version;
pub mod yaml;

pub use self::job::{Job, Language, Launch, Template};
pub use self::master::Master;
pub use self::object::Object;
pub use self::review::Review;
pub use self::settings::Settings;
pub use self::version::{Version, Versions};
