//! Tests against real etcd, kube-apiserver and Spark on loopback. Run them with `tests/cluster/run`.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

#[path = "../support/mod.rs"]
pub mod support;

mod chart;
pub mod harness;
mod oracle;
