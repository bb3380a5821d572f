//! The same executors, on a real API server without sparkfit and with it.

pub mod mutator;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Cluster, pods, submission};
use crate::support::objects::{executor, healthy_executor, limit, merged};
use crate::support::{PATIENCE, eventually};

const GENERATED_CASES: u64 = 120;
const EXECUTORS: usize = 3;

#[derive(Debug, Default)]
struct Case {
    executor: Value,
    /// A LimitRange's one item.
    range: Option<Value>,
    /// A quota's hard limits.
    quota: Option<Value>,
    mutator: Option<&'static str>,
}

#[test]
fn an_executor_that_kubernetes_would_store_is_stored() {
    let cluster = Cluster::start();
    let _mutator = mutator::start(&cluster);
    let cases: Vec<Case> = known_cases().chain((0..GENERATED_CASES).map(generated)).collect();
    for (index, case) in cases.iter().enumerate() {
        case.prepare(&cluster, &format!("alone-{index}"));
        case.prepare(&cluster, &format!("judged-{index}"));
    }
    let [before, after] = mutator::ORDERS.map(|order| {
        let quota = Some(json!({"limits.cpu": "100"}));
        Case { quota, mutator: Some(order), ..Case::default() }.prepare(&cluster, order);
        let unlimited = with_resources(healthy_executor(), &json!({"limits": {"cpu": null}}));
        eventually("the other webhook to be called", PATIENCE, || {
            cluster.api.dry_run(&pods(order), &unlimited).ok()
        });
        order
    });
    let alone: Vec<_> = cases
        .iter()
        .enumerate()
        .map(|(index, case)| case.create(&cluster, &format!("alone-{index}")))
        .collect();

    let _webhook = cluster.start_webhook(&[]);
    let (mut stored, mut repaired) = (0, 0);
    for (index, (case, alone)) in cases.iter().zip(alone).enumerate() {
        let judged = case.create(&cluster, &format!("judged-{index}"));
        for (alone, judged) in alone.iter().zip(&judged).filter(|(alone, _)| alone.is_ok()) {
            let pod = judged.as_ref().unwrap_or_else(|refusal| panic!("{refusal}\n{case:?}"));
            stored += 1;
            repaired += u32::from(
                limit(pod, "cpu") != limit(alone.as_ref().unwrap(), "cpu")
                    || limit(pod, "memory") != limit(alone.as_ref().unwrap(), "memory"),
            );
        }
    }
    assert!(stored > 150 && repaired > 20, "{stored} were stored, and {repaired} of them repaired");

    // A plain submit has no CPU limit until the other webhook gives it one.
    for namespace in [before, after] {
        cluster.submit(namespace, &submission("job", None, "")).unwrap();
    }
}

/// Stackable Connect's defaults under a quota and under a LimitRange, and Kubeflow's `memoryLimit`.
fn known_cases() -> impl Iterator<Item = Case> {
    let full = || executor("1", "1g", "1", "1Gi");
    let from_kubeflow = mutator::ORDERS.map(|order| Case {
        executor: with_memory_limit(executor("1", "4g", "1", "4Gi"), "4400Mi"),
        mutator: Some(order),
        ..Case::default()
    });
    let from_stackable = [
        Case { executor: full(), quota: Some(json!({"limits.memory": "3Gi"})), ..Case::default() },
        Case {
            executor: full(),
            range: Some(json!({"type": "Container", "max": {"memory": "1Gi"}})),
            ..Case::default()
        },
    ];
    from_stackable.into_iter().chain(from_kubeflow)
}

/// Its values are valid, and its heap is within its limit.
fn generated(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| {
        Some(choices[rng.usize(..choices.len())]).filter(|it| !it.is_empty())
    };
    let cores = pick(&["1", "2", "4"]).unwrap();
    let memory = pick(&["1024Mi", "1050Mi", "1100Mi", "1408Mi"]).unwrap();
    let cpu = json!({"requests": {"cpu": pick(&["500m", "1", cores])}, "limits": {"cpu": pick(&["", "", "1", "1500m", "4"])}});
    let mut executor = with_resources(executor(cores, "1g", "1", memory), &cpu);

    let range = pick(&["", "Container", "Pod"]).map(|kind| {
        let mut item = json!({"type": kind, "max": {"cpu": pick(&["", "2", "4"]), "memory": pick(&["", "1100Mi", "2Gi"])}});
        item["maxLimitRequestRatio"] = json!({"cpu": pick(&["", "", "2", "4"])});
        merged(json!({}), &item)
    });
    let quota = pick(&["", "requests", "limits", "limits"]).map(|side| {
        let hard = json!({format!("{side}.cpu"): pick(&["", "3", "6", "200"]), format!("{side}.memory"): pick(&["", "3Gi", "3300Mi"]), "pods": "50"});
        merged(json!({}), &hard)
    });
    let mutator = pick(&["", mutator::ORDERS[0], mutator::ORDERS[1]]);
    if let Some(limit) = pick(&["", "", "1100Mi", "1500Mi"]).filter(|_| mutator.is_some()) {
        executor = with_memory_limit(executor, limit);
    }
    Case { executor, range, quota, mutator }
}

fn with_resources(mut pod: Value, change: &Value) -> Value {
    json_patch::merge(&mut pod["spec"]["containers"][0]["resources"], change);
    pod
}

fn with_memory_limit(pod: Value, limit: &str) -> Value {
    let labels = json!({"sparkoperator.k8s.io/launched-by-spark-operator": "true"});
    merged(
        pod,
        &json!({"metadata": {"labels": labels, "annotations": {mutator::MEMORY_LIMIT: limit}}}),
    )
}

impl Case {
    fn prepare(&self, cluster: &Cluster, namespace: &str) {
        cluster.namespace(namespace);
        let label = json!({"metadata": {"labels": {mutator::LABEL: self.mutator}}});
        cluster.api.patch(&format!("/api/v1/namespaces/{namespace}"), &label).unwrap();
        if let Some(item) = &self.range {
            let range = json!({"kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": [item]}});
            cluster.create(namespace, &range).unwrap();
        }
        if let Some(hard) = &self.quota {
            cluster.quota(namespace, "quota", &json!({"hard": hard}));
        }
    }

    /// Each executor as it was stored, or why it was not.
    fn create(&self, cluster: &Cluster, namespace: &str) -> Vec<Result<Value, String>> {
        let create = |index| {
            let pod = merged(
                self.executor.clone(),
                &json!({"metadata": {"name": format!("executor-{index}")}}),
            );
            cluster
                .create(namespace, &pod)
                .map(|reply| reply.body)
                .map_err(|refusal| refusal.message)
        };
        (0..EXECUTORS).map(create).collect()
    }
}
