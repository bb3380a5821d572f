//! The operators' SparkApplications.

use serde_json::{Value, json};

use super::{said, summary};
use crate::support::objects::{apache, application, kubeflow, merged, policy, update};
use crate::support::{Webhook, assert_contains};

fn throttled() -> Value {
    kubeflow(
        &json!({"image": "spark:3.5.1", "executor": {"cores": 4, "coreRequest": "1", "coreLimit": "2"}}),
    )
}

#[test]
fn kubeflows_fields_become_settings_and_beat_spark_conf() {
    let webhook = Webhook::start(&[]);
    let limit = "spark.kubernetes.executor.limit.cores";
    let template = json!({"spec": {"containers": [{"name": "spark-kubernetes-executor", "resources": {"limits": {"cpu": 1}}}]}});
    let heap_var = json!([{"name": "SPARK_EXECUTOR_MEMORY", "value": "8g"}]);
    for (spec, expected) in [
        (json!({}), "admitted"),
        (
            json!({"executor": {"cores": 2, "coreLimit": "2"}, "sparkConf": {limit: "1"}}),
            "warned ignored-setting",
        ),
        (
            json!({"executor": {"cores": 2}, "sparkConf": {limit: "1"}}),
            "refused cores-over-limit request-over-limit",
        ),
        (
            json!({"executor": {"cores": 2, "coreRequest": "1", "template": template}}),
            "refused cores-over-limit",
        ),
        (json!({"executor": {"memory": "4g", "memoryLimit": "2g"}}), "refused heap-over-limit"),
        (json!({"executor": {"memory": "512m", "memoryLimit": "1024m"}}), "admitted"),
        (json!({"driver": {"memory": "4g", "memoryLimit": "3Gi"}}), "refused heap-over-limit"),
        (json!({"executor": {"env": heap_var}}), "refused heap-over-limit"),
        (json!({"executor": {"memory": "4Gi"}, "sparkVersion": "3.5.1"}), "warned invalid-value"),
        (json!({"executor": {"cores": "four", "coreLimit": "1"}}), "warned unreadable-value"),
        (json!({"executor": [], "sparkConf": 3, "unknown": true}), "warned unreadable-value"),
    ] {
        assert_eq!(webhook.verdict(&kubeflow(&spec)), expected, "{spec}");
    }
}

#[test]
fn each_kinds_fix_is_one_of_its_own_fields() {
    let webhook = Webhook::start(&[]);
    let scheduled = application(
        "sparkoperator.k8s.io/v1beta2",
        "ScheduledSparkApplication",
        &json!({"template": throttled()["spec"]}),
    );
    let conf = json!({"spark.executor.cores": "4", "spark.kubernetes.executor.limit.cores": "2"});
    for (object, fix) in [
        (throttled(), "Fix: spec.executor.cores: 2\nOr: spec.executor.coreLimit: \"4\""),
        (scheduled, r#"spec.template.executor.coreLimit: "4""#),
        (
            apache(&json!({"sparkConf": conf})),
            r#"spec.sparkConf["spark.kubernetes.executor.limit.cores"]: "4""#,
        ),
    ] {
        assert_contains(&said(&webhook.create(&object)), fix);
    }
}

#[test]
fn an_update_is_refused_only_for_what_it_causes_or_worsens() {
    let webhook = Webhook::start(&[]);
    let change = |spec: Value, subresource| {
        let new = merged(throttled(), &json!({"spec": spec}));
        summary(&webhook.review("/mutate", &update(&throttled(), &new, subresource)))
    };
    assert_eq!(change(json!({}), ""), "admitted");
    assert_eq!(
        change(json!({"image": "spark:4.0.0", "suspend": true}), ""),
        "warned cores-over-limit"
    );
    assert_eq!(change(json!({"executor": {"cores": 3}}), ""), "warned cores-over-limit");
    assert_eq!(change(json!({"executor": {"cores": 5}}), ""), "refused cores-over-limit");
    assert_eq!(change(json!({"executor": {"cores": 5}}), "status"), "admitted");
}

#[test]
fn an_application_is_never_patched_and_a_newer_version_is_passed_over() {
    let webhook = Webhook::with_policies(&[policy("patch", &json!({"action": "patch"}))], &[]);
    assert_eq!(webhook.verdict(&throttled()), "warned cores-over-limit");
    assert_eq!(
        webhook.verdict(&merged(throttled(), &json!({"apiVersion": "sparkoperator.k8s.io/v2"}))),
        "admitted"
    );
}

#[test]
fn with_the_version_in_doubt_only_what_is_wrong_on_every_version_is_refused() {
    let webhook = Webhook::start(&[]);
    let on = |version: Option<&str>, memory| {
        webhook.verdict(&apache(&json!({"runtimeVersions": {"sparkVersion": version}, "sparkConf": {"spark.executor.memory": memory}})))
    };
    assert_eq!(on(Some("3.5.1"), "4Gi"), "warned invalid-value");
    assert_eq!(on(Some("4.3.0"), "4Gi"), "admitted");
    assert_eq!(on(None, "4Gi"), "admitted");
    assert_eq!(on(None, "1.5g"), "refused invalid-value");
}
