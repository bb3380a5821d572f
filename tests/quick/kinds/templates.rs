//! Spark in any pod template.

use serde_json::{Value, json};

use super::{container, deployment, limit_range};
use crate::check::Checked;
use crate::support::objects::{application, merged, policy, spark_pod};
use crate::support::{Webhook, assert_contains};

const OVER: &str = "refused heap-over-limit";
const UNREAD: &str = "warned unreadable-value";

fn starved() -> Value {
    container(&["spark-submit", "--driver-memory", "4g", "job.py"], &[], "1Gi")
}

fn script(text: &str, env: &[(&str, &str)]) -> Checked {
    Checked::object(&deployment(&container(&["sh", "-c", text], env, "2Gi")))
}

#[test]
fn each_kind_is_judged_without_labels_and_names_its_own_fields() {
    let pod = json!({"spec": {"containers": [{"name": "proxy"}, starved()]}});
    let (template, in_template) = (json!({"template": pod}), "spec.template.spec.containers[1]");
    let steps = json!({"templates": [{"dag": {}}, {"container": starved()}]});
    let source = json!({"command": ["bash"], "source": "spark-sql --driver-memory 4g"});
    for (api_version, kind, spec, path) in [
        ("v1", "Pod", &pod["spec"], ""),
        ("v1", "Pod", &json!({"initContainers": [starved()]}), "spec.initContainers[0]"),
        ("apps/v1", "Deployment", &template, in_template),
        ("apps/v1", "StatefulSet", &template, in_template),
        ("apps/v1", "DaemonSet", &template, in_template),
        ("v1", "ReplicationController", &template, in_template),
        ("batch/v1", "Job", &template, in_template),
        (
            "batch/v1beta1",
            "CronJob",
            &json!({"jobTemplate": {"spec": template}}),
            "jobTemplate.spec.template.spec.containers[1]",
        ),
        ("argoproj.io/v1alpha1", "Workflow", &steps, "spec.templates[1].container"),
        (
            "argoproj.io/v1alpha1",
            "WorkflowTemplate",
            &json!({"templates": [{"script": merged(starved(), &source)}]}),
            "spec.templates[0].script",
        ),
    ] {
        let checked = Checked::object(&application(api_version, kind, spec));
        assert_eq!(checked.summary(), OVER, "{kind}");
        assert_contains(
            &checked.said(),
            format!("{path}.resources.limits.memory").trim_start_matches('.'),
        );
    }
}

#[test]
fn a_cluster_mode_command_is_judged_as_its_submission_and_not_by_its_container() {
    let submit = "spark-submit --master k8s://$API --deploy-mode cluster";
    let large = script(&format!("{submit} --driver-memory 8g job.py"), &[]);
    assert_eq!((large.summary(), large.mib("driver", "memoryLimitBytes")), ("fine".into(), 11468));
    let by_variable = script(&format!("{submit} job.jar"), &[("SPARK_EXECUTOR_MEMORY", "256m")]);
    assert_eq!(by_variable.summary(), "refused heap-too-small");
}

#[test]
fn every_start_is_judged_with_the_variables_that_it_sees() {
    for (text, env, expected) in [
        ("spark-submit a.py && spark-submit --driver-memory 4g b.py", &[][..], OVER),
        ("spark-submit --driver-memory $HEAP a.py", &[("HEAP", "4g")], OVER),
        ("spark-submit --driver-memory $(HEAP) a.py", &[("HEAP", "4g")], OVER),
        ("spark-submit --driver-memory $HEAP a.py", &[], UNREAD),
        ("SPARK_DRIVER_MEMORY=4g spark-submit a.py", &[("SPARK_DRIVER_MEMORY", "1g")], OVER),
        ("spark-submit --properties-file a.conf a.py", &[("SPARK_DRIVER_MEMORY", "4g")], UNREAD),
        ("kubectl exec other -- spark-submit --driver-memory 4g a.py", &[], "fine"),
        ("jupyter lab", &[("PYSPARK_SUBMIT_ARGS", "--driver-memory 4g pyspark-shell")], OVER),
        (
            "spark-submit --master k8s://a --executor-memory 256m a.py",
            &[],
            "refused heap-too-small",
        ),
        ("spark-submit 'a.py", &[], UNREAD),
    ] {
        assert_eq!(script(text, env).summary(), expected, "{text}");
    }
}

#[test]
fn a_value_that_came_from_a_variable_is_not_repeated() {
    let checked = script("spark-submit --executor-cores $PIN a.py", &[("PIN", "-4711")]);
    assert_eq!(checked.summary(), "refused invalid-value");
    assert!(!checked.said().contains("4711"));
}

#[test]
fn a_template_gets_its_namespaces_defaults_and_no_repair() {
    let unlimited = deployment(&merged(starved(), &json!({"resources": null})));
    assert_eq!(Checked::object(&unlimited).summary(), "fine");
    assert_eq!(Checked::objects(&[limit_range("1Gi"), unlimited.clone()]).summary(), OVER);
    let bounds = json!({"limits": [{
        "type": "Container",
        "default": {"cpu": "1", "memory": "8Gi"},
        "defaultRequest": {"cpu": "500m", "memory": "4Gi"},
        "min": {"cpu": "500m", "memory": "1Gi"},
        "maxLimitRequestRatio": {"cpu": "2", "memory": "2"},
    }]});
    let roomy = application("v1", "LimitRange", &bounds);
    assert_eq!(Checked::objects(&[roomy, unlimited]).summary(), "fine");
    let patch = policy("patch", &json!({"action": "patch", "repair": "shrink-spark"}));
    assert_eq!(Checked::objects(&[patch, deployment(&starved())]).summary(), OVER);
}

#[test]
fn the_webhook_only_warns_about_a_connect_server_which_check_refuses() {
    let command =
        ["bash", "-c", "${SPARK_HOME}/sbin/start-connect-server.sh --conf spark.driver.memory=8g"];
    let pod = spark_pod("connect-server", &container(&command, &[], "4Gi"));
    for action in ["deny", "patch"] {
        let webhook = Webhook::with_policies(&[policy("all", &json!({"action": action}))], &[]);
        assert_eq!(webhook.verdict(&pod), "warned heap-over-limit");
    }
    assert_eq!(Checked::object(&pod).summary(), OVER);
}
