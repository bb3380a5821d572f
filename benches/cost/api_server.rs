//! The time that a client of the API server waits, with and without us.

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::{Cluster, pods, recorded_object};
use crate::support::objects::{merged, throttled_executor};
use crate::support::{PATIENCE, eventually, recordings};
use crate::{median, percentile};

const WARM_UP: usize = 30;
const SAMPLES: usize = 300;

/// The nearest that CEL comes: it cannot repair, and cannot see a submission's settings.
const RULE: &str = "object.spec.containers.all(c, !has(c.env) || !has(c.resources.limits) || !('cpu' in c.resources.limits) \
    || c.env.all(e, e.name != 'SPARK_EXECUTOR_CORES' || !quantity(e.value).isGreaterThan(quantity(c.resources.limits.cpu))))";

pub fn run() {
    let names = ["nothing", "a ValidatingAdmissionPolicy", "sparkfit"];
    let clusters = names.map(|_| Cluster::start());
    install_admission_policy(&clusters[1]);
    let _webhook = clusters[2].start_webhook(&[]);

    let job = recordings::job("three-executors");
    println!("| Creating | With | p50, ms | Added, ms | p99, ms |\n|---|---|--:|--:|--:|");
    for (what, steps) in [
        ("an executor", &["executor-pod"][..]),
        ("a driver and its ConfigMap", &["driver-pod", "driver-conf"]),
    ] {
        let objects: Vec<Value> =
            steps.iter().map(|step| recorded_object(&job, step).unwrap()).collect();
        // The clusters take turns, so that a slow moment of the machine falls on all of them.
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

fn install_admission_policy(cluster: &Cluster) {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let selector = json!({"matchExpressions": [{"key": "spark-role", "operator": "Exists"}]});
    for (collection, spec) in [
        (
            "policies",
            json!({"matchConstraints": {"resourceRules": [rule], "objectSelector": selector}, "validations": [{"expression": RULE, "message": "too many cores"}]}),
        ),
        ("policybindings", json!({"policyName": "cores", "validationActions": ["Deny"]})),
    ] {
        let path = format!("/apis/admissionregistration.k8s.io/v1/validatingadmission{collection}");
        cluster.api.create(&path, &json!({"metadata": {"name": "cores"}, "spec": spec})).unwrap();
    }
    let refusal = eventually("the policy to apply", PATIENCE, || {
        cluster.api.dry_run(&pods("default"), &throttled_executor()).err()
    });
    assert!(refusal.message.contains("too many cores"), "{refusal:?}");
}
