//! The Helm chart, installed on the real API server.

mod certificates;
mod install;
mod outage;
mod pressure;
mod release;
mod rendering;
mod service;
#[path = "../../quick/server/wire.rs"]
#[expect(dead_code, reason = "only the quick tests read a reply's head")]
mod wire;
