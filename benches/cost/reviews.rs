//! Each kind of review against an admitted executor's, at its ordinary size and at ten times that.

use std::slice;
use std::time::Duration;

use serde_json::{Value, json};

use crate::inputs::{HEALTHY_JOB, THROTTLED_JOB, application, recorded, size, tenfold_review};
use crate::load::{ADMITTED, REFUSED, REPAIRED, Target, Until, ever_new};
use crate::support::Webhook;
use crate::support::objects::{apache, creation, merged, policy};
use crate::{goal, median, rounds};

/// Short, since there are many to take in turn.
const ROUND: Until = Until::Elapsed(Duration::from_millis(250));

#[derive(Clone, Copy)]
enum Verdict {
    Admitted,
    Repaired,
    Refused,
}

impl Verdict {
    /// Its name, what its answer contains, and how many admitted executors it may cost.
    fn terms(self) -> (&'static str, &'static str, f64) {
        match self {
            Self::Admitted => ("admitted", ADMITTED, 3.0),
            Self::Repaired => ("repaired", REPAIRED, 6.0),
            Self::Refused => ("refused", REFUSED, 6.0),
        }
    }
}

/// The first is the one that the others are compared with.
fn cases() -> Vec<(&'static str, Verdict, Value)> {
    use Verdict::{Admitted, Refused, Repaired};
    let unversioned = |cores| merged(application(cores), &json!({"spec": {"sparkVersion": null}}));
    vec![
        ("executor", Admitted, recorded(HEALTHY_JOB, "executor-pod")),
        ("executor", Repaired, recorded(THROTTLED_JOB, "executor-pod")),
        ("driver pod", Admitted, recorded(HEALTHY_JOB, "driver-pod")),
        ("driver pod", Refused, recorded("template-both-cores-over", "driver-pod")),
        ("gate", Admitted, recorded(HEALTHY_JOB, "driver-conf")),
        ("gate", Refused, recorded(THROTTLED_JOB, "driver-conf")),
        ("resize", Admitted, resize("16Gi")),
        ("resize", Refused, resize("256Mi")),
        ("Kubeflow's application", Admitted, creation(&application(2))),
        ("Kubeflow's application", Refused, creation(&application(4))),
        ("Kubeflow's, no version", Admitted, creation(&unversioned(2))),
        ("Kubeflow's, no version", Refused, creation(&unversioned(4))),
        ("Apache's application", Admitted, creation(&apaches(2))),
        ("Apache's application", Refused, creation(&apaches(4))),
    ]
}

pub fn run() {
    let webhook = Webhook::start(&[]);
    // With no cluster the gate looks nothing up, and would warn of that.
    let quiet = policy("quiet", &json!({"checks": {"unreadable-value": "ignore"}}));
    let gate = Webhook::with_policies(&[quiet], &[]);

    let cases = cases().into_iter().map(|(name, verdict, review)| {
        let review = ever_new(review);
        let large = tenfold_review(&review);
        (name, verdict.terms(), [review, large])
    });
    let cases: Vec<_> = cases.collect();
    let rounds = rounds(|| -> Vec<[f64; 2]> {
        let costs = cases.iter().map(|(_, (_, expected, _), sizes)| {
            let is_gate = sizes[0]["request"]["kind"]["kind"] == "ConfigMap";
            let target = Target::of(if is_gate { &gate } else { &webhook });
            sizes
                .each_ref()
                .map(|it| target.measure(slice::from_ref(it), expected, ROUND).cpu_micros())
        });
        costs.collect()
    });

    println!(
        "| Review | Verdict | kB | CPU time, µs | Times an admitted executor's | Ten times the size, µs | Times as long |\n|---|---|--:|--:|--:|--:|--:|"
    );
    for (index, (name, (verdict, _, target), [review, _])) in cases.iter().enumerate() {
        let [small, large] = [0, 1].map(|size| median(rounds.iter().map(|it| it[index][size])));
        let relative = median(rounds.iter().map(|it| it[index][0] / it[0][0]));
        println!(
            "| {name} | {verdict} | {:.1} | {small:.0} | {} | {large:.0} | {} |",
            size(review) as f64 / 1000.0,
            goal::at_most(relative, *target),
            goal::linear(small, large),
        );
    }
}

/// A healthy executor is given this memory.
fn resize(memory: &str) -> Value {
    let review = recorded(HEALTHY_JOB, "executor-pod");
    let old = review["request"]["object"].clone();
    let mut review =
        merged(review, &json!({"request": {"operation": "UPDATE", "subResource": "resize"}}));
    let request = &mut review["request"];
    request["oldObject"] = old;
    let resources = &mut request["object"]["spec"]["containers"][0]["resources"];
    resources["requests"]["memory"] = memory.into();
    resources["limits"]["memory"] = memory.into();
    review
}

/// The same job for Apache's operator, which takes its sizes as settings.
fn apaches(cores: u32) -> Value {
    let sizes = json!({
        "spark.driver.memory": "2g",
        "spark.executor.instances": "8",
        "spark.executor.cores": cores.to_string(),
        "spark.executor.memory": "8g",
        "spark.executor.memoryOverhead": "2g",
        "spark.kubernetes.executor.request.cores": "2",
        "spark.kubernetes.executor.limit.cores": "2",
    });
    apache(&json!({
        "pyFiles": "local:///opt/app/orders.py",
        "runtimeVersions": {"sparkVersion": "4.3.0"},
        "sparkConf": merged(application(cores)["spec"]["sparkConf"].take(), &sizes),
    }))
}
