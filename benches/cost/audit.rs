//! `sparkfit audit` over 1,000 and 10,000 pods.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Cluster, recorded_object};
use crate::load::ROUNDS;
use crate::support::objects::merged;
use crate::support::{PATIENCE, Process, assert_contains, recordings, sparkfit};
use crate::{median, mib};

const PODS_PER_APPLICATION: usize = 10;

pub fn run() {
    let cluster = Cluster::start();
    let mut applications = 0;
    println!("| Spark pods | Seconds | Peak memory, MiB |\n|--:|--:|--:|");
    for pods in [1000, 10_000] {
        while applications < pods / PODS_PER_APPLICATION {
            add_application(&cluster, applications);
            applications += 1;
        }
        let rounds = [(); ROUNDS].map(|()| audit(&cluster, pods));
        let peak = rounds.iter().map(|&(_, peak)| peak).max().unwrap();
        println!(
            "| {pods} | {:.2} | {:.1} |",
            median(rounds.map(|(seconds, _)| seconds)),
            mib(peak)
        );
    }
}

/// A driver with its settings, and executors. All have findings.
fn add_application(cluster: &Cluster, index: usize) {
    let job = recordings::job("cores-over-limit-spark4");
    let id = format!("job-{index}");
    let [driver, settings, executor] = ["driver-pod", "driver-conf", "executor-pod"]
        .map(|step| recorded_object(&job, step).unwrap());
    let named = |object: &Value, name: &str| {
        merged(
            object.clone(),
            &json!({"metadata": {"name": name, "labels": {"spark-app-selector": id}}}),
        )
    };
    let driver: Value = serde_json::from_str(
        &driver.to_string().replace(settings["metadata"]["name"].as_str().unwrap(), &id),
    )
    .unwrap();
    let executors =
        (1..PODS_PER_APPLICATION).map(|number| named(&executor, &format!("{id}-{number}")));
    let objects: Vec<Value> =
        [named(&driver, &id), named(&settings, &id)].into_iter().chain(executors).collect();
    cluster.submit("default", &objects).unwrap();
}

fn audit(cluster: &Cluster, pods: usize) -> (f64, u64) {
    let started = Instant::now();
    let mut process =
        Process::spawn(sparkfit().env("KUBECONFIG", &cluster.kubeconfig).arg("audit"));
    let mut peak = 0;
    while let Some(so_far) = process.memory("VmHWM").filter(|_| started.elapsed() < PATIENCE) {
        peak = so_far;
        sleep(Duration::from_millis(1));
    }
    let seconds = started.elapsed().as_secs_f64();
    let applications = pods / PODS_PER_APPLICATION;
    let summary = format!(
        "{pods} Spark pods in {applications} applications: {applications} would be refused"
    );
    assert_contains(&process.wait(PATIENCE).stdout, &summary);
    (seconds, peak)
}
