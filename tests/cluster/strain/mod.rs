//! Pods that something after sparkfit refuses. `tests/quick/server` has an API server that stalls or fails.

use serde_json::json;

use crate::harness::Cluster;
use crate::support::objects::{executor, merged};
use crate::support::{PATIENCE, eventually};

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
