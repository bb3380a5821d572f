//! Jobs' names and records, as far as they show with no cluster.

mod kills;
mod names;
mod order;
mod records;
pub mod replica;
mod runs;
mod table;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::support::net::metric_sum;
use crate::support::objects::{
    creation, executor, healthy_executor, kubeflow, merged, patched, policy, throttled_executor,
};
use crate::support::{Webhook, assert_contains, recordings, repo_path};

fn last_finding(webhook: &Webhook) -> Value {
    webhook.findings().pop().unwrap()
}

fn labelled(object: Value, labels: &Value) -> Value {
    merged(object, &json!({"metadata": {"labels": labels}}))
}

#[test]
fn the_records_crd_is_current() {
    let yaml = serde_saphyr::to_string(&sparkfit::jobs::definition()).unwrap();
    let text = format!("# Generated from src/jobs by `UPDATE_EXPECT=1 cargo test`.\n{yaml}");
    expect_file![repo_path("manifests/chart/templates/record-crd.yaml")].assert_eq(&text);
}

#[test]
fn the_log_names_the_job_at_every_entrance() {
    let webhook = Webhook::start(&[]);
    let task = json!({"dag_id": "sales", "task_id": "load"});
    let application = kubeflow(&json!({"executor": {"cores": 4, "coreLimit": "2"}}));
    let mut gate = recordings::job("all-defaults").review("driver-conf").unwrap();
    gate["request"]["object"]["data"]["spark.properties"] =
        "spark.app.name=Daily ETL\nspark.executor.memory=1.5g".into();
    for (review, job) in [
        (creation(&throttled_executor()), "spark-1"),
        (creation(&labelled(throttled_executor(), &task)), "sales.load"),
        (creation(&application), "job"),
        (creation(&labelled(application.clone(), &json!({"sparkfit.dev/job": "mine"}))), "mine"),
        (gate, "daily-etl"),
    ] {
        webhook.review("/mutate", &review);
        assert_eq!(last_finding(&webhook)["job"], job);
    }
}

#[test]
fn a_repaired_executor_says_what_it_first_asked_for_and_a_healthy_one_is_untouched() {
    let webhook = Webhook::start(&[]);
    let mutate = |pod: &Value| patched(pod, &webhook.review("/mutate", &creation(pod)));
    let asked = |pod: &Value| -> Value {
        let annotation = &pod["metadata"]["annotations"]["sparkfit.dev/asked"];
        serde_json::from_str(annotation.as_str().unwrap()).unwrap()
    };
    assert_eq!(mutate(&healthy_executor()), healthy_executor());

    let mut pod = mutate(&throttled_executor());
    let expected = json!({
        "cores": 3, "heap": "1024Mi",
        "cpuRequest": "500m", "cpuLimit": "2", "memoryRequest": "2048Mi", "memoryLimit": "2048Mi",
    });
    assert_eq!(asked(&pod), expected);
    // Another webhook undoes the repair, and the API server calls again.
    pod["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "1".into();
    assert_eq!(asked(&mutate(&pod)), expected);
}

#[test]
fn what_warn_holds_back_shows_in_the_warning_the_log_and_the_metric() {
    let trial = [policy("trial", &json!({"action": "warn"}))];
    for webhook in [Webhook::start(&["--mode=warn"]), Webhook::with_policies(&trial, &[])] {
        for (pod, would) in [
            (throttled_executor(), Some("repaired")),
            (executor("1.5", "1g", "2", "2Gi"), Some("refused")),
            (executor("2", "1g", "2", "1200Mi"), None),
        ] {
            let response = webhook.review("/mutate", &creation(&pod));
            assert_eq!([&response["allowed"], &response["patch"]], [&json!(true), &Value::Null]);
            let warning = response["warnings"][0].as_str().unwrap();
            match would {
                Some(would) => assert_contains(warning, &format!("Would be {would} if enforced.")),
                None => assert!(!warning.contains("Would"), "{warning}"),
            }
            assert_eq!(last_finding(&webhook)["would"].as_str(), would);
            let would = would.unwrap_or_default();
            let labels = [("role", "executor"), ("outcome", "warned"), ("would", would)];
            assert_eq!(metric_sum(&webhook.metrics(), "sparkfit_decisions_total", &labels), 1.0);
        }
    }
}
