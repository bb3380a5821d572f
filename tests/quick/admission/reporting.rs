//! Logs and metrics.

use jiff::Timestamp;
use serde_json::json;

use super::said;
use crate::support::net::metric_sum;
use crate::support::objects::{
    client_driver, creation, executor, healthy_executor, kubeflow, merged, throttled_executor,
    with_var,
};
use crate::support::{Webhook, recordings};

#[test]
fn a_finding_is_logged_with_its_namespace_application_and_user() {
    let started = Timestamp::now();
    let webhook = Webhook::start(&[]);
    webhook.create(&healthy_executor());
    webhook.create(&throttled_executor());
    let [line] = &webhook.findings()[..] else { panic!("{}", webhook.process.stderr()) };
    let fields =
        ["check", "outcome", "role", "namespace", "application", "user"].map(|field| &line[field]);
    assert_eq!(
        fields,
        ["cores-over-limit", "repaired", "executor", "default", "spark-1", "developer"]
    );
    let uid = &creation(&throttled_executor())["request"]["uid"];
    assert_eq!(line["span"], json!({"name": "review", "uid": uid}));
    assert_eq!((&line["level"], &line["dry_run"]), (&json!("INFO"), &json!(false)));
    let mut keys: Vec<&str> = line.as_object().unwrap().keys().map(String::as_str).collect();
    keys.sort_unstable();
    assert_eq!(
        keys.join(" "),
        "application check detail dry_run job level message name namespace note outcome role span \
         timestamp user"
    );
    let logged: Timestamp = line["timestamp"].as_str().unwrap().parse().unwrap();
    assert!((started..=Timestamp::now()).contains(&logged), "{line}");
}

#[test]
fn an_object_that_is_reviewed_three_times_is_reported_once() {
    let webhook = Webhook::start(&[]);
    let review = creation(&executor("2", "1g", "2", "1200Mi"));
    for path in ["/mutate", "/mutate", "/validate"] {
        webhook.review(path, &review);
    }
    let metrics = webhook.metrics();
    let labels = [("check", "thin-headroom"), ("role", "executor"), ("outcome", "warned")];
    assert_eq!(metric_sum(&metrics, "sparkfit_decisions_total", &labels), 1.0);
    assert_eq!(metric_sum(&metrics, "sparkfit_reviews_total", &[("hook", "mutate")]), 2.0);
    assert_eq!(metric_sum(&metrics, "sparkfit_review_duration_seconds_count", &[]), 3.0);
    assert_eq!(webhook.findings().len(), 1);
}

#[test]
fn no_secret_reaches_a_message_or_the_log() {
    let webhook = Webhook::start(&[]);
    let var = |name, value| json!({"name": name, "value": value});
    let pod = with_var(throttled_executor(), var("PASSWORD", "hunter2"));
    let mut gate = recordings::job("all-defaults").review("driver-conf").unwrap();
    gate["request"]["object"]["data"]["spark.properties"] =
        "spark.ssl.keyPassword=hunter2\nspark.executor.cores=2 --conf a=hunter2".into();
    for review in [
        creation(&with_var(pod.clone(), var("_JAVA_OPTIONS", "-Dpassword=hunter2 -Xmx8g"))),
        creation(&with_var(pod.clone(), var("SPARK_EXECUTOR_MEMORY", "$(PASSWORD)"))),
        creation(&merged(pod, &json!({"spec": {"volumes": "hunter2"}}))),
        creation(&client_driver(&[
            "spark-submit",
            "-c",
            "spark.key=hunter2",
            "--driver-memory",
            "9g",
        ])),
        creation(&kubeflow(&json!({"executor": {"env": "hunter2", "cores": "hunter2"}}))),
        gate,
    ] {
        let said = said(&webhook.review("/mutate", &review));
        assert!(!said.is_empty() && !said.contains("hunter2"), "{said}");
    }
    assert!(webhook.findings().len() >= 6);
    assert!(!webhook.process.stderr().contains("hunter2"));
}

#[test]
fn users_text_stays_text() {
    let webhook = Webhook::start(&[]);
    let name = "a\n\u{1b}[31m\"}";
    let mut pod = merged(
        healthy_executor(),
        &json!({"metadata": {"name": name}, "spec": {"volumes": [{"name": name, "emptyDir": {"medium": "Memory"}}]}}),
    );
    pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": name}]);
    let warning = said(&webhook.create(&pod));
    assert!(
        warning.contains("[tmpfs-over-headroom]") && !warning.contains(char::is_control),
        "{warning}"
    );
    assert_eq!(webhook.findings()[0]["name"], r#"a\n\u{1b}[31m"}"#);
}
