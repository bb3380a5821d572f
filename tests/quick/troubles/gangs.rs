use serde_json::{Value, json};

use crate::check::Folder;
use crate::support::assert_contains;
use crate::support::objects::{executor, kubeflow, merged, policy};

fn annotations(min_resource: &Value) -> Value {
    let groups = json!([{"name": "executors", "minMember": 2, "minResource": min_resource}]);
    json!({"yunikorn.apache.org/task-group-name": "executors", "yunikorn.apache.org/task-groups": groups.to_string()})
}

fn findings(object: &Value, check: &str) -> Vec<Value> {
    let strict = policy("strict", &json!({"checks": {"gang-too-small": "deny"}})).to_string();
    let folder = Folder::with(&[("job.json", &object.to_string()), ("policy.json", &strict)]);
    let all: Vec<Value> =
        serde_json::from_value(folder.result("--policy policy.json job.json")["findings"].take())
            .unwrap();
    all.into_iter().filter(|it| it["check"] == check).collect()
}

#[test]
fn a_placeholder_must_hold_the_whole_pod_and_the_fix_does() {
    let job = |min_resource: Value, more: Value| {
        let executor = json!({
            "cores": 1, "memory": "512m", "annotations": annotations(&min_resource),
            "sidecars": [{"name": "logs", "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}}}],
        });
        findings(&kubeflow(&merged(json!({"executor": executor}), &more)), "gang-too-small")
    };
    let small = json!({"cpu": 1, "memory": "896Mi"});
    let [finding] = &job(small.clone(), json!({}))[..] else { panic!("one finding") };
    assert_eq!(finding["outcome"], "warned");
    assert_contains(
        finding["fixes"][0].as_str().unwrap(),
        r#""cpu": "1100m" and "memory": "960Mi""#,
    );

    assert_eq!(job(json!({"memory": "1Gi"}), json!({})).len(), 1, "a missing resource is none");
    for (min_resource, more) in [
        (json!({"cpu": "1100m", "memory": "960Mi"}), json!({})),
        (json!({"cpu": "2", "memory": "${MEMORY}"}), json!({})),
        (json!("nonsense"), json!({})),
        (small, json!({"batchScheduler": "yunikorn"})),
    ] {
        assert!(job(min_resource.clone(), more).is_empty(), "{min_resource}");
    }
}

#[test]
fn a_gang_does_not_hold_back_the_fix_for_a_kill() {
    let pod = executor("1", "512m", "1", "896Mi");
    let killed = json!({"name": pod["spec"]["containers"][0]["name"], "state": {"terminated": {"reason": "OOMKilled"}}});
    let pod = merged(
        pod,
        &json!({
            "metadata": {"annotations": annotations(&json!({"cpu": 1, "memory": "896Mi"}))},
            "status": {"containerStatuses": [killed]},
        }),
    );
    assert_eq!(
        findings(&pod, "oom-killed")[0]["fixes"],
        json!(["--conf spark.executor.memoryOverhead=1152m"])
    );
}

#[test]
fn the_fix_clears_a_generated_gang() {
    for seed in 0..15 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let sidecar = json!({"name": "logs", "resources": {"requests": {"cpu": format!("{}m", rng.u32(1..900)), "memory": format!("{}M", rng.u32(1..900))}}});
        let size = json!({"cores": rng.u32(1..8), "memory": format!("{}m", rng.u32(512..9000)), "sidecars": [sidecar]});
        let job = |min_resource: &Value| {
            let executor = merged(size.clone(), &json!({"annotations": annotations(min_resource)}));
            findings(&kubeflow(&json!({"executor": executor})), "gang-too-small")
        };
        let fix = job(&json!({"cpu": "1", "memory": "512Mi"}))[0]["fixes"][0].take();
        let set =
            |key: &str| fix.as_str()?.split_once(&format!("\"{key}\": \""))?.1.split('"').next();
        assert!(job(&json!({"cpu": set("cpu"), "memory": set("memory")})).is_empty(), "{fix}");
    }
}
