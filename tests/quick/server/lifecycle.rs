//! Starting and stopping.

use std::net::TcpStream;

use super::limits::connect;
use crate::support::wire::review;
use crate::support::{PATIENCE, Signal, Webhook, eventually};

fn signal_and_wait_until_unready(webhook: &mut Webhook, signal: Signal) {
    webhook.process.signal(signal);
    eventually("readiness to fail", PATIENCE, || {
        (webhook.admin("/readyz") == (503, "shutting down\n".into())).then_some(())
    });
}

#[test]
fn after_sigterm_it_goes_on_answering_but_asks_clients_to_reconnect() {
    let mut webhook = Webhook::start(&["--shutdown-delay=1h"]);
    let mut kept_alive = connect(&webhook);
    let reply = kept_alive.post(&review()).unwrap();
    assert!(!reply.head.contains("connection: close"));

    signal_and_wait_until_unready(&mut webhook, Signal::TERM);
    assert_eq!(webhook.admin("/healthz").0, 200);
    for mut connection in [kept_alive, connect(&webhook)] {
        let reply = connection.post(&review()).unwrap();
        assert_eq!(reply.status, 200);
        assert!(reply.head.contains("connection: close"), "{}", reply.head);
    }
}

#[test]
fn a_review_in_flight_is_answered_after_the_listener_closes() {
    let mut webhook = Webhook::start(&["--shutdown-delay=0s"]);
    let mut idle = connect(&webhook);
    let mut in_flight = connect(&webhook);
    in_flight.stall(&review()).unwrap();

    webhook.process.signal(Signal::TERM);
    assert!(idle.reply().is_err(), "an idle connection is closed");
    assert!(TcpStream::connect(webhook.address).is_err());
    in_flight.send(b"}").unwrap();
    assert_eq!(in_flight.reply().unwrap().status, 200);
    webhook.process.wait(PATIENCE).success();
}

#[test]
fn ctrl_c_skips_the_delay() {
    let mut webhook = Webhook::start(&["--shutdown-delay=1h"]);
    webhook.process.signal(Signal::INT);
    webhook.process.wait(PATIENCE).success();
}

#[test]
fn a_second_signal_stops_it_at_once() {
    let mut webhook = Webhook::start(&["--shutdown-delay=1h"]);
    signal_and_wait_until_unready(&mut webhook, Signal::TERM);
    webhook.process.signal(Signal::TERM);
    let output = webhook.process.wait(PATIENCE);
    assert!(!output.status.success());
    assert!(output.stderr.contains("stopped by a second signal"));
}
