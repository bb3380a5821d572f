//! Tests against real etcd, kube-apiserver and Spark on loopback. Run them with `tests/cluster/run`.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]
#![allow(clippy::float_cmp, reason = "metrics count in whole numbers")]

#[path = "../support/mod.rs"]
pub mod support;

mod applications;
mod audit;
mod chart;
mod differential;
mod events;
mod fix;
mod gate;
pub mod harness;
mod jobs;
mod launch;
mod monitoring;
mod namespaces;
mod notebooks;
mod oracle;
mod pods;
mod policies;
mod rescue;
mod why;
