use expect_test::expect;
use serde_json::{Value, json};

use super::{NOW, policies};

fn lint(specs: &Value) -> String {
    policies(specs).lint(NOW).iter().map(|lint| lint.to_string() + "\n").collect()
}

fn selector(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})
}

#[test]
fn each_kind_of_lint_names_its_field_and_its_cause() {
    let team = json!({"matchLabels": {"team": "ml"}});
    let exemption = |expires| json!({"namespace": "etl", "job": "old", "checks": ["idle-cpu"], "reason": "r", "expires": expires});
    let nowhere = json!({"matchLabels": {"a": "1"}, "matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]});
    let found = lint(&json!({
        "base": {"executor": {"maxCores": 8, "maxMemory": "8Gi"}, "driver": {"maxCores": 2}},
        "conflict": {"namespaceSelector": team, "executor": {"minMemory": "16Gi"}},
        "cycle-a": {"replaces": ["cycle-b"]},
        "cycle-b": {"replaces": ["cycle-a"]},
        "ended": {"exemptions": [exemption("2030-01-01T00:00:00Z"), exemption("2026-01-01T00:00:00Z")]},
        "forgot": {"namespaceSelector": team, "executor": {"maxCores": 16}},
        "ignored": {"action": "ignore", "application": {"maxExecutors": 5}},
        "misspelt": {"replaces": ["bsae", "base"], "driver": {"maxCores": 4}},
        "nowhere": {"namespaceSelector": nowhere},
        "trial": {"action": "warn", "replaces": ["base"], "executor": {"maxMemory": "16Gi"}},
    }));
    expect![[r"
        policy base: driver.maxCores of 2 can never apply: policy misspelt replaces it in every namespace.
        policy conflict: executor.minMemory of 16 GiB can never be met: policy base sets executor.maxMemory to 8 GiB.
        policy cycle-a: replaces leads back to this policy in a cycle, so it is ignored and every bound stays.
        policy cycle-b: replaces leads back to this policy in a cycle, so it is ignored and every bound stays.
        policy ended: exemptions[1], for job old in namespace etl, ended at 2026-01-01T00:00:00Z.
        policy forgot: executor.maxCores of 16 can never apply: policy base sets 8 in all of the same namespaces. To lift that, add base to replaces.
        policy ignored: application.maxExecutors of 5 can never apply: its action is ignore.
        policy misspelt: replaces names bsae, and there is no such policy.
        policy nowhere: namespaceSelector can match no namespace, so the policy never applies.
        policy trial: replaces lifts nothing, since this policy enforces no bound of its own.
    "]].assert_eq(&found);
}

#[test]
fn a_larger_cap_is_idle_only_if_a_smaller_one_holds_in_all_of_its_namespaces() {
    let ml = json!({"matchLabels": {"team": "ml"}});
    for (smaller, idle) in [
        (json!({}), true),
        (ml.clone(), true),
        (selector("team", "In", &["ml", "etl"]), true),
        (selector("team", "Exists", &[]), true),
        (selector("team", "NotIn", &["etl"]), true),
        (selector("team", "NotIn", &["ml"]), false),
        (selector("team", "DoesNotExist", &[]), false),
        (selector("stage", "NotIn", &["dev"]), false),
        (json!({"matchLabels": {"team": "ml", "stage": "dev"}}), false),
    ] {
        let found = lint(&json!({
            "larger": {"namespaceSelector": ml, "executor": {"maxCores": 16}},
            "smaller": {"namespaceSelector": smaller, "executor": {"maxCores": 8}},
        }));
        assert_eq!(found.contains("policy larger: executor.maxCores"), idle, "{smaller}");
    }
}

#[test]
fn a_cap_that_is_on_trial_or_replaced_somewhere_hides_no_other() {
    let larger = json!({"executor": {"maxCores": 16}});
    assert_eq!(
        lint(&json!({"a": larger, "b": {"action": "warn", "executor": {"maxCores": 8}}})),
        ""
    );
    let tier = json!({"namespaceSelector": {"matchLabels": {"a": "1"}}, "replaces": ["b"], "executor": {"maxCores": 12}});
    let found = lint(&json!({"a": larger, "b": {"executor": {"maxCores": 8}}, "tier": tier}));
    assert_eq!(found, "");
}
