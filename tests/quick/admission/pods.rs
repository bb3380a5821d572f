//! What a pod alone shows, under the default policy.

use serde_json::{Value, json};

use super::{said, summary};
use crate::support::objects::{
    client_driver, creation, env, executor, healthy_executor, limit, merged, spark_pod,
    throttled_executor, update, with_var,
};
use crate::support::{Webhook, assert_contains};

#[test]
fn executors_are_judged_at_the_exact_boundaries() {
    let webhook = Webhook::start(&[]);
    for ([cores, heap, cpu, memory], expected) in [
        (["2", "1g", "2", "1408Mi"], "admitted"),
        (["1", "1g", "500m", "1408Mi"], "admitted"),
        (["2", "1g", "1001m", "1408Mi"], "warned cores-over-fractional-limit"),
        (["2", "1g", "1", "1408Mi"], "repaired cores-over-limit"),
        (["2", "1g", "2", "1407Mi"], "warned thin-headroom"),
        (["2", "1g", "2", "1088Mi"], "warned thin-headroom"),
        (["2", "1g", "2", "1087Mi"], "repaired heap-over-limit"),
        (["2", "2g", "2", "2G"], "repaired heap-over-limit"),
        (["2", "1g", "2", "2048m"], "repaired heap-over-limit"),
        (["2", "1Gi", "2", "2Gi"], "repaired invalid-value"),
        (["2", "2048", "2", "4Gi"], "refused invalid-value"),
        (["1.5", "1g", "2", "2Gi"], "refused invalid-value"),
    ] {
        let verdict = webhook.verdict(&executor(cores, heap, cpu, memory));
        assert!(verdict.starts_with(expected), "{cores} {heap} {cpu} {memory}: {verdict}");
    }
}

#[test]
fn the_heap_is_the_one_that_the_jvm_gets() {
    let webhook = Webhook::start(&[]);
    let from_secret = json!({"secretKeyRef": {"name": "a", "key": "b"}});
    for (var, expected) in [
        (json!({"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx8g"}), "admitted"),
        (json!({"name": "SPARK_JAVA_OPT_0", "value": "-Xmx8g"}), "admitted"),
        (json!({"name": "_JAVA_OPTIONS", "value": "-XX:MaxRAMPercentage=99"}), "admitted"),
        (
            json!({"name": "_JAVA_OPTIONS", "value": "-Xmx1g -XX:MaxHeapSize=8g"}),
            "repaired heap-over-limit",
        ),
        (json!({"name": "_JAVA_OPTIONS", "value": "-Xmx512m"}), "refused invalid-value"),
        (
            json!({"name": "SPARK_EXECUTOR_MEMORY", "value": "$(SPARK_EXECUTOR_CORES)g"}),
            "repaired heap-over-limit",
        ),
        (
            json!({"name": "SPARK_EXECUTOR_MEMORY", "valueFrom": from_secret}),
            "warned unreadable-value",
        ),
        (
            json!({"name": "SPARK_EXECUTOR_CORES", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}),
            "admitted",
        ),
    ] {
        assert_eq!(webhook.verdict(&with_var(healthy_executor(), var.clone())), expected, "{var}");
    }
}

#[test]
fn only_the_spark_container_is_judged_and_patched() {
    let webhook = Webhook::start(&[]);
    let sidecar =
        json!({"name": "proxy", "resources": {"limits": {"cpu": "100m", "memory": "64Mi"}}});
    let mut pod = throttled_executor();
    pod["spec"]["containers"] = json!([sidecar, pod["spec"]["containers"][0], sidecar]);
    let containers = webhook.repaired(&pod)["spec"]["containers"].take();
    assert_eq!([&containers[0], &containers[2]], [&sidecar; 2]);
    assert_eq!(containers[1]["resources"]["limits"]["cpu"], "3");
}

#[test]
fn what_is_not_a_new_spark_pod_is_admitted_untouched() {
    let webhook = Webhook::start(&[]);
    let (bad, relabel) =
        (throttled_executor(), |role| json!({"metadata": {"labels": {"spark-role": role}}}));
    for review in [
        creation(&merged(bad.clone(), &relabel(Value::Null))),
        creation(&merged(bad.clone(), &relabel("worker".into()))),
        creation(&spark_pod("executor", &json!({"resources": {"limits": {"cpu": "1m"}}}))),
        creation(&merged(bad.clone(), &json!({"kind": "Secret"}))),
        update(&healthy_executor(), &bad, ""),
        update(&healthy_executor(), &bad, "status"),
        merged(creation(&bad), &json!({"request": {"operation": "DELETE"}})),
    ] {
        assert_eq!(summary(&webhook.review("/mutate", &review)), "admitted", "{review}");
    }
}

