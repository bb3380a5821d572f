//! `SparkConnect`, vendors' forks of Kubeflow's operator, and Stackable's.

use serde_json::{Value, json};

use crate::check::Checked;
use crate::support::assert_contains;
use crate::support::objects::{application, merged};

fn stackable(spec: &Value) -> Value {
    application("spark.stackable.tech/v1alpha1", "SparkApplication", spec)
}

fn executors(resources: &Value) -> Value {
    json!({"executor": {"config": {"resources": resources}}})
}

#[test]
fn a_connect_server_runs_in_its_template_which_nothing_resizes() {
    let limits = json!({"resources": {"limits": {"memory": "4Gi"}}});
    let template = json!({"spec": {"containers": [limits]}});
    for (spec, expected) in [
        (json!({"server": {"memory": "8g"}}), "fine"),
        (json!({"server": {"memory": "8g", "template": template}}), "refused heap-over-limit"),
        (json!({"server": {"memory": "2g", "template": template}}), "fine"),
        (
            json!({"executor": {"memory": "8g", "template": template}}),
            "refused heap-over-template-limit",
        ),
        (json!({"executor": {"coreLimit": "1"}}), "warned ignored-setting"),
    ] {
        let connect = application("sparkoperator.k8s.io/v1alpha1", "SparkConnect", &spec);
        assert_eq!(Checked::object(&connect).summary(), expected, "{spec}");
    }
}

#[test]
fn a_vendors_own_fields_and_types_are_not_guessed_at() {
    for (spec, expected) in [
        (json!({"executor": {"memory": "256m"}}), "refused heap-too-small"),
        (json!({"executor": {"coreLimit": 1}}), "fine"),
        (json!({"executor": {"memoryRequest": "1g"}}), "warned unreadable-value"),
    ] {
        let forked = application("sparkoperator.hpe.com/v1beta2", "SparkApplication", &spec);
        assert_eq!(Checked::object(&forked).summary(), expected, "{spec}");
    }
}

#[test]
fn stackable_takes_the_overhead_off_the_limit_and_adds_back_the_minimum() {
    let large = executors(&json!({"memory": {"limit": "7Gi"}}));
    for (spec, heap, limit) in [
        (json!({}), 640, 1024),
        (merged(large.clone(), &json!({"mainClass": "Job"})), 6516, 6900),
        (merged(large.clone(), &json!({"mainApplicationFile": "job.py"})), 5120, 5504),
        (merged(large, &json!({"sparkConf": {"spark.executor.memory": "2g"}})), 2048, 2432),
    ] {
        let checked = Checked::object(&stackable(&spec));
        let sizes = ["heapBytes", "memoryLimitBytes"].map(|field| checked.mib("executor", field));
        assert_eq!(sizes, [heap, limit], "{spec}");
    }
}

#[test]
fn stackables_limits_are_judged_and_what_is_not_modelled_is_named() {
    let sidecar = json!({"spec": {"containers": [{"name": "a", "resources": {"limits": {"memory": "64Mi"}}}]}});
    for (spec, expected) in [
        (json!({}), "fine"),
        (executors(&json!({"cpu": {"max": 4}})), "fine"),
        (executors(&json!({"cpu": {"max": "1500m"}})), "warned cores-over-fractional-limit"),
        (executors(&json!({"cpu": {"min": "2"}})), "refused request-over-limit"),
        (executors(&json!({"limits": {"cpu": "2"}})), "warned ignored-setting"),
        (json!({"sparkConf": {"spark.executor.cores": "4"}}), "refused cores-over-limit"),
        (
            merged(
                executors(&json!({"cpu": {"max": "4"}})),
                &json!({"sparkConf": {"spark.executor.cores": "3"}}),
            ),
            "fine",
        ),
        (json!({"executor": {"podOverrides": sidecar}}), "fine"),
        (
            json!({"driver": {"envOverrides": {"_JAVA_OPTIONS": "-Xmx8g"}}}),
            "warned unreadable-value",
        ),
    ] {
        assert_eq!(Checked::object(&stackable(&spec)).summary(), expected, "{spec}");
    }
    let tiny = Checked::object(&stackable(&executors(&json!({"memory": {"limit": "512Mi"}}))));
    assert_eq!(tiny.summary(), "refused heap-too-small");
    assert_contains(&tiny.said(), r#"spec.sparkConf["spark.executor.memory"]: "512m""#);

    let merging =
        json!({"metadata": {"annotations": {"spark-application.template.merge": "true"}}});
    let templated = merged(stackable(&executors(&json!({"cpu": {"min": "2"}}))), &merging);
    assert_eq!(Checked::object(&templated).summary(), "warned unreadable-value");
}
