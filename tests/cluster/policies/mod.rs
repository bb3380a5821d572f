//! Stored policies.

mod agreement;
mod random_jobs;
mod recipes;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Cluster, Spark, pods};
use crate::support::net::metric_sum;
use crate::support::objects::{
    creation, limit, merged, policy, spark_container, throttled_executor,
};
use crate::support::{PATIENCE, Webhook, assert_contains, eventually, repo_path};

const POLICIES: &str = "/apis/sparkfit.dev/v1alpha1/sparkresourcepolicies";
const CRD: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/sparkresourcepolicies.sparkfit.dev";
/// "Within seconds", on a machine that is busy with other tests.
const SOON: Duration = Duration::from_secs(15);

/// Waits until a throttled executor is stored with this CPU limit, or with `None` is refused.
#[track_caller]
fn soon(cluster: &Cluster, expected: Option<&str>) {
    eventually(&format!("a limit of {expected:?}"), SOON, || {
        let created = cluster.api.dry_run(&pods("default"), &throttled_executor());
        let refused_by_us = created.as_ref().err().is_none_or(|refusal| refusal.code == 400);
        let limit = created.as_ref().ok().and_then(|reply| limit(&reply.body, "cpu").as_str());
        (refused_by_us && limit == expected).then_some(())
    });
}

/// Applies a policy, and returns its Ready condition once the webhook has read it.
pub fn apply(cluster: &Cluster, name: &str, spec: &Value) -> Value {
    cluster.kubectl_apply(&policy(name, spec)).success();
    eventually("the policy's status", SOON, || {
        let stored = cluster.api.get(&format!("{POLICIES}/{name}")).unwrap().body;
        let current = stored["status"]["observedGeneration"] == stored["metadata"]["generation"];
        current.then(|| stored["status"]["conditions"][0].clone())
    })
}

#[test]
fn verdicts_follow_policies_labels_and_expiry_within_seconds() {
    let cluster = Cluster::start();
    let webhook = cluster.start_webhook(&[]);
    let selector = json!({"matchLabels": {"team": "a"}});
    soon(&cluster, Some("3"));
    assert_eq!(apply(&cluster, "team", &json!({"action": "warn"}))["status"], "True");
    soon(&cluster, Some("2"));
    apply(&cluster, "team", &json!({"action": "deny", "namespaceSelector": selector}));
    soon(&cluster, Some("3"));
    cluster.kubectl(&["label", "namespace", "default", "team=a"], "").success();
    soon(&cluster, None);
    assert_contains(
        &cluster.create("default", &throttled_executor()).unwrap_err().message,
        "(Policy: team)",
    );

    let expires = Timestamp::now() + Duration::from_secs(8);
    let exemption = json!({"namespace": "default", "checks": ["cores-over-limit"], "reason": "a crawler", "expires": expires});
    apply(&cluster, "exemptions", &json!({"exemptions": [exemption]}));
    soon(&cluster, Some("2"));
    assert!(
        metric_sum(&webhook.metrics(), "sparkfit_decisions_total", &[("outcome", "exempted")])
            > 0.0
    );
    soon(&cluster, None);
    assert_contains(
        &cluster.api.dry_run(&pods("default"), &throttled_executor()).unwrap_err().message,
        &expires.to_string(),
    );
    soon_effective(&cluster, "exemptions", "ExemptionEnded");

    cluster.api.delete(&format!("{POLICIES}/team")).unwrap();
    soon(&cluster, Some("3"));

    statuses_follow_other_policies(&cluster);
}

fn statuses_follow_other_policies(cluster: &Cluster) {
    let tier =
        json!({"namespaceSelector": {"matchLabels": {"team": "a"}}, "executor": {"maxCores": 16}});
    apply(cluster, "tier", &merged(tier.clone(), &json!({"replaces": ["base"]})));
    assert_contains(&soon_effective(cluster, "tier", "ReplacesMissingPolicy"), "names base");
    apply(cluster, "base", &json!({"executor": {"maxCores": 2}}));
    soon_effective(cluster, "tier", "NoLint");
    soon(cluster, Some("3"));

    apply(cluster, "base", &json!({"executor": {"maxCores": 2}, "replaces": ["tier"]}));
    soon_effective(cluster, "tier", "ReplacesCycle");
    soon(cluster, None);

    apply(cluster, "tier", &tier);
    assert_contains(&soon_effective(cluster, "tier", "BoundNeverApplies"), "policy base");
}

/// Waits until a policy's Effective condition has this reason, and returns its message.
#[track_caller]
fn soon_effective(cluster: &Cluster, name: &str, reason: &str) -> String {
    eventually(&format!("{reason} on {name}"), SOON, || {
        let stored = cluster.api.get(&format!("{POLICIES}/{name}")).unwrap().body;
        let effective = &stored["status"]["conditions"][1];
        (effective["reason"] == reason).then(|| effective["message"].as_str().unwrap().into())
    })
}

