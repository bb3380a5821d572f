//! `/healthz`, `/readyz` and `/metrics`, over plain HTTP.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use super::connections::Connections;
use super::reply::{self, Reply};
use super::tls::Certificate;
use super::webhook::READ_BUFFER;
use crate::webhook::Admission;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Admin {
    pub registry: Registry,
    pub certificate: Arc<Certificate>,
    pub stopping: Arc<AtomicBool>,
    pub admission: Arc<Admission>,
}

impl Admin {
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        mut connections: Connections,
    ) -> Infallible {
        let serve = |tcp, _| {
            let admin = self.clone();
            let service =
                service_fn(move |request| ready(Ok::<_, Infallible>(admin.answer(&request))));
            // With one request for each connection, the deadline for opening covers all of it.
            let connection = http1::Builder::new()
                .keep_alive(false)
                .max_buf_size(READ_BUFFER)
                .serve_connection(TokioIo::new(tcp), service);
            async { drop(connection.await) }
        };
        connections.accept(listener, serve).await
    }

    fn answer<Body>(&self, request: &Request<Body>) -> Reply {
        let page: fn(&Self) -> Reply = match request.uri().path() {
            "/healthz" => |_| reply::text(StatusCode::OK, "ok"),
            "/readyz" => Self::readiness,
            "/metrics" => Self::metrics,
            _ => return reply::text(StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics"),
        };
        match *request.method() {
            Method::GET | Method::HEAD => page(self),
            _ => reply::wrong_method("GET,HEAD"),
        }
    }

    fn readiness(&self) -> Reply {
        let awaited = self.admission.awaited();
        let obstacle = if self.stopping.load(Ordering::Relaxed) {
            "shutting down".into()
        } else if !self.certificate.is_valid() {
            "no valid certificate".into()
        } else if !awaited.is_empty() {
            format!("waiting for the first list of {}", awaited.join(", "))
        } else {
            return reply::text(StatusCode::OK, "ok");
        };
        reply::text(StatusCode::SERVICE_UNAVAILABLE, obstacle)
    }

    fn metrics(&self) -> Reply {
        let mut text = String::new();
        match encode(&mut text, &self.registry) {
            Ok(()) => reply::ok(OPEN_METRICS, text),
            Err(error) => reply::text(StatusCode::INTERNAL_SERVER_ERROR, error),
        }
    }
}
