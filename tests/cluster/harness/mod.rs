//! A control plane and Spark, started for one test.

pub mod api;
mod cluster;
mod control_plane;
mod metrics_api;
mod operators;
mod registration;
pub mod release;
mod replay;
mod service;
mod spark;
mod throttle;
pub mod tools;

pub use api::{Api, Refusal, Reply, config_maps, pods, records};
pub use cluster::Cluster;
pub use control_plane::{API_SERVICE_ADDRESS, free_port};
pub use registration::Hooks;
pub use release::{Release, Replica};
pub use replay::{recorded_object, submission};
pub use spark::{Spark, conf_args, jvm_options};
pub use throttle::Throttle;
