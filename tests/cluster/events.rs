//! Events, which are all that Spark's users see of a warning.

use serde_json::{Value, json};

use crate::harness::{Cluster, pods, submission};
use crate::support::objects::{executor, merged, throttled_executor};
use crate::support::{PATIENCE, assert_contains, eventually};

/// Not `default`, where a starting API server now and then leaves an Event of its own.
const NAMESPACE: &str = "jobs";

fn named(pod: Value, name: &str, application: &str) -> Value {
    merged(pod, &json!({"metadata": {"name": name, "labels": {"spark-app-selector": application}}}))
}

#[test]
fn each_application_and_check_gets_one_event_on_its_driver_or_else_its_executor() {
    let cluster = Cluster::start();
    cluster.namespace(NAMESPACE);
    let mut webhook = cluster.start_webhook(&[]);
    cluster.api.dry_run(&pods(NAMESPACE), &named(throttled_executor(), "dry", "dry")).unwrap();
    cluster
        .submit(NAMESPACE, &submission("refused", None, "spark.executor.memory=1.5g"))
        .unwrap_err();
    let driver = cluster.create(NAMESPACE, &submission("job", None, "")[0]).unwrap().body;
    for index in 0..10 {
        cluster
            .create_for(&driver, named(throttled_executor(), &format!("job-{index}"), "job"))
            .unwrap();
        if index == 5 {
            // Another replica must not repeat it.
            eventually("two Events", PATIENCE, || {
                (cluster.events(NAMESPACE).len() == 2).then_some(())
            });
            drop(webhook);
            webhook = cluster.start_webhook(&[]);
        }
    }
    cluster
        .create(NAMESPACE, &named(executor("1", "1g", "1", "1200Mi"), "alone", "client"))
        .unwrap();

    let mut events = eventually("the last Event", PATIENCE, || {
        Some(cluster.events(NAMESPACE))
            .filter(|events| events.iter().any(|event| event["reason"] == "Warned"))
    });
    events.sort_by_key(|event| event["reason"].to_string());
    let on: Vec<_> =
        events.iter().map(|event| [&event["reason"], &event["involvedObject"]["name"]]).collect();
    assert_eq!(on, [["Refused", "refused"], ["Repaired", "job"], ["Warned", "alone"]]);
    for (pod, message) in [
        ("refused", "--executor-memory 1536m"),
        ("job", "[cores-over-limit]"),
        ("alone", "[thin-headroom]"),
    ] {
        assert_contains(
            &cluster.kubectl(&["describe", "pod", pod, "--namespace", NAMESPACE], "").success(),
            message,
        );
    }
}

#[test]
fn a_pod_that_is_never_stored_leaves_its_event_to_the_next() {
    let cluster = Cluster::start();
    cluster.namespace("jobs");
    let _webhook = cluster.start_webhook(&[]);
    let thin = |name: &str| {
        merged(executor("1", "1g", "1", "1200Mi"), &json!({"metadata": {"name": name}}))
    };
    cluster.quota("jobs", "none", &json!({"hard": {"pods": "0"}}));
    assert_eq!(cluster.create("jobs", &thin("refused")).unwrap_err().code, 403);
    cluster.api.delete("/api/v1/namespaces/jobs/resourcequotas/none").unwrap();

    let mut names = (0..).map(|index| format!("stored-{index}"));
    let event = eventually("an Event", PATIENCE, || {
        let _ = cluster.create("jobs", &thin(&names.next()?));
        cluster.events("jobs").pop()
    });
    assert_ne!(event["involvedObject"]["name"], "refused");
    assert!(event["involvedObject"]["uid"].is_string(), "{event}");
}
