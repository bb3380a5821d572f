//! Records that tests store by hand.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sparkfit::jobs::record_name;

use crate::harness::{Cluster, records};
use crate::support::objects::merged;
use crate::support::repo_path;

/// A cluster with sparkfit's kinds and roles, and no webhook.
pub fn cluster() -> Cluster {
    let cluster = Cluster::start();
    let manifest = fs::read_to_string(repo_path("manifests/install.yaml")).unwrap();
    let mut items: Vec<Value> = serde_saphyr::from_multiple(&manifest).unwrap();
    items.retain(|it| it["kind"] == "CustomResourceDefinition" || it["kind"] == "ClusterRole");
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    cluster.kubectl(&["apply", "--server-side", "--validate=false", "-f", "-"], &list).success();
    cluster.wait_for_crds();
    cluster
}

pub fn hours_ago(hours: i64) -> Timestamp {
    let second = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    second - SignedDuration::from_hours(hours)
}

pub fn hours(cores: u64, gib: u64) -> Value {
    json!({"millicoreSeconds": cores * 3_600_000, "mibSeconds": gib * 1024 * 3600})
}

/// A healthy run of an hour, which ended that many hours ago, with these fields changed.
pub fn run(id: &str, ago: i64, fields: &Value) -> Value {
    let (started, ended) = (hours_ago(ago + 1), hours_ago(ago));
    let run = json!({
        "application": id, "driver": format!("uid-{id}"), "verdict": "admitted",
        "started": started, "followed": ended, "ended": ended, "end": "succeeded",
    });
    merged(run, fields)
}

/// The newest run comes first.
pub fn record(job: &str, runs: &[Value]) -> Value {
    let seen = runs[0].get("ended").unwrap_or(&runs[0]["started"]);
    json!({"job": job, "lastSeen": seen, "runs": runs})
}

pub fn store(cluster: &Cluster, namespace: &str, record: &Value) {
    let name = record_name(record["job"].as_str().unwrap());
    let head = json!({"apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkJobRecord", "metadata": {"name": name}});
    cluster.api.create(&records(namespace), &merged(head, record)).unwrap();
}

/// Every entry of a job in an audit's JSON.
pub fn entries<'a>(report: &'a Value, job: &str) -> Vec<&'a Value> {
    let all = ["applications", "objects", "ended"].map(|list| report[list].as_array().unwrap());
    all.into_iter().flatten().filter(|entry| entry["job"] == job).collect()
}

/// Checks that the table has one row for the job, and that it and the details give this verdict.
#[track_caller]
pub fn assert_reads(text: &str, job: &str, state: &str) {
    let table = text.split("\n\n").next().unwrap().lines();
    let rows: Vec<_> = table.filter(|row| row.split_whitespace().nth(1) == Some(job)).collect();
    assert_eq!(rows.len(), 1, "{job} in {text}");
    assert!(rows[0].split("  ").any(|cell| cell.trim() == state), "{job} is {state}: {text}");
    let details = text.lines().filter_map(|line| line.split_once(&format!("/{job}: ")));
    let told: Vec<_> = details.map(|(_, rest)| rest.split(" (").next().unwrap()).collect();
    assert_eq!(told, Vec::from_iter((state != "admitted").then_some(state)), "{job} in {text}");
}
