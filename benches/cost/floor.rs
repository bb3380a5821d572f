//! Our server stack, answering without reading the review.

use std::env;

use axum::Router;
use axum::routing::post;
use clap::Parser;
use prometheus_client::registry::Registry;
use sparkfit::server;

/// The benchmark runs itself with this argument, so that the floor has a process of its own.
pub const COMMAND: &str = "serve-floor";

const REPLY: &str = r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"","allowed":true}}"#;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    server: server::Options,
}

pub fn serve() {
    let app = server::App {
        webhook: Router::new().route("/", post(async || REPLY)),
        registry: Registry::default(),
        ready: Box::new(Vec::new),
    };
    server::block_on(server::run(Cli::parse_from(env::args().skip(1)).server, None, app)).unwrap();
}
