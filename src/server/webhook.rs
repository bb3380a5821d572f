//! One HTTPS connection, from its handshake to its close.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hyper::body::{Bytes, Incoming};
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use rustls::ServerConfig;
use tokio::io::{AsyncBufReadExt, BufReader, copy, sink};
use tokio::net::TcpStream;
use tokio::task::JoinError;
use tokio_rustls::TlsAcceptor;

use super::body::{Budget, Rejection};
use super::connections::{Phase, Progress};
use super::reply::{self, Reply};
use super::{aside, log};
use crate::webhook::{Admission, Cohort, Hook, Member};

/// One TLS record. It also bounds a request's head.
pub const READ_BUFFER: usize = 16 * 1024;

pub struct Webhook {
    acceptor: TlsAcceptor,
    admission: Arc<Admission>,
    budget: Budget,
    cohort: Cohort,
    stopping: Arc<AtomicBool>,
    failed_handshakes: Counter,
    rejected: Family<[(&'static str, u16); 1], Counter>,
}

impl Webhook {
    pub fn new(
        admission: Arc<Admission>,
        tls: ServerConfig,
        stopping: Arc<AtomicBool>,
        registry: &mut Registry,
    ) -> Arc<Self> {
        let webhook = Self {
            acceptor: Arc::new(tls).into(),
            admission,
            budget: Budget::new(),
            cohort: Cohort::default(),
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
            // Watching for a hang-up during a review would take a second buffer for each request.
            .half_close(true)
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
    ) -> Result<Reply, JoinError> {
        progress.enter(Phase::Receiving);
        let (hook, is_post) = (Hook::at(request.uri().path()), request.method() == Method::POST);
        let body = self.budget.read(request.into_body()).await;

        progress.enter(Phase::Handling);
        let mut reply = match (body, hook) {
            (Err(rejection), _) => self.reject(&rejection),
            (_, None) => reply::text(StatusCode::NOT_FOUND, "try /mutate or /validate"),
            _ if !is_post => reply::wrong_method("POST"),
            (Ok((body, None)), Some(hook)) => {
                let member = self.cohort.join(&body).await;
                review(&self.admission, hook, body, member).await
            }
            // A large body would hold up every other review, and takes many times its size once parsed.
            (Ok((body, Some(place))), Some(hook)) => {
                let admission = self.admission.clone();
                let handler = async move { review(&admission, hook, body, Member::ALONE).await };
                aside::run(handler, place).await?
            }
        };
        // Otherwise the API server would keep using this connection until we are gone.
        if self.stopping.load(Ordering::Relaxed) {
            reply = closing(reply);
        }
        progress.enter(Phase::Idle);
        Ok(reply)
    }

    fn reject(&self, rejection: &Rejection) -> Reply {
        let status = rejection.status();
        let labels = [("code", status.as_u16())];
        self.rejected.get_or_create(&labels).inc();
        closing(reply::text(status, rejection))
    }
}

async fn review(admission: &Admission, hook: Hook, body: Bytes, member: Member<'_>) -> Reply {
    let answer = admission.answer(hook, body, member).await;
    log::flush();
    match answer {
        Ok(json) => reply::ok("application/json", json),
        Err(malformed) => reply::text(StatusCode::BAD_REQUEST, malformed),
    }
}

fn closing(mut reply: Reply) -> Reply {
    reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    reply
}
