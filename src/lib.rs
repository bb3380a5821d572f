//! sparkfit compares what Spark will use with what its containers are allowed.

pub mod commands;
pub mod server;
pub mod tls;
