//! Policies, as flags and among the inputs.

use serde_json::{Value, json};

use crate::check::Folder;
use crate::support::assert_contains;
use crate::support::objects::policy;

const JOB: &str = "-- spark-submit --executor-cores 4 --name month-end job.jar";

fn cap(name: &str, cores: u32) -> Value {
    policy(name, &json!({"executor": {"maxCores": cores}}))
}

#[test]
fn policies_come_from_repeated_flags_from_folders_and_from_the_inputs() {
    let folder = Folder::with(&[
        ("policies/a.json", &cap("wide", 8).to_string()),
        ("policies/teams/b.json", &cap("narrow", 2).to_string()),
        ("policies/kustomization.yaml", "kind: Kustomization"),
        ("other.json", &cap("wide", 16).to_string()),
    ]);
    for (args, exit) in [
        ("--policy policies/a.json", 0),
        ("--policy policies/a.json --policy policies/teams/b.json", 1),
        ("--policy policies", 1),
        ("policies/teams/b.json", 1),
        ("--policy policies policies", 1),
        ("--policy policies other.json", 2),
    ] {
        let output = folder.check(&format!("{args} {JOB}"));
        assert_eq!(output.status.code(), Some(exit), "{args}: {output:?}");
    }
}

#[test]
fn policies_alone_are_linted() {
    let orphan = policy("orphan", &json!({"replaces": ["absent"], "executor": {"maxCores": 2}}));
    let folder = Folder::with(&[
        ("good.json", &cap("good", 2).to_string()),
        ("orphan.json", &orphan.to_string()),
        ("bad/a.json", &policy("bad", &json!({"executor": {"maxCore": 2}})).to_string()),
        ("empty/README.md", ""),
    ]);
    for flag in ["", "--policy"] {
        assert_contains(
            &folder.check(&format!("--fail-on warn {flag} good.json")).success(),
            "valid",
        );
        assert_contains(&folder.check(&format!("{flag} orphan.json")).success(), "absent");
        assert_eq!(
            folder.check(&format!("--fail-on warn {flag} orphan.json")).status.code(),
            Some(1)
        );
        let bad = folder.check(&format!("{flag} bad"));
        assert_eq!(bad.status.code(), Some(2));
        assert_contains(&bad.stderr, "maxCore");
    }
    assert_contains(&folder.check("--policy empty").stderr, "it holds no SparkResourcePolicy");
}

#[test]
fn fail_on_warn_makes_a_warning_exit_1_and_advice_never() {
    let folder = Folder::with(&[]);
    for (args, exit) in [
        ("-- spark-submit -c spark.executor.memoryOverhead=128m", 0),
        ("--fail-on warn -- spark-submit -c spark.executor.memoryOverhead=128m", 1),
        ("--fail-on warn -- spark-submit", 0),
    ] {
        assert_eq!(folder.check(args).status.code(), Some(exit), "{args}");
    }
}

#[test]
fn a_verdict_that_depends_on_unknown_labels_exits_2_and_says_how_to_supply_them() {
    let spec =
        json!({"namespaceSelector": {"matchLabels": {"team": "a"}}, "executor": {"maxCores": 2}});
    let folder = Folder::with(&[("policy.json", &policy("teams", &spec).to_string())]);
    let output = folder.check(&format!("-n etl policy.json {JOB}"));
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&output.stderr, "kubectl get namespace etl -o yaml");
    folder.check("-n etl policy.json -- spark-submit --executor-cores 2").success();
}

#[test]
fn an_exemption_for_one_job_knows_it_by_its_name() {
    let exemption = json!({"namespace": "etl", "job": "month-end", "checks": ["pod-out-of-bounds"], "reason": "r"});
    let spec = json!({"executor": {"maxCores": 2}, "exemptions": [exemption]});
    let folder = Folder::with(&[("policy.json", &policy("cap", &spec).to_string())]);
    assert_contains(&folder.check(&format!("-n etl policy.json {JOB}")).success(), "exempted");
    let other = folder.check(&format!("-n etl policy.json {}", JOB.replace("month", "week")));
    assert_eq!(other.status.code(), Some(1));
}
