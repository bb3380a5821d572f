//! The watch of drivers and the watch of executors, which fill one table.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::api_server::{Answer, ApiServer};
use crate::support::net::metric_sum;
use crate::support::objects::{client_driver, creation, healthy_executor, merged};
use crate::support::{PATIENCE, Webhook, eventually};

fn stored(pod: Value, application: &str) -> Value {
    let name = format!("{application}-{}", pod["metadata"]["name"].as_str().unwrap());
    let metadata = json!({
        "namespace": "default", "name": name, "uid": name, "resourceVersion": "1",
        "labels": {"spark-app-selector": application, "spark-app-name": application},
    });
    merged(pod, &json!({"metadata": metadata}))
}

fn killed_executor() -> Value {
    let end = json!({"exitCode": 137, "reason": "OOMKilled", "finishedAt": Timestamp::now()});
    let container = json!({"name": "spark", "state": {"terminated": end}});
    merged(
        stored(healthy_executor(), "job"),
        &json!({"status": {"containerStatuses": [container]}}),
    )
}

fn is_grown(webhook: &Webhook) -> bool {
    let review = creation(&stored(healthy_executor(), "job"));
    webhook.review("/mutate", &review)["patch"].is_string()
}

fn rescuing(api: &ApiServer) -> Webhook {
    Webhook::start(&[&["--rescue"][..], &api.args()].concat())
}

#[test]
fn a_kill_does_not_wait_for_a_driver_that_is_still_being_sent() {
    let is_killed = Arc::new(AtomicBool::new(false));
    let api = ApiServer::start({
        let is_killed = is_killed.clone();
        move |request| {
            if !request.watches("pods") {
                Answer::Usual
            } else if request.target.contains("driver") {
                Answer::Unfinished(r#"{"type":"MODIFIED","object":{"metadata":"#)
            } else if is_killed.load(Ordering::Relaxed) {
                Answer::Modified(killed_executor())
            } else {
                Answer::Modified(stored(healthy_executor(), "job"))
            }
        }
    });
    let webhook = rescuing(&api);
    eventually("the watch of drivers", PATIENCE, || {
        api.seen(|it| it.watches("pods") && it.selects("driver")).pop()
    });
    assert!(!is_grown(&webhook));
    is_killed.store(true, Ordering::Relaxed);
    eventually("the kill to count", PATIENCE, || is_grown(&webhook).then_some(()));
}

#[test]
fn a_replica_is_ready_only_once_it_has_both_lists() {
    let refusals = AtomicUsize::new(0);
    let api = ApiServer::start(move |request| match request {
        _ if !(request.lists("pods") && request.selects("executor")) => Answer::Usual,
        _ if refusals.fetch_add(1, Ordering::Relaxed) == 0 => Answer::failure(429),
        _ => Answer::list(&[killed_executor()], ""),
    });
    assert!(is_grown(&rescuing(&api)));
}

#[test]
fn either_watch_that_fails_makes_the_pods_stale() {
    for role in ["driver", "executor"] {
        let api = ApiServer::start(move |request| {
            if request.watches("pods") && request.selects(role) {
                Answer::failure(500)
            } else {
                Answer::Usual
            }
        });
        let webhook = Webhook::start(&api.args());
        eventually(role, PATIENCE, || {
            let stale =
                metric_sum(&webhook.metrics(), "sparkfit_watch_stale", &[("resource", "pods")]);
            (stale == 1.0).then_some(())
        });
    }
}

#[test]
fn a_list_that_is_cut_short_leaves_no_pod_behind_and_loses_none() {
    let lists = AtomicUsize::new(0);
    let api = ApiServer::start(move |request| {
        if request.lists("pods") && request.selects("driver") {
            Answer::list(&[stored(client_driver(&["true"]), "driven")], "")
        } else if !request.lists("pods") {
            Answer::Usual
        } else if request.target.contains("continue=") {
            Answer::failure(429)
        } else if lists.fetch_add(1, Ordering::Relaxed) == 0 {
            Answer::list(&[stored(healthy_executor(), "gone")], "more")
        } else {
            Answer::list(&[stored(healthy_executor(), "stays")], "")
        }
    });
    let _webhook = Webhook::start(&api.args());
    let ends = ["driven", "gone", "stays"].map(|job| {
        let write = eventually(job, PATIENCE, || api.seen(|it| it.body["job"] == job).pop());
        write.body["runs"][0]["end"].clone()
    });
    assert_eq!(ends, [Value::Null, "unknown".into(), Value::Null]);
}
