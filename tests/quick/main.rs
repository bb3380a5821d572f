//! Tests that need only Rust: the built binary, on files and on loopback.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]
#![allow(clippy::float_cmp, reason = "metrics count in whole numbers")]

#[path = "../support/mod.rs"]
pub mod support;

mod admission;
mod cases;
mod check;
mod decision;
mod fix;
mod jobs;
mod kinds;
mod layout;
mod manifests;
mod manual;
mod parsers;
mod policies;
mod rescue;
mod server;
mod spark;
mod troubles;
mod yaml;
