//! The log: one JSON object a line, on standard error. A log that nobody reads loses lines, and
//! holds up nothing.

use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, io, panic, thread};

use prometheus_client::encoding::{EncodeMetric, MetricEncoder};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::registry::Registry;
use tracing::{Level, error};
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// About 4 MB, at the usual length of a line.
const WAITING_LINES: usize = 4096;
const FLUSH_DEADLINE: Duration = Duration::from_secs(1);

/// Dropping it writes the lines that wait.
pub struct Log {
    writer: Option<WorkerGuard>,
    dropped_lines: ErrorCounter,
}

impl Log {
    pub fn start() -> Self {
        let builder = NonBlockingBuilder::default().lossy(true).buffered_lines_limit(WAITING_LINES);
        let (lines, writer) = builder.finish(io::stderr());
        let log = Self { writer: Some(writer), dropped_lines: lines.error_counter() };
        let format = tracing_subscriber::fmt::layer().json().flatten_event(true);
        let json = format.with_target(false).with_span_list(false).with_writer(lines);
        // kube logs whole objects that it cannot parse, and those may hold passwords.
        let only_ours = Targets::new().with_target("sparkfit", Level::INFO);
        tracing_subscriber::registry().with(json).with(only_ours).init();
        // The usual hook would wait for standard error.
        panic::set_hook(Box::new(|panic| error!(error = %panic, "panicked")));
        log
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register(
            "log_lines_dropped",
            "Log lines that were lost because standard error was read too slowly",
            DroppedLines(self.dropped_lines.clone()),
        );
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // On another thread, since dropping a stuck writer prints to a pipe that may be full too.
        let (writer, (done, wait)) = (self.writer.take(), mpsc::channel::<()>());
        thread::spawn(move || drop((writer, done)));
        let _ = wait.recv_timeout(FLUSH_DEADLINE);
    }
}

#[derive(Debug)]
struct DroppedLines(ErrorCounter);

impl EncodeMetric for DroppedLines {
    fn encode(&self, encoder: MetricEncoder) -> fmt::Result {
        ConstCounter::new(self.0.dropped_lines() as u64).encode(encoder)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Counter
    }
}
