//! `sparkfit audit` over 1,000 and 10,000 pods.

use serde_json::{Value, json};

use crate::command::Cost;
use crate::harness::{Cluster, recorded_object};
use crate::inputs::THROTTLED_JOB;
use crate::support::objects::merged;
use crate::support::{recordings, sparkfit};
use crate::{goal, in_parallel};

const PODS_PER_APPLICATION: u64 = 10;

pub fn run() {
    let cluster = Cluster::start();
    let job = recordings::job(THROTTLED_JOB);
    let recorded = ["driver-pod", "driver-conf", "executor-pod"]
        .map(|step| recorded_object(&job, step).unwrap());
    let [small, large] = [0..100, 100..1000].map(|added| {
        let applications = added.end;
        in_parallel(added, |index| add_application(&cluster, &recorded, index));
        let pods = applications * PODS_PER_APPLICATION;
        let summary = [
            &*format!("{pods} Spark pods in {applications} applications"),
            &*format!(": {applications} would be refused"),
        ];
        Cost::typical(|| {
            Cost::of(sparkfit().env("KUBECONFIG", &cluster.kubeconfig).arg("audit"), &summary)
        })
    });
    println!("| `audit` | 1,000 pods | 10,000 pods | Times as much |\n|---|--:|--:|--:|");
    for (what, small, large) in [
        ("CPU time, ms", small.cpu_ms, large.cpu_ms),
        ("Time with the API server's, ms", small.wall_ms, large.wall_ms),
        ("Peak memory, MiB", small.peak_mib, large.peak_mib),
    ] {
        println!("| {what} | {small:.0} | {large:.0} | {} |", goal::linear(small, large));
    }
}

/// A driver with its settings, and executors. All have findings.
fn add_application(cluster: &Cluster, [driver, settings, executor]: &[Value; 3], index: u64) {
    let id = format!("job-{index}");
    let named = |object: &Value, name: &str| {
        merged(
            object.clone(),
            &json!({"metadata": {"name": name, "labels": {"spark-app-selector": id, "spark-app-name": id}}}),
        )
    };
    let driver: Value = serde_json::from_str(
        &driver.to_string().replace(settings["metadata"]["name"].as_str().unwrap(), &id),
    )
    .unwrap();
    let executors =
        (1..PODS_PER_APPLICATION).map(|number| named(executor, &format!("{id}-{number}")));
    let objects: Vec<Value> =
        [named(&driver, &id), named(settings, &id)].into_iter().chain(executors).collect();
    cluster.submit("default", &objects).unwrap();
}
