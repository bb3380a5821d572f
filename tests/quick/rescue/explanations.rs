//! What `check` says of a pod that died.

use serde_json::{Value, json};

use super::{Case, small};
use crate::support::objects::{executor, merged, policy, spark_pod};
use crate::support::{Process, assert_contains, sparkfit};

fn ended(pod: Value, code: i32, reason: &str) -> Value {
    let state = json!({"terminated": {"exitCode": code, "reason": reason}});
    merged(pod, &json!({"status": {"containerStatuses": [{"name": "spark", "state": state}]}}))
}

fn killed_as(cores: &str, heap: &str, limit: &str) -> Value {
    ended(executor(cores, heap, cores, limit), 137, "OOMKilled")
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
            "heap-exhausted --executor-memory 6g and raise spark.executor.memoryOverhead by 1g",
        ),
    ] {
        for action in ["warn", "patch", "enforce", "deny"] {
            let spec = json!({"checks": {"oom-killed": action, "heap-exhausted": action}});
            assert_eq!(check(std::slice::from_ref(&pod), &spec), [said]);
        }
    }
}

#[test]
fn a_kill_is_never_blamed_on_the_limit_for_certain() {
    let mut burstable = small();
    burstable["spec"]["containers"][0]["resources"]["requests"]["memory"] = "600Mi".into();
    for (pod, doubt) in [(small(), "most likely"), (burstable, "or its node ran out of memory")] {
        let decision = Case::killed(&pod, 896).decide(&pod);
        assert_contains(&decision.rulings[0].finding.brief(), doubt);
    }
}

#[test]
fn other_ends_are_no_kills() {
    let evicted =
        merged(ended(small(), 137, "OOMKilled"), &json!({"status": {"reason": "Evicted"}}));
    let [finding] = &check(&[evicted], &json!({}))[..] else { panic!("one finding") };
    assert!(finding.starts_with("evicted "), "{finding}");
    for pod in [ended(small(), 1, "Error"), merged(small(), &json!({"status": {"phase": 7}}))] {
        assert_eq!(check(&[pod], &json!({})), [""; 0]);
    }
}

#[test]
fn a_fix_offers_no_more_than_the_rules_allow() {
    let killed = ended(small(), 137, "OOMKilled");
    let at_most = |memory| json!({"executor": {"maxMemory": memory}});
    let limits = json!([{"type": "Container", "max": {"memory": "1200Mi"}}]);
    let range = json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "r"}, "spec": {"limits": limits}});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {"allocatable": {"cpu": "2", "memory": "900Mi"}}});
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
        (
            vec![killed.clone()],
            at_most("896Mi"),
            "oom-killed ask to be allowed a memory limit of 1664 MiB",
        ),
        (vec![killed_as("4", "2g", "2432Mi")], at_most("2432Mi"), "oom-killed --executor-cores 2"),
        (
            vec![killed_as("4", "2g", "2432Mi")],
            at_most("2500Mi"),
            "oom-killed --executor-cores 2 --conf spark.executor.memoryOverhead=452m",
        ),
        (
            vec![killed_as("1", "2g", "2432Mi")],
            at_most("2432Mi"),
            "oom-killed --executor-memory 1536m --conf spark.executor.memoryOverhead=896m",
        ),
        // An autoscaler may add a larger node.
        (vec![killed, node], json!({}), "oom-killed --conf spark.executor.memoryOverhead=1152m"),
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
