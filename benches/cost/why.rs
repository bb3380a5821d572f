//! How long `why` and `audit --since` take in a small and a large namespace, on a real API server.

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::release::CONFIGURATIONS;
use crate::harness::{Cluster, Release, records, submission};
use crate::support::objects::merged;
use crate::support::{Process, assert_contains, recordings, sparkfit};
use crate::{goal, in_parallel, median, memory, rounds, status};

/// Each namespace, with its records and its running applications.
const NAMESPACES: [(&str, usize, usize); 2] = [("small", 10, 2), ("large", 1000, 250)];
const PODS_EACH: usize = 20;
const TARGET_SECONDS: f64 = 3.0;

pub fn run() {
    let release = Release::install(&["--set=replicas=0"]);
    let cluster = &release.cluster;
    // No replica runs, so nothing should wait for one.
    for configuration in CONFIGURATIONS {
        cluster.api.delete(configuration).unwrap();
    }
    println!("| Command | Records | Pods | Seconds |\n|---|--:|--:|---|");
    for (namespace, jobs, applications) in NAMESPACES {
        fill(cluster, namespace, jobs, applications);
        for (command, expected) in [
            ("why job-1", "job-1 is running"),
            ("why", &*format!("{jobs} jobs")),
            ("audit --since 14d", "job-1"),
            ("audit --since 14d --output html", "job-1"),
        ] {
            let seconds = median(rounds(|| {
                let (mut sparkfit, started) = (sparkfit(), Instant::now());
                sparkfit.env("KUBECONFIG", &cluster.kubeconfig).args(command.split(' '));
                let output = Process::run(sparkfit.args(["-n", namespace]), "");
                // `audit` exits 1 for the repaired jobs, or 2 in a namespace at its cap on records.
                let is_at_cap = output.stderr.contains("is at its cap on records");
                let code = i32::from(command.starts_with("audit")) + i32::from(is_at_cap);
                assert_eq!(output.status.code(), Some(code), "{}", output.stderr);
                assert_contains(&output.stdout, expected);
                started.elapsed().as_secs_f64()
            }));
            let seconds = goal::at_most(seconds, TARGET_SECONDS);
            println!(
                "| `sparkfit {command}` | {jobs} | {} | {seconds} |",
                applications * PODS_EACH
            );
        }
    }
}

fn fill(cluster: &Cluster, namespace: &str, jobs: usize, applications: usize) {
    cluster.namespace(namespace);
    in_parallel(0..jobs, |index| {
        let metadata = json!({"namespace": null, "uid": null, "resourceVersion": null});
        let kind = json!({"apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkJobRecord", "metadata": metadata});
        cluster.api.create(&records(namespace), &merged(memory::record(index), &kind)).unwrap();
    });
    let executor = recordings::job("three-executors").review("executor-pod").unwrap()["request"]
        ["object"]["spec"]
        .take();
    in_parallel(0..applications, |index| {
        let id = format!("live-{index}");
        let [driver, settings] = submission(&id, None, "");
        let name = json!({"metadata": {"labels": {"spark-app-name": format!("job-{index}")}}});
        let driver = cluster.create(namespace, &merged(driver, &name)).unwrap().body;
        cluster.create_for(&driver, settings).unwrap();
        let path = format!("/api/v1/namespaces/{namespace}/pods/{id}/status");
        cluster.api.patch(&path, &status::running(&driver)).unwrap();
        for number in 1..PODS_EACH {
            let role = json!({"spark-role": "executor"});
            let labels: Value = merged(driver["metadata"]["labels"].clone(), &role);
            let metadata = json!({"name": format!("{id}-exec-{number}"), "labels": labels});
            let pod = json!({"kind": "Pod", "metadata": metadata, "spec": executor});
            cluster.create_for(&driver, pod).unwrap();
        }
    });
    // With a quota, every driver's settings are read too.
    cluster.quota(namespace, "team", &json!({"hard": {"requests.cpu": "100000"}}));
}
