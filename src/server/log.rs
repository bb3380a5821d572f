//! The log: one JSON object a line, on standard error.
//!
//! Every repaired pod has a line, and tracing-subscriber's own JSON format made that a tenth of
//! such a review's work.

use std::fmt::Arguments;
use std::io::{self, BufWriter, Stderr, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::Serialize;
use sonic_rs::OwnedLazyValue;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level};
use tracing_serde::fields::AsMap;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

/// Room for a finding's line, and for the serializer's guess at what escapes may add.
const LINE_BYTES: usize = 2048;

/// The lines of reviews wait here for [`flush`], so that a cohort needs one system call.
static OUTPUT: LazyLock<Mutex<BufWriter<Stderr>>> =
    LazyLock::new(|| BufWriter::with_capacity(16 * LINE_BYTES, io::stderr()).into());

#[derive(Serialize)]
struct Line<'a, Fields> {
    timestamp: Arguments<'a>,
    level: &'static str,
    #[serde(flatten)]
    fields: Fields,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<&'a OwnedLazyValue>,
}

#[derive(Serialize)]
struct Span<Fields> {
    #[serde(flatten)]
    fields: Fields,
    name: &'static str,
}

struct JsonLines;

pub fn start() {
    // kube logs whole objects that it cannot parse, and those may hold passwords.
    let only_ours = Targets::new().with_target("sparkfit", Level::INFO);
    tracing_subscriber::registry().with(JsonLines).with(only_ours).init();
}

/// Writes the lines that wait. A log that nobody reads must not fail a review.
pub fn flush() {
    let _ = output().flush();
}

fn output() -> MutexGuard<'static, BufWriter<Stderr>> {
    OUTPUT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Layer<Registry> for JsonLines {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<Registry>) {
        let json = sonic_rs::to_lazyvalue(&Span {
            fields: attributes.field_map(),
            name: attributes.metadata().name(),
        });
        if let (Some(span), Ok(json)) = (context.span(id), json) {
            span.extensions_mut().insert(json);
        }
    }

    fn on_event(&self, event: &Event, context: Context<Registry>) {
        let (span, now) = (context.event_span(event), Timestamp::now());
        let extensions = span.as_ref().map(|span| span.extensions());
        let line = Line {
            timestamp: format_args!("{now:.6}"),
            level: event.metadata().level().as_str(),
            fields: event.field_map(),
            span: extensions.as_ref().and_then(|extensions| extensions.get()),
        };
        let mut text = Vec::with_capacity(LINE_BYTES);
        if sonic_rs::to_writer(&mut text, &line).is_ok() {
            text.push(b'\n');
            let _ = output().write_all(&text);
        }
        // Only a review has a span, and it flushes before it is answered.
        if span.is_none() {
            flush();
        }
    }
}
