//! How long two replicas take to let a notebook's held executors go, on a real API server.

use std::time::Instant;

use serde_json::json;

use crate::harness::{Release, Replica, pods};
use crate::inputs::executor;
use crate::percentile;
use crate::support::net::metric_sum;
use crate::support::objects::{merged, policy};
use crate::support::{PATIENCE, eventually};

const POLICIES: &str = "/apis/sparkfit.dev/v1alpha1/sparkresourcepolicies";
const CAP: usize = 5;

pub fn run() {
    let release = Release::install(&["--set=holdExecutors=true"]);
    let _replicas: [Replica; 2] = release.start();
    release.wait_until_called();
    let (cluster, api) = (&release.cluster, &release.cluster.api);
    let lifted = || {
        let labels = [("resource", "pods"), ("verb", "PATCH"), ("code", "200"), ("dry_run", "")];
        metric_sum(&api.metrics(), "apiserver_request_total", &labels)
    };

    println!(
        "| Held | Creating one, p99, ms | One place is filled, s | All are let go, s |\n|--:|--:|--:|--:|"
    );
    for held in [20, 1000] {
        let (job, cap) =
            (format!("notebook-{held}"), json!({"application": {"maxExecutors": CAP}}));
        api.create(POLICIES, &policy("cap", &cap)).unwrap();
        let status = || api.get(&format!("{POLICIES}/cap")).unwrap().body.get("status").cloned();
        eventually("the policy to apply", PATIENCE, status);
        let creations = (1..=CAP + held).map(|number| {
            let labels = json!({"metadata": {"labels": {"spark-exec-id": number.to_string()}}});
            let (pod, started) = (merged(executor(&job, number), &labels), Instant::now());
            let stored = cluster.create("default", &pod).unwrap().body;
            assert_eq!(stored["spec"]["schedulingGates"].is_array(), number > CAP);
            started.elapsed().as_secs_f64() * 1000.0
        });
        let creation = percentile(creations, 99);

        let time_to_lift = |count: usize, deleted: &str| {
            let (wanted, started) = (lifted() + count as f64, Instant::now());
            api.delete(deleted).unwrap();
            eventually("gates to be lifted", PATIENCE, || (lifted() >= wanted).then_some(()));
            started.elapsed().as_secs_f64()
        };
        let one = time_to_lift(1, &format!("{}/{job}-1", pods("default")));
        let all = time_to_lift(held - 1, &format!("{POLICIES}/cap"));
        println!("| {held} | {creation:.0} | {one:.1} | {all:.1} |");
    }
}
