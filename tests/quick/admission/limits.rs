//! Objects that are past a stated limit.

use serde_json::{Value, json};

use crate::support::objects::{
    client_driver, executor, healthy_executor, kubeflow, merged, policy, update, with_var,
};
use crate::support::{Webhook, assert_contains};

#[track_caller]
fn assert_refused(webhook: &Webhook, object: &Value, part: &str) {
    let response = webhook.create(object);
    assert_eq!(response["allowed"], false, "{response}");
    assert_contains(response["status"]["message"].as_str().unwrap(), part);
}

fn with_spec(pod: Value, spec: &Value) -> Value {
    merged(pod, &json!({"spec": spec}))
}

#[test]
fn padding_takes_no_executor_past_a_bound() {
    let webhook =
        Webhook::with_policies(&[policy("cap", &json!({"executor": {"maxCores": 2}}))], &[]);
    let large = executor("8", "1g", "8", "2Gi");
    let mut containers = vec![json!({}); 1000];
    containers.push(large["spec"]["containers"][0].clone());
    for (spec, limit) in [
        (json!({"containers": containers}), "1,000"),
        (json!({"initContainers": vec![json!({}); 1001]}), "1,000"),
        (json!({"volumes": vec![json!({}); 10_001]}), "10,000"),
        (json!({"tolerations": vec![0; 400_000]}), "400,000"),
    ] {
        assert_refused(&webhook, &with_spec(large.clone(), &spec), limit);
    }
    let owned = json!({"metadata": {"ownerReferences": vec![json!({}); 1001]}});
    assert_refused(&webhook, &merged(large, &owned), "[pod-out-of-bounds]");
}

#[test]
fn a_large_part_that_no_check_needs_changes_nothing() {
    let webhook = Webhook::start(&[]);
    let not_sparks = merged(healthy_executor(), &json!({"metadata": {"labels": null}}));
    let containers = json!({"containers": vec![json!({}); 1001]});
    assert_eq!(webhook.verdict(&with_spec(not_sparks, &containers)), "admitted");

    let with_arguments =
        |memory| kubeflow(&json!({"arguments": vec!["a"; 30_000], "driver": {"memory": memory}}));
    assert_eq!(webhook.verdict(&with_arguments("1g")), "admitted");
    assert_eq!(webhook.verdict(&with_arguments("256m")), "refused heap-too-small");
}

#[test]
fn an_application_that_is_too_large_is_refused_when_new_and_not_when_updated() {
    let webhook = Webhook::start(&[]);
    let large = kubeflow(&json!({"volumes": vec![0; 30_000]}));
    assert_refused(&webhook, &large, "20,000");
    assert_eq!(
        webhook.review("/mutate", &update(&kubeflow(&json!({})), &large, ""))["allowed"],
        true
    );
}

#[test]
fn a_command_is_read_to_its_end() {
    let mut command = vec!["spark-submit"];
    command.extend(["--conf", "spark.a=b"].repeat(6000));
    command.extend(["--driver-memory", "8g", "job.jar"]);
    assert_eq!(Webhook::start(&[]).verdict(&client_driver(&command)), "refused heap-over-limit");
}

#[test]
fn each_driver_in_a_script_counts_up_to_a_limit() {
    let webhook = Webhook::start(&[]);
    let script = |healthy| {
        let starts = (0..healthy).map(|index| format!("spark-submit {index}.py"));
        let lines: Vec<_> = starts.chain(["spark-submit --driver-memory 8g a.py".into()]).collect();
        client_driver(&["sh", "-c", &lines.join("\n")])
    };
    assert_refused(&webhook, &script(199), "[heap-over-limit]");
    assert_refused(&webhook, &script(200), " 200 ");
}

#[test]
fn all_of_a_pods_references_share_one_budget() {
    let webhook = Webhook::start(&[]);
    let driver = |before: &[&str], after: &[&str]| {
        let mut pod = client_driver(&[before, &["$(V)"].repeat(4000), after].concat());
        pod["spec"]["containers"][0]["env"] = json!([]);
        with_var(pod, json!({"name": "V", "value": format!("--name={}", "x".repeat(100_000))}))
    };
    let before = webhook.process.peak_rss();
    // As the application's own arguments, they size nothing.
    let healthy = driver(&["spark-submit", "--driver-memory", "512m", "job.jar"], &[]);
    assert_eq!(webhook.verdict(&healthy), "admitted");
    assert_refused(&webhook, &driver(&["spark-submit"], &["job.jar"]), "1,000");
    let growth = webhook.process.peak_rss() - before;
    assert!(growth < 32 << 20, "{growth} bytes");
}
