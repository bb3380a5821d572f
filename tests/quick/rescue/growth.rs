//! Which pods grow, and to what.

use serde_json::{Value, json};
use sparkfit::amount::Memory;
use sparkfit::checks::Change;
use sparkfit::decision::rescue::resize;
use sparkfit::decision::{Circumstances, Outcome, judge};
use sparkfit::entrances::Subject;
use sparkfit::jobs::Precedent;
use sparkfit::manifest::status::Cause;
use sparkfit::policy::Mode;
use sparkfit::spark::Submission;

use super::{Case, read, small};
use crate::support::assert_contains;
use crate::support::objects::{executor, merged, spark_pod};

const DECLARED: (u64, u64, &str) = (896, 896, "");
const GROWN: (u64, u64, &str) = (1664, 1664, "");

fn with_resources(mut pod: Value, change: &Value) -> Value {
    json_patch::merge(&mut pod["spec"]["containers"][0]["resources"], change);
    pod
}

#[test]
fn a_replacement_grows_beside_its_heap_and_still_gets_the_fix() {
    let case = Case::killed(&small(), 896);
    assert_eq!(case.admit(&small()), GROWN);
    let decision = case.decide(&small());
    let [ruling] = &decision.rulings[..] else { panic!("one ruling") };
    assert_eq!(ruling.outcome, Outcome::Repaired);
    assert_contains(&decision.explain([ruling]), "--conf spark.executor.memoryOverhead=1152m");

    let burstable = with_resources(small(), &json!({"requests": {"memory": "600Mi"}}));
    assert_eq!(case.admit(&burstable), (600, 1664, ""));
}

#[test]
fn a_pod_of_another_size_heap_or_profile_is_untouched() {
    let case = Case::killed(&small(), 896);
    let profile = json!({"metadata": {"labels": {"spark-exec-resourceprofile-id": "1"}}});
    for pod in [
        executor("1", "512m", "1", "1Gi"),
        executor("1", "500m", "1", "896Mi"),
        merged(small(), &profile),
    ] {
        assert!(case.decide(&pod).rulings.is_empty(), "{pod}");
    }
}

#[test]
fn only_patch_grows_and_no_action_refuses() {
    let killed = || Case::killed(&small(), 896);
    let unasked = || Case { by_default: false, ..killed() };
    let says = |action| json!({"checks": {"oom-killed": action}});
    let exempt =
        json!({"exemptions": [{"namespace": "default", "checks": ["oom-killed"], "reason": "r"}]});
    let mut exhausted = killed().policy(&json!({"checks": {"heap-exhausted": "enforce"}}));
    exhausted.kill.cause = Cause::HeapExhausted;
    for (index, (case, verdict)) in [
        (unasked(), "warned"),
        (unasked().policy(&says("patch")), "repaired"),
        (unasked().policy(&says("enforce")), "repaired"),
        (killed().policy(&says("deny")), "warned"),
        (killed().policy(&says("warn")), "warned"),
        (killed().policy(&says("ignore")), "admitted"),
        (killed().policy(&json!({"action": "deny", "repair": "shrink-spark"})), "repaired"),
        (killed().policy(&exempt), "admitted"),
        (Case { mode: Mode::Warn, ..killed() }, "warned"),
        (exhausted, "warned"),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(case.decide(&small()).verdict(), verdict, "case {index}");
        assert_eq!(case.admit(&small()), if verdict == "repaired" { GROWN } else { DECLARED });
    }
}

#[test]
fn growth_comes_on_top_of_another_repair_and_stays_out_of_the_precedent() {
    let (asked, given) = (executor("1", "1g", "1", "1Gi"), executor("1", "1g", "1", "1408Mi"));
    let case = Case::killed(&given, 1408);
    assert_eq!(case.admit(&asked), (2176, 2176, ""));
    let decision = case.decide(&asked);
    assert_eq!(decision.repairs.len(), 2);
    assert_eq!(decision.precedent().unwrap().given, read(&given).amounts());
}

#[test]
fn a_second_review_of_a_grown_pod_neither_grows_it_again_nor_costs_it_its_precedent() {
    let (declared, grown) =
        (executor("2", "512m", "2", "896Mi"), executor("2", "512m", "2", "1664Mi"));
    let case = Case { grown_from: Some(Memory::mib(896)), ..Case::killed(&declared, 896) }
        .policy(&json!({"executor": {"maxCores": 1}}));
    let amounts = read(&declared).amounts();
    let decide = |pod: &Value| {
        case.with(|circumstances| {
            let precedent = Some(Precedent { asked: amounts, given: amounts });
            judge(&Subject::Pod(read(pod).into()), &Circumstances { precedent, ..circumstances })
        })
    };
    assert_eq!(decide(&grown).verdict(), "warned");
    // No rescue could have given this much, so the annotation is forged.
    assert_eq!(decide(&executor("2", "512m", "2", "8Gi")).verdict(), "refused");
}

#[test]
fn a_survivor_gets_only_a_higher_limit_unless_it_is_guaranteed() {
    let to = Memory::mib(1664);
    let changes = |pod: &Value| {
        let pod = read(pod);
        let declared = pod.as_it_was(None, Some(Memory::mib(896)));
        Case::killed(&small(), 896).with(|it| resize(&pod, &declared, &it)).map(|it| it.changes)
    };
    assert_eq!(changes(&small()).unwrap(), [Change::MemoryLimit(to)]);
    let guaranteed = with_resources(small(), &json!({"requests": {"cpu": "1"}}));
    assert_eq!(changes(&guaranteed).unwrap(), [Change::MemoryLimit(to), Change::MemoryRequest(to)]);
    for limit in ["1664Mi", "2Gi"] {
        assert_eq!(changes(&with_resources(small(), &json!({"limits": {"memory": limit}}))), None);
    }
}

#[test]
fn the_next_run_starts_grown_driver_and_executors_alike() {
    let resources = json!({"requests": {"memory": "1408Mi"}, "limits": {"memory": "1408Mi"}});
    let env = json!([{"name": "SPARK_DRIVER_BIND_ADDRESS"}]);
    let driver =
        spark_pod("driver", &json!({"args": ["driver"], "env": env, "resources": resources}));
    assert_eq!(Case::killed(&driver, 1408).admit(&driver), (2176, 2176, ""));

    let settings = [("spark.master", "k8s://cluster"), ("spark.executor.memory", "512m")];
    let subject = Subject::Submission(Submission::new(settings.into_iter().collect(), None).into());
    let decision =
        Case::killed(&small(), 896).with(|circumstances| judge(&subject, &circumstances));
    assert_eq!(decision.gravest(), Some(Outcome::RepairedLater));
    assert!(decision.repairs.is_empty());
}
