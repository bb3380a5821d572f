//! Transport limits, lifecycle, certificates, and an API server that misbehaves.

pub mod api_server;
mod certificates;
mod crowds;
mod kubeconfig;
mod lifecycle;
mod limits;
mod lookups;
mod routes;
mod watches;
