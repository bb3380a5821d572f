//! sparkfit compares what Spark will use with what its containers are allowed.
//!
//! ```text
//! input -> workload -> checks -> policy -> decision -> admission | commands
//! ```
//!
//! Everything up to `decision` is synchronous and pure. What it needs to know of a cluster
//! reaches it as a `namespace`, and `cluster` keeps those current.

pub mod admission;
pub mod amount;
pub mod checks;
pub mod cluster;
pub mod commands;
pub mod decision;
pub mod input;
pub mod namespace;
pub mod output;
pub mod policy;
mod recent;
pub mod server;
pub mod text;
pub mod tls;
pub mod workload;
