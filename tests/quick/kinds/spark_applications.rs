//! What Kubeflow's and Apache's operators make of a SparkApplication.

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::check::Checked;
use crate::support::objects::{apache, kubeflow, merged};
use crate::support::{assert_contains, repo_path};

const INVALID: &str = "refused invalid-value";
const IGNORED: &str = "warned ignored-setting";

#[track_caller]
fn assert_all(application: fn(&Value) -> Value, cases: &[(Value, &str)]) {
    for (spec, expected) in cases {
        assert_eq!(Checked::object(&application(spec)).summary(), *expected, "{spec}");
    }
}

#[test]
fn a_size_that_only_some_sparks_read_is_a_warning() {
    let doubted = "warned invalid-value";
    assert_all(
        kubeflow,
        &[
            (json!({"sparkVersion": "3.5.5", "executor": {"memory": "4Gi"}}), doubted),
            (json!({"sparkVersion": "4.3.0", "executor": {"memory": "4Gi"}}), doubted),
            (json!({"sparkVersion": "4.3.0", "driver": {"memoryOverhead": "1Gi"}}), doubted),
            (json!({"sparkVersion": "3.5.5", "executor": {"memoryOverhead": "1Gi"}}), doubted),
            (json!({"sparkVersion": "4.3.0", "executor": {"memoryOverhead": "1Gi"}}), "fine"),
            // No JVM reads it.
            (json!({"sparkVersion": "4.3.0", "driver": {"memory": "2Gi"}}), INVALID),
        ],
    );
    let on_3_5 = |key: &str| json!({"runtimeVersions": {"sparkVersion": "3.5.7"}, "sparkConf": {key: "1Gi"}});
    assert_all(
        apache,
        &[
            (on_3_5("spark.driver.memoryOverhead"), "fine"),
            (on_3_5("spark.executor.memoryOverhead"), doubted),
        ],
    );
}

#[test]
fn the_operators_own_spark_builds_the_driver() {
    let factors = json!({"spark.driver.memoryOverheadFactor": "0.5"});
    let stale = json!({"sparkVersion": "3.1.1", "sparkConf": factors, "driver": {"memory": "4g"}});
    let checked = Checked::object(&kubeflow(&stale));
    assert_eq!(
        (checked.summary(), checked.mib("driver", "memoryLimitBytes")),
        ("fine".into(), 6144)
    );
}

#[test]
fn kubeflows_defaults_beat_variables_and_its_defaults_file_may_supply_the_rest() {
    let heap = json!([{"name": "SPARK_EXECUTOR_MEMORY", "value": "4g"}]);
    let checked = Checked::object(&kubeflow(&json!({"driver": {"env": heap}})));
    assert_eq!(checked.mib("executor", "heapBytes"), 1024);
    let off_heap = json!({"sparkConf": {"spark.memory.offHeap.enabled": "true"}});
    assert_all(kubeflow, &[(off_heap, "warned invalid-value")]);
}

#[test]
fn a_file_is_refused_where_the_schema_would_refuse_it() {
    let dynamic = json!({"enabled": true, "maxExecutors": 4});
    let mut said = Vec::new();
    for spec in [
        json!({"driver": {"cores": 0.25}}),
        json!({"driver": {"cores": "2"}}),
        json!({"executor": {"coreLimit": 1}}),
        json!({"executor": {"instances": 0}, "dynamicAllocation": dynamic}),
        json!({"dynamicAllocation": {"enabled": "true", "maxExecutors": 4}}),
        json!({"sparkConf": {"spark.executor.instances": 2}}),
        json!({"sparkConf": ["spark.executor.cores=2"]}),
    ] {
        let checked = Checked::object(&kubeflow(&spec));
        assert_eq!(checked.summary(), INVALID, "{spec}");

        // A stored object has passed its cluster's schema, whatever that is.
        let stored = Checked::object(&merged(kubeflow(&spec), &json!({"metadata": {"uid": "1"}})));
        assert!(!stored.summary().contains("refused"), "{spec}");
        said.push(format!("# {spec}\n{}\n# Once stored\n{}\n", checked.said(), stored.said()));
    }
    expect_file![repo_path("tests/fixtures/messages/schemas.txt")].assert_eq(&said.join("\n"));
}

#[test]
fn a_value_that_a_template_fills_in_is_unknown_whatever_its_type() {
    let unread = "warned unreadable-value";
    assert_all(
        kubeflow,
        &[
            (json!({"executor": {"cores": "{{ cores }}", "coreLimit": "1"}}), unread),
            (json!({"executor": {"memoryLimit": "${LIMIT}", "memory": "8g"}}), unread),
            (json!({"executor": "${EXECUTOR}"}), unread),
            (json!({"dynamicAllocation": {"enabled": "${ON}"}}), unread),
        ],
    );
}

#[test]
fn what_the_operator_drops_or_overwrites_is_reported() {
    let conf = |key: &str, value: &str| json!({key: value});
    let dynamic = conf("spark.dynamicAllocation.enabled", "true");
    assert_all(
        kubeflow,
        &[
            (json!({"executor": {"resources": {"limits": {"cpu": "1"}}}}), IGNORED),
            (json!({"executor": {"memoryOverheadFactor": "0.2"}}), IGNORED),
            (json!({"driver": {"instances": 1}}), IGNORED),
            (json!({"sparkConfig": {}}), IGNORED),
            (json!({"dynamicAllocation": {"enabled": true, "maxExecutor": 4}}), IGNORED),
            (json!({"dynamicAllocation": {"maxExecutors": 4}, "sparkConf": dynamic}), IGNORED),
            (json!({"dynamicAllocation": {"enabled": false, "maxExecutors": 4}}), "fine"),
            (
                json!({"executor": {"ports": [], "gpu": {}, "volumeMounts": []}, "sparkConfigMap": "a"}),
                "fine",
            ),
            (
                json!({"executor": {"memory": "2g"}, "sparkConf": conf("spark.executor.memory", "4g")}),
                IGNORED,
            ),
            (
                json!({"executor": {"memory": "2g"}, "sparkConf": conf("spark.executor.memory", "2048m")}),
                "fine",
            ),
            (
                json!({"memoryOverheadFactor": "0.2", "sparkConf": conf("spark.kubernetes.memoryOverheadFactor", "0.3")}),
                IGNORED,
            ),
        ],
    );
    let misspelt = Checked::object(&kubeflow(&json!({"driver": {"coresRequest": "500m"}})));
    assert_contains(&misspelt.said(), r#"spec.driver.coreRequest: "500m""#);
}
