//! OOM kills and rescues, with two replicas of the chart. No kubelet runs: a test writes its pods'
//! statuses, or a stand-in node does.

mod acting;
mod caps;
mod growth;
pub mod node;
mod real_spark;
mod rejections;
pub mod run;
mod scheduling;
pub mod status;
mod troubles;

use serde_json::Value;

use crate::harness::{Cluster, Release, Replica};
use crate::support::{PATIENCE, eventually};

fn start(release: &Release) -> [Replica; 2] {
    let replicas = release.start();
    release.wait_until_called();
    replicas
}

fn record_path(namespace: &str, job: &str) -> String {
    format!("/apis/sparkfit.dev/v1alpha1/namespaces/{namespace}/sparkjobrecords/{job}")
}

/// Waits until the job's record holds a kill under this limit.
#[track_caller]
fn wait_for_record(cluster: &Cluster, namespace: &str, job: &str, limit: &str) {
    eventually("the kill to be recorded", PATIENCE, || {
        let record = cluster.api.get(&record_path(namespace, job)).ok()?.body;
        (record["kills"][0]["limit"] == limit).then_some(())
    });
}

/// Waits for an Event about a kill.
#[track_caller]
fn event(cluster: &Cluster, namespace: &str, reason: &str) -> Value {
    eventually(&format!("an Event with the reason {reason}"), PATIENCE, || {
        let mut events = cluster.events(namespace).into_iter();
        events
            .find(|it| it["reason"] == reason && it["message"].to_string().contains("[oom-killed]"))
    })
}
