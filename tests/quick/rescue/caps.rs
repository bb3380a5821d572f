//! Each cap, on a job that would grow from 896 to 1664 MiB.

use std::fmt::Write;

use expect_test::expect_file;
use serde_json::json;
use sparkfit::amount::Memory;
use sparkfit::decision::rescue::resize;

use super::{Case, read, small};
use crate::support::objects::merged;
use crate::support::repo_path;

fn killed() -> Case {
    Case::killed(&small(), 896)
}

#[test]
fn a_pod_grows_as_far_as_each_cap_allows_and_the_cap_is_named() {
    let mut beside_driver = killed().policy(&json!({"application": {"maxMemory": "6Gi"}}));
    beside_driver.fleet.others = Memory::mib(1024);
    let mut rejected = killed();
    rejected.kill.rejected = true;
    let mut said = String::new();
    for (case, mib, cap) in [
        (Case::killed(&small(), 1664), 2688, "max-growth"),
        (Case::killed(&small(), u64::MAX), 2688, "max-growth"),
        (killed().policy(&json!({"rescue": {"maxGrowth": 1.5}})), 1344, "max-growth"),
        (killed().policy(&json!({"executor": {"maxMemory": "1Gi"}})), 1024, "policy"),
        (beside_driver.fleet(3, 4), 1280, "policy"),
        (
            killed().limit_range(&json!({"type": "Container", "max": {"memory": "1200Mi"}})),
            1200,
            "limit-range",
        ),
        (killed().quota("limits.memory", 6000, 3688).fleet(3, 4), 1073, "quota"),
        (killed().quota("limits.memory", 3584, 2688).fleet(3, 4), 896, "quota"),
        (rejected, 896, "rejected"),
    ] {
        assert_eq!(case.admit(&small()), (mib, mib, cap));
        writeln!(said, "{}", case.decide(&small()).rulings[0].note.as_ref().unwrap()).unwrap();
    }
    expect_file![repo_path("tests/fixtures/messages/rescue-caps.txt")].assert_eq(&said);
}

#[test]
fn the_pods_own_amounts_cap_it_too() {
    let resources = json!({"requests": {"memory": "1Gi"}, "limits": {"memory": "1500Mi"}});
    let pod = merged(small(), &json!({"spec": {"resources": resources}}));
    assert_eq!(killed().admit(&pod), (1024, 1500, "pod-limit"));
}

#[test]
fn a_limit_that_the_heap_is_computed_from_stays() {
    let mut pod = small();
    let from = json!({"resourceFieldRef": {"resource": "limits.memory", "divisor": "2"}});
    pod["spec"]["containers"][0]["env"][1] =
        json!({"name": "SPARK_EXECUTOR_MEMORY", "valueFrom": from});
    assert_eq!(Case::killed(&pod, 896).admit(&pod), (896, 896, "fixed"));
}

#[test]
fn a_survivor_stays_within_a_ratio_that_its_unchanged_request_sets() {
    let case = killed()
        .limit_range(&json!({"type": "Container", "maxLimitRequestRatio": {"memory": "1.5"}}));
    assert_eq!(case.admit(&small()), (1664, 1664, ""));
    let pod = read(&small());
    assert_eq!(case.with(|it| resize(&pod, &pod, &it)).unwrap().to, Memory::mib(1344));
}

#[test]
fn a_record_cannot_shrink_a_pod() {
    assert_eq!(Case::killed(&small(), 1).admit(&small()), (1664, 1664, ""));
}

#[test]
fn nodes_cap_only_the_request_and_only_those_that_would_take_the_pod() {
    let tainted = |key| json!({"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}});
    let pool = json!({"metadata": {"labels": {"pool": "spark"}}});
    let selecting = merged(small(), &json!({"spec": {"nodeSelector": {"pool": "spark"}}}));
    let tolerating =
        merged(small(), &json!({"spec": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}}));
    for (nodes, pod, request) in [
        (vec![(1100, json!({})), (1500, json!({}))], small(), 1350),
        (vec![(1500, json!({})), (9000, tainted("gpu"))], small(), 1350),
        (vec![(1500, json!({})), (9000, tainted("gpu"))], tolerating, 1664),
        (vec![(1500, tainted("node.kubernetes.io/not-ready"))], small(), 1350),
        (vec![(1200, pool), (9000, json!({}))], selecting.clone(), 1080),
        // A pool that is scaled to zero.
        (vec![(1200, json!({}))], selecting, 1664),
        (vec![(800, json!({}))], small(), 1664),
        (vec![(900, json!({}))], small(), 896),
    ] {
        assert_eq!(killed().nodes(&nodes).admit(&pod), (request, 1664, ""), "{nodes:?}");
    }
}

#[test]
fn where_request_and_limit_may_not_differ_what_caps_one_caps_both() {
    let on_a_small_node = || killed().nodes(&[(1500, json!({}))]);
    let equal = json!({"type": "Container", "maxLimitRequestRatio": {"memory": "1"}});
    assert_eq!(on_a_small_node().limit_range(&equal).admit(&small()), (1350, 1350, "limit-range"));

    let mut guaranteed = small();
    guaranteed["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1".into();
    let pod = read(&guaranteed);
    let growth = on_a_small_node().with(|it| resize(&pod, &pod, &it)).unwrap();
    assert_eq!((growth.to, growth.cap.unwrap().name()), (Memory::mib(1350), "node"));
}

#[test]
fn a_quota_on_requests_leaves_the_limit_free_to_grow() {
    let case = killed().quota("memory", 3584, 2688).fleet(3, 4);
    assert_eq!(case.admit(&small()), (896, 1664, ""));
}
