//! One HTTPS connection, from its handshake to its close.
//!
//! `axum::serve` has no TLS, no deadlines and no limit on connections, so hyper runs the router.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::http::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use rustls::ServerConfig;
use tokio::io::{AsyncBufReadExt, BufReader, copy, sink};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::connections::{Activity, Progress};

/// One TLS record. It also bounds a request's head.
pub const READ_BUFFER: usize = 16 * 1024;

pub struct Https {
    acceptor: TlsAcceptor,
    router: TowerToHyperService<Router>,
    stopping: Arc<AtomicBool>,
    failed_handshakes: Counter,
}

impl Https {
    pub fn new(
        router: Router,
        tls: ServerConfig,
        stopping: Arc<AtomicBool>,
        registry: &mut Registry,
    ) -> Arc<Self> {
        let failed_handshakes = Counter::default();
        registry.register(
            "tls_handshake_failures",
            "Connections that ended in the TLS handshake",
            failed_handshakes.clone(),
        );
        let (acceptor, router) = (Arc::new(tls).into(), TowerToHyperService::new(router));
        Arc::new(Self { acceptor, router, stopping, failed_handshakes })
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
        progress.enter(Activity::Idle);
        stream.fill_buf().await?;
        progress.enter(Activity::Opening);

        let service = service_fn(|request| async {
            progress.enter(Activity::Answering);
            let Ok(mut response) = self.router.call(request).await;
            // Otherwise the API server would keep using this connection until we are gone.
            if self.stopping.load(Ordering::Relaxed) {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            progress.enter(Activity::Idle);
            Ok::<_, Infallible>(response)
        });
        // When a client hangs up, hyper drops its request, which thereby leaves any queue.
        // An error may come with an answer too, such as 431.
        let _ = http1::Builder::new()
            .max_buf_size(READ_BUFFER)
            .serve_connection(TokioIo::new(&mut stream), service)
            .await;

        progress.enter(Activity::Closing);
        let (mut tcp, _) = stream.into_inner();
        copy(&mut tcp, &mut sink()).await.map(drop)
    }
}
