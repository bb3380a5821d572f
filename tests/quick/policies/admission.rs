//! Actions, bounds, exemptions and how policies combine, from a `--policy` file.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::admission::{said, summary};
use crate::support::net::metric_sum;
use crate::support::objects::{
    client_driver, env, executor, healthy_executor, limit, merged, patched, policy,
    spark_container, throttled_executor, with_var,
};
use crate::support::{Process, Webhook, assert_contains, recordings, sparkfit};

fn under(spec: &Value) -> Webhook {
    Webhook::with_policies(&[policy("team", spec)], &[])
}

fn oversized_driver() -> Value {
    let mut pod = client_driver(&["python", "app.py"]);
    pod["spec"]["containers"][0]["env"] = env(&[("SPARK_DRIVER_MEMORY", "2g")]);
    pod
}

#[test]
fn each_action_does_what_it_says() {
    for (action, executor, driver) in [
        ("enforce", "repaired", "refused"),
        ("deny", "refused", "refused"),
        ("patch", "repaired", "repaired"),
        ("warn", "warned", "warned"),
        ("advise", "admitted", "admitted"),
        ("ignore", "admitted", "admitted"),
    ] {
        let webhook = under(&json!({"action": action}));
        assert!(webhook.verdict(&throttled_executor()).starts_with(executor), "{action}");
        assert!(webhook.verdict(&oversized_driver()).starts_with(driver), "{action}");
    }
}

#[test]
fn the_help_of_each_matching_policy_ends_a_refusal_as_one_printable_line() {
    let elsewhere = json!({"matchLabels": {"kubernetes.io/metadata.name": "elsewhere"}});
    let policies = [
        policy("all", &json!({"help": "Ask in #spark.\n"})),
        policy("team", &json!({"priority": 1, "help": "See\u{1b}[2J\nthe wiki"})),
        policy("other", &json!({"namespaceSelector": elsewhere, "help": "Not here"})),
    ];
    let ending = "Help: See\\u{1b}[2J\\nthe wiki\nHelp: Ask in #spark.\n";
    let webhook = Webhook::with_policies(&policies, &[]);
    let refusal = webhook.create(&oversized_driver())["status"]["message"].take();
    assert!(refusal.as_str().unwrap().ends_with(ending), "{refusal}");
    assert!(!webhook.create(&throttled_executor()).to_string().contains("Help"));

    let folder = crate::check::Folder::with(&[]);
    folder.write(
        "policies.json",
        json!({"apiVersion": "v1", "kind": "List", "items": policies}).to_string(),
    );
    folder.write("pod.json", oversized_driver().to_string());
    let checked = folder.check("--namespace etl --policy policies.json pod.json");
    assert_contains(&checked.stdout, ending);

    folder.write("long.json", policy("long", &json!({"help": "x".repeat(301)})).to_string());
    let errors = folder.check("--policy long.json pod.json").stderr;
    assert_contains(&errors, "spec.help: must not be longer than 300");
}

#[test]
fn warn_mode_caps_every_action() {
    let strict = policy("strict", &json!({"action": "deny", "executor": {"maxCores": 1}}));
    let webhook = Webhook::with_policies(&[strict], &["--mode", "warn"]);
    assert_eq!(webhook.verdict(&throttled_executor()), "warned cores-over-limit pod-out-of-bounds");
    assert_eq!(webhook.verdict(&oversized_driver()), "warned heap-over-limit");
}

#[test]
fn priority_wins_then_the_name_and_checks_beat_action() {
    let policies = [
        policy("low", &json!({"action": "deny", "checks": {"thin-headroom": "deny"}})),
        policy("b", &json!({"priority": 5, "action": "ignore"})),
        policy(
            "a",
            &json!({"priority": 5, "action": "warn", "checks": {"heap-over-limit": "deny"}}),
        ),
    ];
    let webhook = Webhook::with_policies(&policies, &[]);
    assert_eq!(webhook.verdict(&throttled_executor()), "warned cores-over-limit");
    assert_contains(&said(&webhook.create(&executor("2", "4g", "2", "2Gi"))), "(Policy: a)");
    assert_eq!(webhook.verdict(&executor("2", "4g", "2", "2Gi")), "refused heap-over-limit");
    assert_eq!(webhook.verdict(&executor("2", "1g", "2", "1200Mi")), "refused thin-headroom");
}

#[test]
fn a_trial_policy_neither_enforces_its_bounds_nor_lifts_anothers() {
    let policies = [
        policy("trial", &json!({"priority": 9, "action": "warn", "executor": {"maxCores": 1}})),
        policy("cap", &json!({"executor": {"maxCores": 4}})),
    ];
    let webhook = Webhook::with_policies(&policies, &[]);
    assert_eq!(webhook.verdict(&healthy_executor()), "warned pod-out-of-bounds");
    let refusal = webhook.create(&executor("5", "1g", "5", "2Gi"));
    assert_eq!(refusal["allowed"], false);
    assert_contains(said(&refusal).lines().next().unwrap(), "[pod-out-of-bounds]");
}

