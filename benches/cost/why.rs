//! How long `sparkfit why` takes in a large namespace, on a real API server.

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::release::CONFIGURATIONS;
use crate::harness::{Release, records, submission};
use crate::support::objects::merged;
use crate::support::{Process, assert_contains, recordings, sparkfit};
use crate::{goal, in_parallel, median, memory, rounds, status};

const NAMESPACE: &str = "default";
const RECORDS: usize = 1000;
const APPLICATIONS: usize = 250;
const PODS_EACH: usize = 20;
const TARGET_SECONDS: f64 = 3.0;

pub fn run() {
    let release = Release::install(&["--set=replicas=0"]);
    let cluster = &release.cluster;
    // No replica runs, so nothing should wait for one.
    for configuration in CONFIGURATIONS {
        cluster.api.delete(configuration).unwrap();
    }
    in_parallel(0..RECORDS, |index| {
        let metadata = json!({"namespace": null, "uid": null, "resourceVersion": null});
        let kind = json!({"apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkJobRecord", "metadata": metadata});
        cluster.api.create(&records(NAMESPACE), &merged(memory::record(index), &kind)).unwrap();
    });
    let executor = recordings::job("three-executors").review("executor-pod").unwrap()["request"]
        ["object"]["spec"]
        .take();
    in_parallel(0..APPLICATIONS, |index| {
        let id = format!("live-{index}");
        let [driver, settings] = submission(&id, None, "");
        let name = json!({"metadata": {"labels": {"spark-app-name": format!("job-{index}")}}});
        let driver = cluster.create(NAMESPACE, &merged(driver, &name)).unwrap().body;
        cluster.create_for(&driver, settings).unwrap();
        let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/{id}/status");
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
    cluster.quota(NAMESPACE, "team", &json!({"hard": {"requests.cpu": "100000"}}));

    println!("{RECORDS} records of 20 runs, and {} pods.\n", APPLICATIONS * PODS_EACH);
    println!("| Command | Seconds |\n|---|---|");
    for (args, expected) in [(&["why", "job-7"][..], "job-7 is running"), (&["why"], "1000 jobs")] {
        let seconds = median(rounds(|| {
            let started = Instant::now();
            let output =
                Process::run(sparkfit().env("KUBECONFIG", &cluster.kubeconfig).args(args), "");
            assert_contains(&output.success(), expected);
            started.elapsed().as_secs_f64()
        }));
        println!("| `sparkfit {}` | {} |", args.join(" "), goal::at_most(seconds, TARGET_SECONDS));
    }
}
