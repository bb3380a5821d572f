//! Bounds on bodies, connections and time.

use std::io::{ErrorKind, Read};
use std::net::TcpStream;

use crate::support::wire::{
    Connection, LIMIT, Reply, allow_many_connections, review, review_of_size,
};
use crate::support::{PATIENCE, Webhook, eventually};

pub fn connect(webhook: &Webhook) -> Connection {
    Connection::open(webhook.address, "localhost", &webhook.certificate.pem).unwrap()
}

fn post_chunked(webhook: &Webhook, body: &[u8]) -> Reply {
    let mut connection = connect(webhook);
    connection.begin("Transfer-Encoding: chunked").unwrap();
    for chunk in body.chunks(50_000).chain([&[][..]]) {
        let size = format!("{:x}\r\n", chunk.len());
        let framed = [size.as_bytes(), chunk, b"\r\n"].concat();
        connection.send(&framed).unwrap();
    }
    connection.reply().unwrap()
}

#[test]
fn a_review_of_any_size_up_to_the_limit_is_answered() {
    let webhook = Webhook::start(&[]);
    let mut connection = connect(&webhook);
    for size in [16 << 10, (16 << 10) + 1, (64 << 10) + 1, (512 << 10) + 1, LIMIT] {
        let body = review_of_size(size);
        for reply in [connection.post(&body).unwrap(), post_chunked(&webhook, &body)] {
            assert_eq!(reply.status, 200, "{size} bytes: {}", reply.body);
            assert!(reply.body.contains(r#""allowed":true"#), "{}", reply.body);
        }
    }
}

#[test]
fn a_client_that_sends_too_much_before_it_reads_still_gets_its_413() {
    let webhook = Webhook::start(&[]);
    for size in [LIMIT + 1, 3 * LIMIT] {
        let body = vec![b' '; size];
        let declared = connect(&webhook).post(&body).unwrap();
        for reply in [declared, post_chunked(&webhook, &body)] {
            assert_eq!(reply.status, 413);
            assert_eq!(reply.body, "the request body is over the limit of 8 MiB\n");
        }
    }
    let rejected = r#"sparkfit_requests_rejected_total{code="413"} 4"#;
    assert!(webhook.metrics().contains(rejected));
}

#[test]
fn a_declared_length_over_the_limit_is_refused_before_any_of_the_body() {
    let webhook = Webhook::start(&[]);
    let mut connection = connect(&webhook);
    connection.begin("Content-Length: 999999999999999").unwrap();
    assert_eq!(connection.reply().unwrap().status, 413);
}

#[test]
fn broken_framing_and_a_huge_head_are_refused() {
    let webhook = Webhook::start(&[]);
    let mut connection = connect(&webhook);
    connection.begin("Transfer-Encoding: chunked").unwrap();
    connection.send(b"not a size\r\n").unwrap();
    let reply = connection.reply().unwrap();
    assert_eq!(reply.status, 400);
    assert!(reply.body.starts_with("cannot read the request body"));

    let mut connection = connect(&webhook);
    let header = format!("X-Padding: {}", "x".repeat(LIMIT));
    connection.begin(&header).unwrap();
    assert_eq!(connection.reply().unwrap().status, 431);
}

#[test]
fn smaller_reviews_pass_large_bodies_that_have_stalled() {
    let webhook = Webhook::start(&[]);
    let stalled: Vec<_> = (0..10)
        .map(|_| {
            let mut connection = connect(&webhook);
            let framing = format!("Content-Length: {LIMIT}");
            connection.begin(&framing).unwrap();
            connection
        })
        .collect();
    for body in [review(), review_of_size(300_000)] {
        assert_eq!(connect(&webhook).post(&body).unwrap().status, 200);
    }
    // Those were answered while every stalled body was still waiting.
    assert!(!webhook.metrics().contains("requests_rejected_total"));
    drop(stalled);
    let large = connect(&webhook).post(&review_of_size(LIMIT));
    assert_eq!(large.unwrap().status, 200);
}

#[test]
fn idle_connections_make_room_for_a_new_one() {
    allow_many_connections();
    let webhook = Webhook::start(&[]);
    let mut idle: Vec<_> = (0..1000).map(|_| connect(&webhook)).collect();
    assert_eq!(connect(&webhook).post(&review()).unwrap().status, 200);
    assert!(idle[0].post(&review()).is_err(), "the oldest made room");
    assert_eq!(idle[999].post(&review()).unwrap().status, 200);
    drop(idle);
    eventually("the connections to be forgotten", PATIENCE, || {
        let metrics = webhook.metrics();
        metrics.contains("\nsparkfit_connections 0\n").then_some(())
    });
}

#[test]
fn a_stalled_handshake_head_or_body_is_closed_and_an_idle_connection_is_not() {
    let webhook = Webhook::start(&[]);
    let mut unused = connect(&webhook);
    let mut kept_alive = connect(&webhook);
    kept_alive.post(&review()).unwrap();
    let silent = [webhook.address, webhook.admin_address].map(|to| TcpStream::connect(to).unwrap());
    let mut head = connect(&webhook);
    head.send(b"POST /mutate HTTP/1.1\r\n").unwrap();
    let mut body = connect(&webhook);
    body.stall(&review()).unwrap();

    for mut tcp in silent {
        tcp.set_read_timeout(Some(PATIENCE / 2)).unwrap();
        assert_eq!(tcp.read(&mut [0]).unwrap(), 0);
    }
    let closed = head.reply().err().unwrap();
    assert_eq!(closed.kind(), ErrorKind::UnexpectedEof);
    let reply = body.reply().unwrap();
    assert_eq!(reply.status, 408);
    assert!(reply.body.contains("within 10 seconds"));
    assert_eq!(unused.post(&review()).unwrap().status, 200);
    assert_eq!(kept_alive.post(&review()).unwrap().status, 200);
}
