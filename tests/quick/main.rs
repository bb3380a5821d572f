//! Tests that need only Rust: the built binary, on files and on loopback.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

#[path = "../support/mod.rs"]
pub mod support;

mod server;