#[test]
fn kubectl_rejects_mistakes_by_field_and_explains_the_rest() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&[]);
    for (spec, complaint) in [
        (json!({"actoin": "warn"}), "spec.actoin"),
        (json!({"action": "block"}), "spec.action"),
        (json!({"checks": {"cores-over-limt": "warn"}}), "cores-over-limt"),
        (json!({"executor": {"minCores": 4, "maxCores": 2}}), "spec.executor.minCores"),
        (
            json!({"executor": {"minMemory": "2Gi", "maxMemory": "1500Mi"}}),
            "spec.executor.minMemory",
        ),
        (json!({"driver": {"maxMemory": "16g"}}), "spec.driver.maxMemory"),
        (json!({"application": {"maxCores": -1}}), "spec.application.maxCores"),
        (json!({"maxCoresPerCpu": 0}), "spec.maxCoresPerCpu"),
        (json!({"rescue": {"maxGrowth": 0.5}}), "spec.rescue.maxGrowth"),
        (
            json!({"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}),
            "matchExpressions[0].values",
        ),
        (
            json!({"exemptions": [{"namespace": "a", "checks": ["idle-cpu"]}]}),
            "spec.exemptions[0].reason",
        ),
        (
            json!({"exemptions": [{"namespace": "a", "checks": ["idle"], "reason": "b"}]}),
            "spec.exemptions[0].checks[0]",
        ),
    ] {
        let output = cluster.kubectl_apply(&policy("bad", &spec));
        assert!(!output.status.success(), "{spec}");
        assert_contains(&output.stderr, complaint);
    }

    let examples = format!("--filename={}", repo_path("manifests/policies").display());
    cluster.kubectl(&["apply", &examples], "").success();
    cluster.kubectl(&["wait", "--for=condition=Ready", &examples], "").success();
    let table = cluster.kubectl(&["get", "srp", "observe-only"], "").success();
    assert!(["ACTION", "warn", "READY", "True"].iter().all(|word| table.contains(word)), "{table}");
    assert_contains(
        &cluster.kubectl(&["explain", "srp.spec.executor.maxCores"], "").success(),
        "the larger of",
    );
}

#[test]
fn a_missing_crd_means_none_and_an_unusable_policy_spoils_no_other() {
    let cluster = Cluster::start();
    drop(cluster.start_webhook(&[]));
    let mut crd = cluster.api.delete(CRD).unwrap().body;
    eventually("the CRD to go", PATIENCE, || cluster.api.get(CRD).err());
    let webhook = Webhook::start(&[
        "--kubeconfig",
        cluster.kubeconfig_for("sparkfit", "sparkfit").to_str().unwrap(),
    ]);

    // A laxer schema stands for a policy that another release stored.
    crd["metadata"] = json!({"name": crd["metadata"]["name"]});
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    cluster.kubectl_apply(&crd).success();
    cluster.wait_for_crds();
    let ready = apply(
        &cluster,
        "broken",
        &json!({"priority": 9, "action": "warn", "executor": {"maxMemory": "lots"}}),
    );
    assert_eq!(ready["status"], "False");
    assert_contains(ready["message"].as_str().unwrap(), "spec.executor.maxMemory");

    apply(&cluster, "strict", &json!({"action": "deny"}));
    assert_eq!(webhook.review("/mutate", &creation(&throttled_executor()))["allowed"], false);
}

#[test]
fn a_real_submit_of_13_cores_passes_a_cap_of_13_and_not_of_12() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&[]);
    let submit_under = |cap: u32| {
        apply(&cluster, "cap", &json!({"application": {"maxCores": cap}}));
        Spark::V3_5.submit(
            &cluster,
            "default",
            [("spark.executor.instances", "3"), ("spark.executor.cores", "4")],
        )
    };
    submit_under(13).success();
    let refused = submit_under(12);
    assert_eq!(refused.status.code(), Some(1));
    assert_contains(&refused.stderr, "[application-too-large]");
}

#[test]
fn real_spark_started_from_shrunk_settings_builds_executors_that_need_no_repair() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&[]);
    apply(&cluster, "shrink", &json!({"action": "patch", "repair": "shrink-spark"}));
    let conf = [
        ("spark.executor.cores", "4"),
        ("spark.kubernetes.executor.limit.cores", "2"),
        ("spark.executor.memory", "2g"),
        ("spark.executor.memoryOverhead", "0"),
    ];
    Spark::V3_5.submit(&cluster, "default", conf).success();

    let mut driver =
        Spark::V3_5.run_driver_pod(&cluster, &cluster.spark_pods("default", "driver")[0]);
    let pod = cluster.first_executor("default", &mut driver);
    assert_eq!(pod["metadata"]["annotations"]["sparkfit.dev/repaired"], Value::Null);
    assert_eq!([limit(&pod, "cpu"), limit(&pod, "memory")], ["2", "2Gi"]);
    let env = spark_container(&pod)["env"].as_array().unwrap();
    for (name, value) in [("SPARK_EXECUTOR_CORES", "2"), ("SPARK_EXECUTOR_MEMORY", "1664m")] {
        assert!(env.contains(&json!({"name": name, "value": value})), "{name}");
    }
}
