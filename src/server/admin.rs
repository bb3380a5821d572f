//! `/healthz`, `/readyz` and `/metrics`, over plain HTTP.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use super::connections::Connections;
use super::https::READ_BUFFER;
use super::tls::Certificate;
use crate::cluster::Reads;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Admin {
    pub registry: Registry,
    pub certificate: Arc<Certificate>,
    pub stopping: Arc<AtomicBool>,
    pub reads: Reads,
}

impl Admin {
    pub async fn serve(self, listener: TcpListener, mut connections: Connections) -> Infallible {
        let router = Router::new()
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .method_not_allowed_fallback((
                StatusCode::METHOD_NOT_ALLOWED,
                "this path takes GET,HEAD\n",
            ))
            .fallback((StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics\n"))
            .with_state(Arc::new(self));
        let serve = |tcp, _| {
            // With one request for each connection, the deadline for opening covers all of it.
            let connection = http1::Builder::new()
                .keep_alive(false)
                .max_buf_size(READ_BUFFER)
                .serve_connection(TokioIo::new(tcp), TowerToHyperService::new(router.clone()));
            async { drop(connection.await) }
        };
        connections.accept(listener, serve).await
    }
}

async fn readiness(State(admin): State<Arc<Admin>>) -> (StatusCode, String) {
    let awaited = admin.reads.awaited();
    let obstacle = if admin.stopping.load(Ordering::Relaxed) {
        "shutting down".into()
    } else if !admin.certificate.is_valid() {
        "no valid certificate".into()
    } else if !awaited.is_empty() {
        format!("waiting for the first list of {}", awaited.join(", "))
    } else {
        return (StatusCode::OK, "ok\n".into());
    };
    (StatusCode::SERVICE_UNAVAILABLE, obstacle + "\n")
}

async fn metrics(State(admin): State<Arc<Admin>>) -> Result<impl IntoResponse, StatusCode> {
    let mut text = String::new();
    encode(&mut text, &admin.registry).or(Err(StatusCode::INTERNAL_SERVER_ERROR))?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}
