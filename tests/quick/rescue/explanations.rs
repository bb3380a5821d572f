//! What `check` says of a pod that died.

use serde_json::{Value, json};

use super::small;
use crate::support::objects::{executor, merged, policy, spark_pod};
use crate::support::{Process, sparkfit};

fn ended(pod: Value, code: i32, reason: &str) -> Value {
    let state = json!({"terminated": {"exitCode": code, "reason": reason}});
    merged(pod, &json!({"status": {"containerStatuses": [{"name": "spark", "state": state}]}}))
}

/// Each warning's check and fixes. Nothing about a dead pod is ever refused.
#[track_caller]
fn check(objects: &[Value], policy_spec: &Value) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &policy("tier", policy_spec)).unwrap();
    let mut command = sparkfit();
    command.args(["check", "--output=json", "-", "--policy"]).arg(file.path());
    let report = Process::run(&mut command, &json!(objects).to_string()).success();
    let report: Value = serde_json::from_str(&report).unwrap();
    let findings = report["results"][0]["findings"].as_array().unwrap().iter();
    let warnings = findings.filter(|finding| finding["outcome"] == "warned");
    warnings
        .map(|it| format!("{} {}", it["check"].as_str().unwrap(), it["fixes"][0].as_str().unwrap()))
        .collect()
}

#[test]
fn a_death_is_explained_with_a_setting_under_any_action() {
    let killed = ended(small(), 137, "OOMKilled");
    let mut resized = killed.clone();
    resized["status"]["containerStatuses"][0]["resources"] = json!({"limits": {"memory": "1Gi"}});
    let resources = json!({"limits": {"memory": "1408Mi"}});
    let env = json!([{"name": "SPARK_DRIVER_BIND_ADDRESS"}]);
    let driver =
        spark_pod("driver", &json!({"args": ["driver"], "env": env, "resources": resources}));
    for (pod, said) in [
        (killed, "oom-killed --conf spark.executor.memoryOverhead=1152m"),
        (resized, "oom-killed --conf spark.executor.memoryOverhead=1536m"),
        (
            ended(driver.clone(), 137, "OOMKilled"),
            "oom-killed raise spark.driver.memoryOverhead by 768m",
        ),
        (ended(driver, 52, "Error"), "heap-exhausted raise spark.driver.memory by half"),
        (
            ended(executor("1", "4g", "1", "6Gi"), 52, "Error"),
            "heap-exhausted --executor-memory 6g --conf spark.executor.memoryOverhead=3g",
        ),
    ] {
        for action in ["warn", "patch", "enforce", "deny"] {
            let spec = json!({"checks": {"oom-killed": action, "heap-exhausted": action}});
            assert_eq!(check(std::slice::from_ref(&pod), &spec), [said]);
        }
    }
}

#[test]
fn other_ends_are_not_explained() {
    let evicted =
        merged(ended(small(), 137, "OOMKilled"), &json!({"status": {"reason": "Evicted"}}));
    for pod in
        [ended(small(), 137, "Error"), evicted, merged(small(), &json!({"status": {"phase": 7}}))]
    {
        assert_eq!(check(&[pod], &json!({})), [""; 0]);
    }
}

#[test]
fn a_fix_offers_no_more_than_the_rules_allow() {
    let killed = ended(small(), 137, "OOMKilled");
    let at_most = |memory| json!({"executor": {"maxMemory": memory}});
    let limits = json!([{"type": "Container", "max": {"memory": "1200Mi"}}]);
    let range = json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "r"}, "spec": {"limits": limits}});
    for (objects, spec, said) in [
        (
            vec![killed.clone()],
            at_most("1Gi"),
            "oom-killed --conf spark.executor.memoryOverhead=512m",
        ),
        (
            vec![killed.clone(), range],
            json!({}),
            "oom-killed --conf spark.executor.memoryOverhead=688m",
        ),
        (vec![killed], at_most("896Mi"), "oom-killed no larger limit is allowed here"),
        (
            vec![ended(small(), 52, "Error")],
            at_most("1Gi"),
            "heap-exhausted --executor-memory 585m",
        ),
    ] {
        let warnings = check(&objects, &spec);
        assert!(warnings.len() == 1 && warnings[0].starts_with(said), "{warnings:?}");
    }
}
