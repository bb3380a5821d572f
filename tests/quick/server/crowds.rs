//! Reviews that arrive at the same moment.

use serde_json::{Value, json};

use super::limits::connect;
use crate::support::objects::{creation, executor, healthy_executor, limit, merged, patched};
use crate::support::wire::{Reply, allow_many_connections, with_empty_vars};
use crate::support::{Signal, Webhook};

/// The server is paused while the last byte of each body is sent, so it finds them all at once.
fn post_together(webhook: &mut Webhook, bodies: &[Vec<u8>]) -> Vec<Reply> {
    let mut connections: Vec<_> = bodies.iter().map(|_| connect(webhook)).collect();
    for (connection, body) in connections.iter_mut().zip(bodies) {
        connection.stall(body).unwrap();
    }
    webhook.process.signal(Signal::STOP);
    for connection in &mut connections {
        connection.send(b"}").unwrap();
    }
    webhook.process.signal(Signal::CONT);
    connections.iter_mut().map(|connection| connection.reply().unwrap()).collect()
}

#[test]
fn each_has_its_own_answer_and_its_own_line_in_the_log() {
    let mut webhook = Webhook::start(&[]);
    let cores: Vec<String> = (2..50).map(|cores| cores.to_string()).collect();
    let pod = |cores: &str| executor(cores, "1g", "1", "2Gi");
    let review = |cores: &String| {
        let request = json!({"request": {"uid": cores, "namespace": format!("team-{cores}")}});
        merged(creation(&pod(cores)), &request).to_string().into_bytes()
    };
    let replies = post_together(&mut webhook, &cores.iter().map(review).collect::<Vec<_>>());

    let log = webhook.findings();
    for (cores, reply) in cores.iter().zip(replies) {
        let response = &serde_json::from_str::<Value>(&reply.body).unwrap()["response"];
        assert_eq!([&response["uid"], limit(&patched(&pod(cores), response), "cpu")], [cores; 2]);
        let lines = log.iter().filter(|line| line["span"]["uid"] == *cores);
        let namespaces: Vec<_> = lines.map(|line| &line["namespace"]).collect();
        assert_eq!(namespaces, [&format!("team-{cores}")]);
    }
}

#[test]
fn only_a_few_are_held_parsed_at_a_time() {
    allow_many_connections();
    // Parsed, each takes over twenty times its size.
    let dense = with_empty_vars(&creation(&healthy_executor()).to_string(), 5000);
    assert!(dense.len() < 16 << 10, "a larger body would count against the room for bodies");

    let mut webhook = Webhook::start(&[]);
    let before = webhook.process.peak_rss();
    let replies = post_together(&mut webhook, &vec![dense; 400]);
    assert!(replies.iter().all(|reply| reply.status == 200));
    let growth = (webhook.process.peak_rss() - before) >> 20;
    assert!(growth < 90, "{growth} MiB");
}
