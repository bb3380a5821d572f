//! A log that is read late or never.

use super::limits::connect;
use crate::support::net::metric_sum;
use crate::support::objects::{creation, throttled_executor};
use crate::support::{PATIENCE, Signal, Webhook};

#[test]
fn with_its_log_unread_it_answers_counts_the_lost_lines_and_ends_on_sigterm() {
    let mut webhook = Webhook::start_unread(&["--shutdown-delay=0s"]);
    let dropped = |it: &Webhook| metric_sum(&it.metrics(), "sparkfit_log_lines_dropped_total", &[]);
    assert_eq!(dropped(&webhook), 0.0);
    let (mut connection, review) = (connect(&webhook), creation(&throttled_executor()));
    for _ in 0..4500 {
        assert!(connection.review(&review)["patch"].is_string());
    }
    assert_eq!(webhook.admin("/healthz").0, 200);
    assert!(dropped(&webhook) > 0.0);

    webhook.process.signal(Signal::TERM);
    webhook.process.wait(PATIENCE).success();
}

#[test]
fn the_lines_that_wait_are_written_before_it_ends() {
    let mut webhook = Webhook::start(&[]);
    for _ in 0..20 {
        webhook.review("/mutate", &creation(&throttled_executor()));
    }
    webhook.process.signal(Signal::INT);
    let log = webhook.process.wait(PATIENCE).stderr;
    assert_eq!(log.matches(r#""message":"finding""#).count(), 20);
    assert!(log.contains("shutting down"), "{log}");
}