#[test]
fn a_repair_never_passes_a_bound() {
    let webhook = under(&json!({"executor": {"maxMemory": "4505Mi"}}));
    assert_eq!(limit(&webhook.repaired(&executor("2", "4g", "2", "2Gi")), "memory"), "4505Mi");
    assert_eq!(webhook.verdict(&executor("2", "4097m", "2", "2Gi")), "refused heap-over-limit");
}

#[test]
fn oversubscription_moves_the_threshold_and_the_repair() {
    let webhook = under(&json!({"maxCoresPerCpu": 1.5}));
    assert_eq!(webhook.verdict(&throttled_executor()), "admitted");
    assert_eq!(limit(&webhook.repaired(&executor("4", "1g", "2", "2Gi")), "cpu"), "2667m");
}

#[test]
fn an_exemption_holds_in_its_namespace_until_it_expires_and_leaves_a_trace() {
    let exemption = |namespace, check, expires| json!({"namespace": namespace, "checks": [check], "reason": "a crawler", "expires": expires});
    let webhook = under(&json!({"exemptions": [
        exemption("default", "cores-over-limit", "2999-01-01T00:00:00Z"),
        exemption("default", "heap-over-limit", "2020-01-01T00:00:00Z"),
        exemption("other", "heap-over-limit", "2999-01-01T00:00:00Z"),
    ]}));
    let response = webhook.create(&throttled_executor());
    assert_eq!(summary(&response), "admitted");
    let trace = response["auditAnnotations"]["exemption"].as_str().unwrap();
    assert!(
        ["[cores-over-limit]", "team", "a crawler"]
            .iter()
            .all(|part| trace.to_lowercase().contains(part)),
        "{trace}"
    );
    assert_eq!(
        metric_sum(&webhook.metrics(), "sparkfit_decisions_total", &[("outcome", "exempted")]),
        1.0
    );
    assert_eq!(webhook.verdict(&oversized_driver()), "refused heap-over-limit");
}

#[test]
fn shrink_spark_lowers_sparks_values_and_no_limit_moves() {
    let webhook = under(&json!({"repair": "shrink-spark"}));
    let pod = executor("4", "4g", "2500m", "2Gi");
    let expected = executor("2", "1664m", "2500m", "2Gi");
    assert_eq!(spark_container(&webhook.repaired(&pod)), spark_container(&expected));

    let pinned = with_var(healthy_executor(), json!({"name": "_JAVA_OPTIONS", "value": "-Xmx4g"}));
    assert_eq!(webhook.verdict(&pinned), "refused heap-over-limit");
    assert_eq!(webhook.verdict(&executor("2", "1g", "2", "895Mi")), "refused heap-over-limit");
    let custom = merged(
        throttled_executor(),
        &json!({"metadata": {"labels": {"spark-exec-resourceprofile-id": "1"}}}),
    );
    assert_eq!(webhook.verdict(&custom), "warned cores-over-limit");
}

#[test]
fn at_the_gate_shrink_spark_rewrites_only_its_own_lines() {
    let webhook = under(&json!({"action": "patch", "repair": "shrink-spark"}));
    let mut review = recordings::job("cores-over-limit-spark4").review("driver-conf").unwrap();
    let config_map = review["request"]["object"].clone();
    let before = config_map["data"]["spark.properties"].as_str().unwrap();
    let after = patched(&config_map, &webhook.review("/mutate", &review));
    assert_eq!(
        after["data"]["spark.properties"],
        before.replace("spark.executor.cores=4", "spark.executor.cores=2")
    );

    // Two cores would leave no room for a task, and the job would hang.
    review["request"]["object"]["data"]["spark.properties"] =
        format!("{before}spark.task.cpus=3\n").into();
    assert_eq!(webhook.review("/mutate", &review)["allowed"], false);
}

#[test]
fn a_bad_policy_file_stops_the_start_and_names_the_field() {
    for (spec, field) in [
        (json!({"actoin": "warn"}), "actoin"),
        (json!({"action": "block"}), "spec.action"),
        (json!({"checks": {"cores-over-limt": "warn"}}), "cores-over-limt is not a check"),
        (json!({"executor": {"minCores": 4, "maxCores": 2}}), "spec.executor.minCores"),
        (json!({"driver": {"maxMemory": "16 gigs"}}), "spec.driver.maxMemory"),
        (json!({"maxCoresPerCpu": 0}), "spec.maxCoresPerCpu"),
        (json!({"namespaceSelector": {"matchLabel": {}}}), "spec.namespaceSelector.matchLabel"),
        (json!({"exemptions": [{"namespace": "a", "checks": ["idle-cpu"]}]}), "reason"),
    ] {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, policy("bad", &spec).to_string()).unwrap();
        let output = Process::run(sparkfit().args(["serve", "--policy"]).arg(file.path()), "");
        assert!(!output.status.success());
        assert_contains(&output.stderr, field);
    }
}
