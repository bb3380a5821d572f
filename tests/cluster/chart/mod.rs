//! The Helm chart, installed on the real API server.

mod certificates;
mod install;
mod outage;
mod pressure;
mod rendering;
