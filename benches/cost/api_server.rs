//! The time that a client of the API server waits, with and without us.

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::{Cluster, recorded_object};
use crate::support::objects::merged;
use crate::support::recordings;
use crate::{median, percentile};

const WARM_UP: usize = 30;
const SAMPLES: usize = 300;

pub fn run() {
    let names = ["nothing", "sparkfit"];
    let clusters = names.map(|_| Cluster::start());
    let _webhook = clusters[1].start_webhook(&[]);

    let job = recordings::job("three-executors");
    println!("| Creating | With | p50, ms | Added, ms | p99, ms |\n|---|---|--:|--:|--:|");
    for (what, steps) in [
        ("an executor", &["executor-pod"][..]),
        ("a driver and its ConfigMap", &["driver-pod", "driver-conf"]),
    ] {
        let objects: Vec<Value> =
            steps.iter().map(|step| recorded_object(&job, step).unwrap()).collect();
        // The clusters take turns, so that a slow moment of the machine falls on both.
        let sample = |index| {
            let name = json!({"metadata": {"name": format!("{}-{index}", steps[0])}});
            let objects: Vec<Value> =
                objects.iter().map(|object| merged(object.clone(), &name)).collect();
            clusters.each_ref().map(|cluster| {
                let started = Instant::now();
                let reply = cluster.submit("default", &objects).unwrap();
                assert_eq!(reply.warnings, [""; 0]);
                started.elapsed().as_secs_f64() * 1000.0
            })
        };
        let samples: Vec<_> = (0..WARM_UP + SAMPLES).map(sample).collect();
        let of = |index: usize| samples[WARM_UP..].iter().map(move |sample| sample[index]);
        for (index, name) in names.into_iter().enumerate() {
            let (p50, p99) = (median(of(index)), percentile(of(index), 99));
            println!("| {what} | {name} | {p50:.2} | {:.2} | {p99:.2} |", p50 - median(of(0)));
        }
    }
}
