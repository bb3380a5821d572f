use serde_json::{Value, json};
use sparkfit::decision::Outcome;
use sparkfit::policy::Policy;

use super::{Place, policies};
use crate::support::assert_contains;
use crate::support::objects::{merged, policy};

const ML: Place = Place { namespace: "ml", labels: &[("team", "ml")], job: None };
const ETL: Place = Place { namespace: "etl", labels: &[], job: None };
const NONE: [&str; 0] = [];

fn tiers(change: &Value) -> Value {
    let tiers = json!({
        "base": {"executor": {"maxCores": 8, "maxMemory": "8Gi"}, "driver": {"maxCores": 2}},
        "ml": {"namespaceSelector": {"matchLabels": {"team": "ml"}}, "replaces": ["base"], "executor": {"maxCores": 16}},
    });
    merged(tiers, change)
}

#[test]
fn only_the_stated_bound_is_replaced_and_only_where_the_policy_applies() {
    let policies = policies(&tiers(&json!({})));
    assert_eq!(ML.refusers(&policies, "executor.cores=16"), NONE);
    assert_eq!(ML.refusers(&policies, "executor.cores=17"), ["ml"]);
    assert_eq!(ML.refusers(&policies, "executor.memory=9g"), ["base"]);
    assert_eq!(ML.refusers(&policies, "driver.cores=3"), ["base"]);
    assert_eq!(ETL.refusers(&policies, "executor.cores=9"), ["base"]);
}

#[test]
fn each_kind_of_bound_can_be_replaced() {
    for (part, field, tight, loose, settings) in [
        ("driver", "minCores", json!(2), json!(1), "driver.cores=1"),
        ("driver", "maxMemory", json!("2Gi"), json!("8Gi"), "driver.memory=4g"),
        ("executor", "minMemory", json!("4Gi"), json!("1Gi"), "executor.memory=1g"),
        ("application", "maxExecutors", json!(2), json!(9), "executor.instances=5"),
        ("application", "maxCores", json!(3), json!(9), "executor.instances=5"),
        ("application", "maxMemory", json!("5Gi"), json!("1Ti"), "executor.instances=5"),
    ] {
        let under = |replaces| {
            policies(
                &json!({"a": {part: {field: tight}}, "b": {part: {field: loose}, "replaces": replaces}}),
            )
        };
        assert_eq!(ETL.refusers(&under(json!([])), settings), ["a"], "{part}.{field}");
        assert_eq!(ETL.refusers(&under(json!(["a"])), settings), NONE, "{part}.{field}");
    }
}

#[test]
fn a_policy_that_does_not_enforce_its_bound_lifts_nothing() {
    for trial in [json!({"action": "warn"}), json!({"checks": {"pod-out-of-bounds": "ignore"}})] {
        let policies = policies(&tiers(&json!({"ml": trial})));
        assert_eq!(ML.refusers(&policies, "executor.cores=12"), ["base"]);
    }
    let but_this = json!({"action": "warn", "checks": {"pod-out-of-bounds": "deny"}});
    assert_eq!(ML.refusers(&policies(&tiers(&json!({"ml": but_this}))), "executor.cores=12"), NONE);
}

#[test]
fn a_chain_holds_and_in_a_cycle_every_bound_stays() {
    let gpu = json!({"replaces": ["ml", "absent"], "executor": {"maxCores": 32}});
    let chain = policies(&tiers(&json!({"gpu": gpu})));
    assert_eq!(ML.refusers(&chain, "executor.cores=32"), NONE);
    assert_eq!(ETL.refusers(&chain, "executor.cores=32"), ["base"]);

    let cycle = policies(&tiers(&json!({"gpu": gpu, "base": {"replaces": ["gpu"]}})));
    assert_eq!(ML.refusers(&cycle, "executor.cores=33"), ["base", "gpu", "ml"]);
    let itself = policies(&tiers(&json!({"ml": {"replaces": ["ml", "base"]}})));
    assert_eq!(ML.refusers(&itself, "executor.cores=17"), ["base", "ml"]);
}

#[test]
fn a_policy_with_the_longest_name_can_be_replaced() {
    let long = "a".repeat(253);
    let tier = json!({"replaces": [long], "executor": {"maxCores": 4}});
    let policies = policies(&json!({long: {"executor": {"maxCores": 1}}, "tier": tier}));
    assert_eq!(ETL.refusers(&policies, "executor.cores=4"), NONE);
}

#[test]
fn an_exemption_for_one_job_lifts_nothing_for_another() {
    let exemption = json!({"namespace": "etl", "job": "month-end", "checks": ["pod-out-of-bounds"], "reason": "books"});
    let policies = policies(&tiers(&json!({"base": {"exemptions": [exemption]}})));
    let refused =
        |place: Place, job| Place { job, ..place }.judge(&policies, "driver.cores=3").refuses();
    assert!(!refused(ETL, Some("month-end")));
    assert!(
        refused(ETL, Some("month-end-2")) && refused(ETL, None) && refused(ML, Some("month-end"))
    );
}

#[test]
fn a_refusal_says_that_an_exemption_has_ended() {
    let exemption = |expires| json!({"namespace": "etl", "checks": ["pod-out-of-bounds"], "reason": "books", "expires": expires});
    let under = |exemptions: &[Value]| {
        ETL.judge(&policies(&tiers(&json!({"base": {"exemptions": exemptions}}))), "driver.cores=3")
    };
    let ended = exemption("2026-01-01T00:00:00Z");
    assert_contains(&under(std::slice::from_ref(&ended)).refusal(), "2026-01-01T00:00:00Z");
    let renewed = under(&[ended, exemption("2030-01-01T00:00:00Z")]);
    assert_eq!(renewed.rulings[0].outcome, Outcome::Exempted);
}

#[test]
fn a_mistake_in_a_new_field_is_an_error_that_names_it() {
    let unnamed = json!({"namespace": "a", "job": "", "checks": ["idle-cpu"], "reason": "b"});
    for (spec, complaint) in [
        (json!({"replaces": "base"}), "spec.replaces: expected a list"),
        (
            json!({"driver": {"maxCores": -1}}),
            "spec.driver.maxCores: expected a whole number from 0 up",
        ),
        (json!({"driver": 4}), "spec.driver: expected a map"),
        (json!({"rescue": {"maxGrowth": 0.9}}), "spec.rescue.maxGrowth: must be from 1 to 100"),
        (json!({"rescue": {"maxgrowth": 2}}), "spec.rescue.maxgrowth"),
        (json!({"exemptions": [unnamed]}), "spec.exemptions[0].job: must not be empty"),
    ] {
        assert_contains(&Policy::from_manifest(&policy("bad", &spec)).unwrap_err(), complaint);
    }
}

#[test]
fn a_policy_that_release_0_1_stored_still_opens() {
    let stored = include_str!("../../fixtures/stored/policy-0.1.json");
    let stored: Value = serde_json::from_str(stored).unwrap();
    assert!(stored["status"]["effectiveSince"].is_string());
    assert!(sparkfit::policy::PolicyStatus::of(&stored).is_ready());
    for policy in [Policy::from_stored(&stored), Policy::from_manifest(&stored)] {
        let policies = [policy.unwrap().into()].into_iter().collect();
        let analytics = Place { labels: &[("team", "analytics")], ..ETL };
        let settings = "executor.cores=9 executor.memory=8g";
        assert_eq!(analytics.refusers(&policies, settings), ["analytics"]);
    }
}
