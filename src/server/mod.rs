//! The HTTPS and admin listeners, and their lifecycle.
//!
//! Memory is bounded by three things together: the number of connections, each one's buffers
//! (`webhook`), and the lanes that large bodies take turns in (`body`). They are sized for the
//! chart's limit of 256 MiB.

mod admin;
mod aside;
mod body;
mod connections;
pub mod log;
mod reply;
pub mod tls;
mod webhook;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, bail};
use jiff::SignedDuration;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;
use tracing::info;

use self::admin::Admin;
use self::connections::Connections;
use self::webhook::Webhook;
use crate::webhook::Admission;

/// With the admin port's, these stay under the usual limit of 1,024 open files.
const WEBHOOK_CONNECTIONS: usize = 900;
const ADMIN_CONNECTIONS: usize = 64;

#[derive(clap::Args)]
#[group(id = "server")]
pub struct Options {
    /// Where to serve /mutate and /validate, over HTTPS
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,

    /// Where to serve /healthz, /readyz and /metrics, over HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    admin_listen: SocketAddr,

    /// How long to go on accepting connections after SIGTERM
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = duration)]
    shutdown_delay: Duration,

    #[command(flatten)]
    tls: tls::Options,
}

fn duration(text: &str) -> Result<Duration, jiff::Error> {
    text.parse::<SignedDuration>()?.try_into()
}

/// Runs `main` on one thread, and hands it a second for work that no review should wait behind.
///
/// One thread answers many times what an API server can send. More would split the reviews that
/// arrive together, and each would keep some of the memory that it frees.
pub fn block_on(main: impl AsyncFnOnce(&Handle) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let foreground = Builder::new_current_thread().enable_all().build()?;
    let background = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let result = foreground.block_on(main(background.handle()));
    background.shutdown_background();
    foreground.shutdown_background();
    result
}

/// Serves until a signal arrives and the reviews in flight are answered. The server's own metrics
/// are added to `registry`, which must have no prefix.
pub async fn run(
    options: Options,
    client: Option<kube::Client>,
    admission: Arc<Admission>,
    mut registry: Registry,
) -> anyhow::Result<()> {
    let mut signals = Signals::listen()?;
    let metrics = registry.sub_registry_with_prefix("sparkfit");
    let certificate = tls::start(options.tls, client, metrics)?;
    let stopping = Arc::new(AtomicBool::new(false));
    let tls = certificate.clone().server_config()?;
    let webhook = Webhook::new(admission.clone(), tls, stopping.clone(), metrics);
    let mut connections = Connections::new(WEBHOOK_CONNECTIONS);
    connections.register(metrics);
    let admin = Arc::new(Admin { registry, certificate, stopping: stopping.clone(), admission });

    let listener = bind(options.listen).with_context(|| format!("--listen {}", options.listen))?;
    let admin_listener = bind(options.admin_listen)
        .with_context(|| format!("--admin-listen {}", options.admin_listen))?;
    info!(listen = %listener.local_addr()?, admin_listen = %admin_listener.local_addr()?, "listening");
    tokio::spawn(admin.serve(admin_listener, Connections::new(ADMIN_CONNECTIONS)));

    let stop = async {
        let signal = signals.next().await;
        stopping.store(true, Ordering::Relaxed);
        info!("shutting down");
        // The API server sends new connections here until it sees the pod leave the Service.
        if signal == SignalKind::terminate() {
            tokio::select! {
                () = sleep(options.shutdown_delay) => {}
                _ = signals.next() => bail!("stopped by a second signal"),
            }
        }
        Ok(())
    };
    tokio::select! {
        never = connections.accept(listener, |tcp, progress| webhook.clone().serve(tcp, progress)) => match never {},
        stopped = stop => stopped?,
    }
    tokio::select! {
        () = connections.drain() => Ok(()),
        _ = signals.next() => bail!("stopped by a second signal"),
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    socket.set_reuseaddr(true)?;
    // Accepted connections inherit this.
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    // A burst that overflows the default backlog of 128 costs each client a second.
    socket.listen(4096)
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    async fn next(&mut self) -> SignalKind {
        tokio::select! {
            _ = self.terminate.recv() => SignalKind::terminate(),
            _ = self.interrupt.recv() => SignalKind::interrupt(),
        }
    }
}
