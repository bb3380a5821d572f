//! Transport limits, lifecycle, certificates, and an API server that misbehaves.

pub mod api_server;
mod certificates;
mod costs;
mod crowds;
mod kubeconfig;
mod lifecycle;
mod limits;
mod log;
mod lookups;
mod pod_watches;
mod routes;
mod watches;