#[test]
fn a_pod_level_limit_binds_and_is_never_raised() {
    let webhook = Webhook::start(&[]);
    let under = |mut pod: Value, limits: Value| {
        pod["spec"]["containers"][0]["resources"].take();
        webhook.verdict(&merged(pod, &json!({"spec": {"resources": {"limits": limits}}})))
    };
    assert_eq!(under(throttled_executor(), json!({"cpu": "2"})), "warned cores-over-limit");
    assert_eq!(under(healthy_executor(), json!({"memory": "1Gi"})), "warned heap-over-limit");
    assert_eq!(under(healthy_executor(), json!({"memory": "1023Mi"})), "refused heap-over-limit");
    assert_eq!(under(throttled_executor(), json!({})), "admitted");
}

#[test]
fn a_hand_written_driver_is_judged_on_what_it_states() {
    let webhook = Webhook::start(&[]);
    let submit = "/opt/spark/bin/spark-submit";
    for (command, expected) in [
        (&[submit, "--driver-memory", "2G", "app.jar"][..], "refused heap-over-limit"),
        (
            &["sh", "-c", "cd /app && exec spark-submit -c spark.driver.memory=2g app.py"],
            "refused heap-over-limit",
        ),
        (
            &[submit, "--driver-memory=512m", "--master", "local[4]", "app.jar"],
            "warned local-threads-over-limit",
        ),
        (&[submit, "--deploy-mode", "cluster", "--driver-memory", "2G", "app.jar"], "admitted"),
        (&[submit, "app.jar", "--driver-memory", "2G"], "admitted"),
        (&["python", "app.py"], "admitted"),
    ] {
        assert_eq!(webhook.verdict(&client_driver(command)), expected, "{command:?}");
    }
    for var in
        [("SPARK_DRIVER_MEMORY", "2g"), ("PYSPARK_SUBMIT_ARGS", "--driver-memory 2g pyspark-shell")]
    {
        let mut pod = client_driver(&["python", "app.py"]);
        pod["spec"]["containers"][0]["env"] = env(&[var]);
        assert_eq!(webhook.verdict(&pod), "refused heap-over-limit");
    }

    let response = webhook.create(&client_driver(&[submit, "--driver-memory", "2G", "app.jar"]));
    assert_eq!(response["status"]["code"], 400);
    assert_contains(
        &said(&response),
        "\nFix: --driver-memory 640m\nOr: resources.limits.memory: \"2432Mi\"\n",
    );
}

#[test]
fn a_resize_is_refused_only_for_what_it_causes_or_worsens() {
    let webhook = Webhook::start(&[]);
    let resize =
        |old: &Value, new: &Value| summary(&webhook.review("/mutate", &update(old, new, "resize")));
    let with_memory = |memory| executor("2", "2g", "2", memory);
    assert_eq!(resize(&with_memory("3Gi"), &with_memory("1Gi")), "refused heap-over-limit");
    assert_eq!(resize(&with_memory("2Gi"), &with_memory("1Gi")), "refused heap-over-limit");
    assert_eq!(resize(&with_memory("1Gi"), &with_memory("2Gi")), "warned heap-over-limit");
    assert_eq!(resize(&with_memory("3Gi"), &with_memory("4Gi")), "admitted");
    assert_eq!(
        resize(&throttled_executor(), &executor("3", "1g", "2", "3Gi")),
        "warned cores-over-limit"
    );
}

#[test]
fn validate_refuses_a_broken_driver_and_only_warns_of_an_executor() {
    let webhook = Webhook::start(&[]);
    let validate = |pod| summary(&webhook.review("/validate", &creation(&pod)));
    assert_eq!(
        validate(client_driver(&["spark-submit", "--driver-memory", "2G", "app.jar"])),
        "refused heap-over-limit"
    );
    assert_eq!(validate(executor("2", "4g", "2", "2Gi")), "warned heap-over-limit");
    assert_eq!(validate(throttled_executor()), "warned cores-over-limit");
}

#[test]
fn a_repair_says_when_it_costs_the_guaranteed_class() {
    let webhook = Webhook::start(&[]);
    let pod = webhook.repaired(&executor("3", "1g", "500m", "2Gi"));
    assert_eq!(limit(&pod, "cpu"), "3");
    expect_test::expect!["[cores-over-limit] CPU limit from 500m to 3 (so the pod is Burstable, no longer Guaranteed)"].assert_eq(pod["metadata"]["annotations"]["sparkfit.dev/repaired"].as_str().unwrap());
}
