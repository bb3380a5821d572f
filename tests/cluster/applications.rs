//! The operators' kinds, at `kubectl apply`.

use serde_json::{Value, json};

use crate::harness::Cluster;
use crate::support::assert_contains;
use crate::support::objects::{apache, application, kubeflow, merged};

/// Each kind with 4 executor cores under this limit, and the field that holds the limit.
fn each_kind(limit: &str) -> [(Value, &'static str); 3] {
    let spec = json!({"executor": {"cores": 4, "coreLimit": limit}});
    let scheduled = application(
        "sparkoperator.k8s.io/v1beta2",
        "ScheduledSparkApplication",
        &json!({"template": spec}),
    );
    let conf = json!({"spark.executor.cores": "4", "spark.kubernetes.executor.limit.cores": limit});
    [
        (kubeflow(&spec), "spec.executor.coreLimit"),
        (scheduled, "spec.template.executor.coreLimit"),
        (
            apache(&json!({"sparkConf": conf})),
            r#"spec.sparkConf["spark.kubernetes.executor.limit.cores"]"#,
        ),
    ]
}

#[test]
fn each_kind_is_refused_with_the_field_to_change() {
    let cluster = Cluster::start();
    // The CRDs may come later than the webhook.
    let _webhook = cluster.start_webhook(&[]);
    cluster.install_operator_crds();
    for ((bad, field), (fixed, _)) in each_kind("2").iter().zip(&each_kind("4")) {
        let refused = cluster.kubectl_apply(bad);
        assert!(!refused.status.success());
        assert_contains(&refused.stderr, &format!(r#"{field}: "4""#));
        cluster.kubectl_apply(fixed).success();
        assert!(!cluster.kubectl_apply(bad).status.success(), "the update causes the finding");
    }
    let starved = merged(
        kubeflow(&json!({"executor": {"memory": "4g", "memoryLimit": "2g"}})),
        &json!({"metadata": {"name": "starved"}}),
    );
    let refused = cluster.kubectl_apply(&starved);
    assert!(!refused.status.success());
    assert_contains(&refused.stderr, r#"Or: spec.executor.memoryLimit: "4505Mi""#);
}

#[test]
fn an_application_that_was_already_bad_can_get_a_new_image_and_be_suspended() {
    let cluster = Cluster::start();
    cluster.install_operator_crds();
    for (bad, _) in each_kind("2") {
        cluster.kubectl_apply(&bad).success();
    }
    let _webhook = cluster.start_webhook(&[]);
    for (bad, _) in each_kind("2") {
        let applied = cluster.kubectl_apply(&merged(
            bad,
            &json!({"spec": {"image": "spark:4.0.1", "suspend": true}}),
        ));
        assert_contains(&applied.stderr, "Warning: [cores-over-limit]");
        applied.success();
    }
}
