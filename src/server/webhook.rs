//! One HTTPS connection, from its handshake to its close.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use rustls::ServerConfig;
use tokio::io::{AsyncBufReadExt, BufReader, copy, sink};
use tokio::net::TcpStream;
use tokio::task::JoinError;
use tokio_rustls::TlsAcceptor;

use super::aside;
use super::body::{Budget, Rejection};
use super::connections::{Phase, Progress};

/// One TLS record. It also bounds a request's head.
pub const READ_BUFFER: usize = 16 * 1024;
/// A larger body would hold up every review that shares its worker thread, and may take many times
/// its size once parsed. So it is handled `aside`.
const SLOW_TO_PARSE: usize = 192 * 1024;

pub struct Webhook {
    acceptor: TlsAcceptor,
    router: TowerToHyperService<Router>,
    budget: Budget,
    stopping: Arc<AtomicBool>,
    failed_handshakes: Counter,
    rejected: Family<[(&'static str, u16); 1], Counter>,
}

impl Webhook {
    pub fn new(
        router: Router,
        tls: ServerConfig,
        stopping: Arc<AtomicBool>,
        registry: &mut Registry,
    ) -> Arc<Self> {
        let webhook = Self {
            acceptor: Arc::new(tls).into(),
            // This builds each route once, instead of for every request.
            router: TowerToHyperService::new(router.with_state(())),
            budget: Budget::new(),
            stopping,
            failed_handshakes: Counter::default(),
            rejected: Family::default(),
        };
        registry.register(
            "tls_handshake_failures",
            "Connections that ended in the TLS handshake",
            webhook.failed_handshakes.clone(),
        );
        registry.register(
            "requests_rejected",
            "Requests whose body was too large, too slow, broken or one too many",
            webhook.rejected.clone(),
        );
        Arc::new(webhook)
    }

    pub async fn serve(self: Arc<Self>, tcp: TcpStream, progress: Arc<Progress>) {
        // A broken connection is the client's to report. Logging it would let anyone fill the log.
        let _ = self.converse(tcp, &progress).await;
    }

    async fn converse(&self, tcp: TcpStream, progress: &Progress) -> io::Result<()> {
        // rustls reads 4 KiB at a time, which would be three system calls for one review.
        let tcp = BufReader::with_capacity(READ_BUFFER, tcp);
        let mut stream = self.acceptor.accept(tcp).await.inspect_err(|_| {
            self.failed_handshakes.inc();
        })?;
        // The API server may open a connection for its pool, and use it much later.
        progress.enter(Phase::Idle);
        stream.fill_buf().await?;
        progress.enter(Phase::Opening);

        let service = service_fn(|request| self.answer(request, progress));
        // An error may come with an answer too, such as 431.
        let _ = http1::Builder::new()
            .max_buf_size(READ_BUFFER)
            .serve_connection(TokioIo::new(&mut stream), service)
            .await;

        progress.enter(Phase::Closing);
        let (mut tcp, _) = stream.into_inner();
        copy(&mut tcp, &mut sink()).await.map(drop)
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        progress: &Progress,
    ) -> Result<Response, JoinError> {
        progress.enter(Phase::Receiving);
        let (head, body) = request.into_parts();
        let body = self.budget.read(body).await;

        progress.enter(Phase::Handling);
        let Ok(mut response) = match body {
            Ok((body, Some(place))) if body.len() > SLOW_TO_PARSE => {
                let mut request: Request = Request::from_parts(head, body.into());
                DefaultBodyLimit::disable().apply(&mut request);
                aside::run(self.router.call(request), place).await?
            }
            Ok((body, _place)) => {
                let request: Request = Request::from_parts(head, body.into());
                self.router.call(request).await
            }
            Err(rejection) => Ok(self.reject(&rejection)),
        };
        // Otherwise the API server would keep using this connection until we are gone.
        if self.stopping.load(Ordering::Relaxed) {
            let close = HeaderValue::from_static("close");
            response.headers_mut().insert(CONNECTION, close);
        }
        progress.enter(Phase::Idle);
        Ok(response)
    }

    fn reject(&self, rejection: &Rejection) -> Response {
        let status = rejection.status();
        let labels = [("code", status.as_u16())];
        self.rejected.get_or_create(&labels).inc();
        (status, [(CONNECTION, "close")], format!("{rejection}\n")).into_response()
    }
}
