//! A replica on a real cluster, where reviews also cost it look-ups, Events and records.

use serde_json::{Value, json};

use crate::harness::{Cluster, recorded_object};
use crate::inputs::{HEALTHY_JOB, THROTTLED_JOB, recorded};
use crate::load::{
    ADMITTED, APPLICATION, PODS_PER_APPLICATION, REFUSED, Target, Traffic, Until, ever_new,
};
use crate::mib;
use crate::support::objects::merged;
use crate::support::{PATIENCE, Webhook, eventually, recordings};

const EXECUTORS: usize = 32_000;
const SUBMISSIONS: usize = 1600;

pub fn run() {
    let cluster = Cluster::start();
    let (webhook, alone) = (cluster.start_webhook(&[]), Webhook::start(&[]));
    println!(
        "| Reviews | CPU time, µs | With no cluster, µs | p99, ms | Records | Events | Peak memory, MiB |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for Traffic { name, review, expected } in [Traffic::admitted(), Traffic::repaired()] {
        cluster.namespace(name);
        let id = format!("spark-{APPLICATION}");
        let labels = json!({"spark-app-selector": id, "spark-app-name": id});
        let driver =
            json!({"apiVersion": "v1", "kind": "Pod", "name": id, "uid": id, "controller": true});
        let metadata = json!({"labels": labels, "ownerReferences": [driver]});
        let request = json!({"namespace": name, "object": {"metadata": metadata}});
        let reviews = [merged(review, &json!({"request": request}))];
        let send = |to| Target::of(to).measure(&reviews, expected, Until::Sent(EXECUTORS));
        let without = send(&alone).cpu_micros();

        let before = webhook.process.cpu_time();
        let p99 = send(&webhook).p99_ms;
        let applications = EXECUTORS / usize::try_from(PODS_PER_APPLICATION).unwrap();
        let events = if expected == ADMITTED { 0 } else { applications };
        let (records, events) = eventually("the records and Events", PATIENCE, || {
            let stored = (count(&cluster, RECORDS, name), count(&cluster, EVENTS, name));
            (stored.0 >= applications && stored.1 >= events).then_some(stored)
        });
        let spent = webhook.process.cpu_time().saturating_sub(before);
        println!(
            "| {EXECUTORS} executors, {name} | {:.0} | {without:.0} | {p99:.2} | {records} | {events} | {:.1} |",
            spent.as_secs_f64() * 1e6 / EXECUTORS as f64,
            mib(webhook.process.peak_rss()),
        );
    }

    println!("\n| The gate, with its look-up | CPU time, µs | p99, ms |\n|---|--:|--:|");
    for (name, job, expected) in
        [("admitted", HEALTHY_JOB, ADMITTED), ("refused", THROTTLED_JOB, REFUSED)]
    {
        let reviews = [gate_with_stored_driver(&cluster, job)];
        let measured = Target::of(&webhook).measure(&reviews, expected, Until::Sent(SUBMISSIONS));
        println!("| {name} | {:.0} | {:.2} |", measured.cpu_micros(), measured.p99_ms);
    }
}

const RECORDS: (&str, &str) = ("apis/sparkfit.dev/v1alpha1", "sparkjobrecords");
const EVENTS: (&str, &str) = ("api/v1", "events");

fn count(cluster: &Cluster, (api, resource): (&str, &str), namespace: &str) -> usize {
    cluster.api.list(&format!("/{api}/namespaces/{namespace}/{resource}")).len()
}

fn gate_with_stored_driver(cluster: &Cluster, job: &str) -> Value {
    let driver = recorded_object(&recordings::job(job), "driver-pod").unwrap();
    let driver = cluster.create("default", &driver).unwrap().body;
    let mut review = ever_new(recorded(job, "driver-conf"));
    let request = &mut review["request"];
    request["namespace"] = "default".into();
    request["object"]["metadata"]["ownerReferences"][0]["uid"] = driver["metadata"]["uid"].clone();
    review
}
