//! What each change to a Spark pod costs the replica that watches it.

use serde_json::{Value, json};

use crate::harness::{Cluster, pods, recorded_object};
use crate::inputs::{HEALTHY_JOB, size, tenfold};
use crate::support::objects::{healthy_executor, merged};
use crate::support::{PATIENCE, Webhook, eventually, recordings};
use crate::{goal, in_parallel};

const PODS: u64 = 20;

pub fn run() {
    let cluster = Cluster::start();
    let webhook = cluster.start_webhook(&[]);
    let executor = recorded_object(&recordings::job(HEALTHY_JOB), "executor-pod").unwrap();
    // The API server takes far longer over a large pod than we do, so those get fewer events.
    let [(small_kb, small), (large_kb, large)] =
        [("small", executor.clone(), 2000), ("large", tenfold(&executor), 400)]
            .map(|(name, pod, events)| measure(&cluster, &webhook, name, &pod, events));
    println!("| Stored pod, kB | CPU time for each event, µs | Times as long |\n|--:|--:|--:|");
    println!("| {small_kb:.1} | {small:.0} | |");
    println!("| {large_kb:.1} | {large:.0} | {} |", goal::linear(small, large));
}

/// Gives a stored pod's kilobytes, and the microseconds for each change to its status.
fn measure(
    cluster: &Cluster,
    webhook: &Webhook,
    application: &str,
    pod: &Value,
    events: u64,
) -> (f64, f64) {
    let create = |index| {
        let metadata = json!({"name": format!("{application}-{index}"), "labels": {"spark-app-selector": application}});
        cluster
            .create("default", &merged(pod.clone(), &json!({"metadata": metadata})))
            .unwrap()
            .body
    };
    let stored: Vec<Value> = (0..PODS).map(create).collect();
    catch_up(cluster, &format!("{application}-created"));

    let before = webhook.process.cpu_time();
    in_parallel(0..events, |event| {
        let path = format!("{}/{application}-{}/status", pods("default"), event % PODS);
        let status = json!({"status": {"phase": "Running", "message": format!("change {event}")}});
        cluster.api.patch(&path, &status).unwrap();
    });
    catch_up(cluster, &format!("{application}-changed"));
    let spent = webhook.process.cpu_time().saturating_sub(before);
    (size(&stored[0]) as f64 / 1000.0, spent.as_secs_f64() * 1e6 / events as f64)
}

/// A watch is in order, so once it has shown a new job it has shown all that came before.
fn catch_up(cluster: &Cluster, job: &str) {
    // It gets its labels afterwards, or its review would tell of the job first.
    let unlabelled = json!({"metadata": {"name": job, "labels": null}});
    cluster.create("default", &merged(healthy_executor(), &unlabelled)).unwrap();
    let labels =
        json!({"spark-role": "executor", "spark-app-selector": job, "spark-app-name": job});
    let path = format!("{}/{job}", pods("default"));
    cluster.api.patch(&path, &json!({"metadata": {"labels": labels}})).unwrap();
    eventually("the job's record", PATIENCE, || {
        let records = cluster.api.list("/apis/sparkfit.dev/v1alpha1/sparkjobrecords");
        records.into_iter().find(|record| record.to_string().contains(job))
    });
}
