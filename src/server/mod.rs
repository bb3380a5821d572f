//! The HTTPS and admin listeners, and their lifecycle.
//!
//! Memory is bounded by the number of connections, each one's buffers (`https`), the room for large
//! bodies (`body`), and the lanes in which reviews are parsed. Together they are sized for the
//! chart's limit of 256 MiB.

mod admin;
mod body;
mod connections;
mod hooks;
mod https;
mod log;
pub mod tls;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, bail};
use jiff::SignedDuration;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;
use tracing::info;

use self::admin::Admin;
use self::connections::Connections;
use self::https::Https;
pub use self::log::Log;
use crate::cluster::Reads;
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

pub fn duration(text: &str) -> Result<Duration, jiff::Error> {
    text.parse::<SignedDuration>()?.try_into()
}

/// Serves until a signal arrives and the reviews in flight are answered. Nothing outlives this
/// future. The server's own metrics are added to `registry`, which must have no prefix.
pub async fn run(
    options: Options,
    client: Option<kube::Client>,
    admission: Arc<Admission>,
    reads: Reads,
    mut registry: Registry,
) -> anyhow::Result<()> {
    let signals = Signals::listen()?;
    let metrics = registry.sub_registry_with_prefix("sparkfit");
    let (certificate, renewal) = tls::load(options.tls, client, metrics)?;
    let stopping = Arc::new(AtomicBool::new(false));
    let hooks = hooks::router(admission, metrics);
    let https = Https::new(hooks, certificate.clone().server_config()?, stopping.clone(), metrics);
    let connections = Connections::new(WEBHOOK_CONNECTIONS);
    connections.register(metrics);
    let admin = Admin { registry, certificate, stopping: stopping.clone(), reads };

    let listener = bind(options.listen).with_context(|| format!("--listen {}", options.listen))?;
    let admin_listener = bind(options.admin_listen)
        .with_context(|| format!("--admin-listen {}", options.admin_listen))?;
    info!(listen = %listener.local_addr()?, admin_listen = %admin_listener.local_addr()?, "listening");

    let delay = options.shutdown_delay;
    tokio::select! {
        never = renewal => match never {},
        never = admin.serve(admin_listener, Connections::new(ADMIN_CONNECTIONS)) => match never {},
        stopped = serve_hooks(https, listener, connections, signals, &stopping, delay) => stopped,
    }
}

async fn serve_hooks(
    https: Arc<Https>,
    listener: TcpListener,
    mut connections: Connections,
    mut signals: Signals,
    stopping: &AtomicBool,
    shutdown_delay: Duration,
) -> anyhow::Result<()> {
    let stop = async {
        let signal = signals.next().await;
        stopping.store(true, Ordering::Relaxed);
        info!("shutting down");
        // The API server sends new connections here until it sees the pod leave the Service.
        if signal == SignalKind::terminate() {
            tokio::select! {
                () = sleep(shutdown_delay) => {}
                _ = signals.next() => bail!("stopped by a second signal"),
            }
        }
        Ok(())
    };
    tokio::select! {
        never = connections.accept(listener, |tcp, progress| https.clone().serve(tcp, progress)) => match never {},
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
