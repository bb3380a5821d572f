//! sparkfit compares what Spark will use with what its containers are allowed.
//!
//! Each module uses only those listed before it. Down to `decision` they are pure: they know no
//! cluster, runtime, file or clock. docs/development.md follows one review through them.

pub mod text;

pub mod amount;

pub mod manifest;

pub mod workload;

pub mod namespace;

pub mod spark;

pub mod entrances;

pub mod jobs;

pub mod checks;

pub mod policy;

pub mod decision;

pub mod report;

pub mod cluster;

pub mod controller;

pub mod webhook;

pub mod server;

pub mod commands;
