//! LimitRanges and quotas, which the API server itself enforces after us.

use serde_json::{Value, json};

use crate::harness::{Cluster, submission};
use crate::support::objects::{executor, healthy_executor, limit, merged, throttled_executor};
use crate::support::{assert_contains, check_ids};

fn limit_range(cluster: &Cluster, namespace: &str, item: &Value) {
    cluster.namespace(namespace);
    cluster.create(namespace, &json!({"kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": [item]}})).unwrap();
}

fn quota(cluster: &Cluster, namespace: &str, spec: &Value) {
    cluster.namespace(namespace);
    cluster.quota(namespace, "quota", spec);
}

#[test]
fn a_throttled_executor_is_still_created_where_its_repair_would_be_refused() {
    let cluster = Cluster::start();
    limit_range(
        &cluster,
        "max",
        &json!({"type": "Container", "max": {"cpu": "2", "memory": "4Gi"}}),
    );
    limit_range(&cluster, "pod-max", &json!({"type": "Pod", "max": {"cpu": "2"}}));
    limit_range(
        &cluster,
        "ratio",
        &json!({"type": "Container", "maxLimitRequestRatio": {"cpu": "4"}}),
    );
    limit_range(&cluster, "roomy", &json!({"type": "Container", "max": {"cpu": "3"}}));
    quota(&cluster, "quota", &json!({"hard": {"limits.cpu": "2"}}));
    quota(&cluster, "large-quota", &json!({"hard": {"limits.cpu": "100"}}));
    quota(&cluster, "scoped", &json!({"hard": {"limits.cpu": "2"}, "scopes": ["Terminating"]}));
    let _webhook = cluster.start_webhook(&[]);

    for (namespace, expected) in [
        ("max", "2"),
        ("pod-max", "2"),
        ("ratio", "2"),
        ("quota", "2"),
        ("roomy", "3"),
        ("scoped", "3"),
    ] {
        let created = cluster.create(namespace, &throttled_executor()).unwrap();
        assert_eq!(limit(&created.body, "cpu"), expected, "{namespace}");
        assert_eq!(check_ids(&created.warnings.concat()), ["cores-over-limit"], "{namespace}");
    }
    let mut unlimited = merged(healthy_executor(), &json!({"metadata": {"name": "unlimited"}}));
    unlimited["spec"]["containers"][0]["resources"]["limits"].take();
    assert_eq!(limit(&cluster.create("large-quota", &unlimited).unwrap().body, "cpu"), "2");
    let doomed = cluster.create("max", &executor("1", "4g", "1", "2Gi")).unwrap_err();
    assert_contains(&doomed.message, "[heap-over-limit]");
}

#[test]
fn the_gate_refuses_only_what_the_namespace_would() {
    let cluster = Cluster::start();
    limit_range(&cluster, "max", &json!({"type": "Container", "max": {"memory": "4Gi"}}));
    quota(&cluster, "quota", &json!({"hard": {"limits.cpu": "100"}}));
    quota(&cluster, "small", &json!({"hard": {"requests.memory": "2Gi"}}));
    quota(&cluster, "scoped", &json!({"hard": {"limits.cpu": "100m"}, "scopes": ["Terminating"]}));
    let _webhook = cluster.start_webhook(&[]);

    let driver_only = "spark.kubernetes.driver.master=local[1]\nspark.executor.cores=8\nspark.kubernetes.executor.limit.cores=1";
    let cases = [
        ("max", "spark.executor.memory=3712m", &[][..]),
        ("max", "spark.executor.memory=3713m", &["never-fits"]),
        ("small", "", &["never-fits"]),
        ("quota", "", &[]),
        ("quota", "spark.kubernetes.executor.limit.cores=1", &[]),
        ("quota", driver_only, &[]),
        ("scoped", "", &[]),
    ];
    for (index, (namespace, properties, expected)) in cases.into_iter().enumerate() {
        let outcome =
            cluster.submit(namespace, &submission(&format!("job-{index}"), Some("1"), properties));
        let refusal = outcome.err().map(|refusal| refusal.message).unwrap_or_default();
        assert_eq!(
            (check_ids(&refusal).as_slice(), refusal.is_empty()),
            (expected, expected.is_empty()),
            "{namespace} {properties}: {refusal}"
        );
    }
}
