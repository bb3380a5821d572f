//! The submit gate, with its look-ups.

use std::fmt::Write;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::harness::{Cluster, Spark, pods, recorded_object, submission};
use crate::support::net::metric_sum;
use crate::support::objects::merged;
use crate::support::recordings::{self, Submit};
use crate::support::{PATIENCE, assert_contains, check_ids, eventually, repo_path};

const THROTTLED: &str = "spark.executor.cores=4\nspark.kubernetes.executor.limit.cores=2";

#[test]
fn every_recorded_job_gets_its_expected_result_and_the_golden_message() {
    let cluster = Cluster::start();
    for job in recordings::jobs() {
        cluster.namespace(&job.name);
        for object in &job.namespace_objects {
            cluster.create(&job.name, object).unwrap();
        }
    }
    let _webhook = cluster.start_webhook(&[]);

    let mut messages = String::new();
    for job in recordings::jobs() {
        let steps = ["driver-pod", "executor-template", "driver-conf", "executor-conf"];
        let objects: Vec<Value> =
            steps.iter().filter_map(|step| recorded_object(&job, step)).collect();
        let Err(refusal) = cluster.submit(&job.name, &objects) else {
            assert_eq!(job.expect.submit, Submit::Admit, "{}", job.name);
            continue;
        };
        assert_eq!(
            (job.expect.submit, refusal.code),
            (Submit::Refuse, 400),
            "{}: {refusal:?}",
            job.name
        );
        for id in &job.expect.submit_checks {
            assert!(check_ids(&refusal.message).contains(&id.as_str()), "{refusal:?}");
        }
        writeln!(messages, "# {}\n{}\n", job.name, refusal.message).unwrap();
    }
    expect_file![repo_path("tests/fixtures/messages/recorded-submissions.txt")]
        .assert_eq(&messages);
}

#[test]
fn with_each_real_spark_a_bad_job_exits_1_and_leaves_no_pod_and_a_healthy_one_goes_through() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&[]);
    let template = recordings::template("executor-2cpu-2gi.yaml");
    for (spark, namespace) in Spark::ALL.into_iter().zip(["a", "b", "c"]) {
        cluster.namespace(namespace);
        // Only the template says that there are 2 CPUs.
        let submit = |cores| {
            let conf = [
                ("spark.executor.cores", cores),
                ("spark.kubernetes.executor.request.cores", "1"),
                ("spark.kubernetes.executor.podTemplateFile", &template),
            ];
            spark.submit(&cluster, namespace, conf)
        };
        let refused = submit("3");
        assert_eq!(refused.status.code(), Some(1), "{spark:?}");
        assert_contains(&refused.stderr, "[cores-over-limit]");
        assert!(!refused.stderr.contains("have permission"));
        assert_eq!(cluster.api.list(&pods(namespace)).len(), 0, "{spark:?}");

        submit("2").success();
        assert_eq!(cluster.spark_pods(namespace, "driver").len(), 1, "{spark:?}");
    }
}

#[test]
fn what_cannot_be_looked_up_is_reported_and_never_refuses_by_itself() {
    let cluster = Cluster::start();
    let webhook = cluster.start_webhook(&[]);
    let [driver, settings] =
        submission("job", None, "spark.kubernetes.executor.podTemplateFile=/x");
    let volume = json!({"name": "pod-template-volume", "configMap": {"name": "template"}});
    let driver = cluster
        .create("default", &merged(driver, &json!({"spec": {"volumes": [volume]}})))
        .unwrap()
        .body;
    let count = std::cell::Cell::new(0);
    let gate = |owner: Value, properties: Option<&str>| {
        count.set(count.get() + 1);
        let mut settings = merged(
            settings.clone(),
            &json!({"metadata": {"name": format!("job-{}", count.get())}}),
        );
        if let Some(properties) = properties {
            settings["data"]["spark.properties"] = properties.into();
        }
        cluster.create_for(&merged(driver.clone(), &json!({"metadata": owner})), settings)
    };
    let warnings = |owner| gate(owner, None).unwrap().warnings.join("\n");

    let owners = [
        json!({"name": "absent"}),
        json!({"name": "../secrets/a"}),
        json!({"uid": "stale"}),
        json!({}),
    ];
    let mut said = owners.map(warnings).to_vec();
    let template = json!({"kind": "ConfigMap", "metadata": {"name": "template"}, "data": {"podspec-configmap-key": "password: [hunter2"}});
    cluster.create("default", &template).unwrap();
    said.push(warnings(json!({})));
    assert!(
        said.iter()
            .all(|it| check_ids(it).contains(&"unreadable-value") && !it.contains("hunter2")),
        "{said:?}"
    );
    expect_file![repo_path("tests/fixtures/messages/failed-look-ups.txt")]
        .assert_eq(&(said.join("\n\n") + "\n"));
    // What is known is still judged.
    assert_contains(
        &gate(json!({"name": "absent"}), Some(THROTTLED)).unwrap_err().message,
        "[cores-over-limit]",
    );

    cluster.kubectl(&["delete", "clusterrolebinding", "sparkfit"], "").success();
    eventually("the look-up to be forbidden", PATIENCE, || {
        warnings(json!({})).contains("forbidden").then_some(())
    });
    assert!(
        metric_sum(&webhook.metrics(), "sparkfit_lookup_failures_total", &[("resource", "pods")])
            > 0.0
    );
}

#[test]
fn no_other_config_map_reaches_the_webhook() {
    let cluster = Cluster::start();
    let webhook = cluster.start_webhook(&[]);
    let [driver, settings] = submission("job", None, THROTTLED);
    let driver = cluster.create("default", &driver).unwrap().body;
    let reviews = || metric_sum(&webhook.metrics(), "sparkfit_reviews_total", &[]);
    let before = reviews();

    cluster.create("default", &settings).unwrap();
    for change in [
        json!({"metadata": {"name": "executors", "labels": {"spark-role": "executor"}}}),
        json!({"metadata": {"name": "empty"}, "data": null}),
        json!({"metadata": {"name": "other"}, "data": {"spark.properties": null, "a": "b"}}),
    ] {
        cluster.create_for(&driver, merged(settings.clone(), &change)).unwrap();
    }
    assert_eq!(reviews(), before);
    cluster.create_for(&driver, settings).unwrap_err();
    assert_eq!(reviews(), before + 1.0);
}

#[test]
fn a_look_up_that_hangs_is_given_up_and_does_not_count_against_the_driver() {
    let mut cluster = Cluster::start();
    cluster.namespace("capped");
    cluster.quota("capped", "quota", &json!({"hard": {"limits.cpu": "100"}}));
    let webhook = cluster.start_webhook(&[]);
    cluster.freeze_api_server();
    // The settings give the driver no CPU limit, but its pod may well have one.
    let settings = json!({"data": {"spark.properties": "spark.kubernetes.executor.limit.cores=1"}});
    let review = recordings::job("all-defaults").review("driver-conf").unwrap();
    let response = webhook.review(
        "/mutate",
        &merged(review, &json!({"request": {"namespace": "capped", "object": settings}})),
    );
    assert_eq!(response["allowed"], true, "{response}");
    assert_eq!(check_ids(response["warnings"][0].as_str().unwrap()), ["unreadable-value"]);
}
