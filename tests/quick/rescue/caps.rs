//! Each cap, on a job that would grow from 896 to 1664 MiB.

use std::fmt::Write;

use expect_test::expect_file;
use serde_json::json;
use sparkfit::amount::{Amount, Cpu, Memory};
use sparkfit::decision::rescue::resize;
use sparkfit::namespace::Node;

use super::{Case, read, small};
use crate::support::objects::{executor, merged};
use crate::support::repo_path;

fn killed() -> Case {
    Case::killed(&small(), 896)
}

#[test]
fn a_pod_grows_as_far_as_each_cap_allows_and_the_cap_is_named() {
    let node = |cpu, mib| Node { cpu: Cpu::from_units(cpu), memory: Memory::mib(mib) };
    let nodes = [node(4000, 1100), node(4000, 1300), node(100, 9000)].into_iter().collect();
    let mut beside_driver = killed().policy(&json!({"application": {"maxMemory": "6Gi"}}));
    beside_driver.fleet.others = Memory::mib(1024);
    let mut stuck = Case::killed(&small(), 1664);
    stuck.kill.unschedulable = Some(Memory::mib(2688));
    let mut said = String::new();
    for (case, mib, cap) in [
        (Case::killed(&small(), 1664), 2688, "max-growth"),
        (Case::killed(&small(), u64::MAX), 2688, "max-growth"),
        (killed().policy(&json!({"rescue": {"maxGrowth": 1.5}})), 1344, "max-growth"),
        (killed().policy(&json!({"executor": {"maxMemory": "1Gi"}})), 1024, "policy"),
        (beside_driver.fleet(3, 4, 2688), 1280, "policy"),
        (
            killed().limit_range(&json!({"type": "Container", "max": {"memory": "1200Mi"}})),
            1200,
            "limit-range",
        ),
        (killed().quota("limits.memory", 6000, 3688).fleet(3, 4, 2688), 1250, "quota"),
        (killed().quota("memory", 3584, 2688).fleet(3, 4, 2688), 896, "quota"),
        (Case { nodes, ..killed() }, 1300, "node"),
        (stuck, 1664, "unschedulable"),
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
    assert_eq!(killed().admit(&pod), (896, 1500, "pod-limit"));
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
    let mut case = Case::killed(&small(), 1);
    assert_eq!(case.admit(&small()), (1664, 1664, ""));
    case.kill.unschedulable = Some(Memory::mib(2));
    assert_eq!(case.admit(&small()), (896, 896, "unschedulable"));
}

/// Executors die, are resized and are replaced in any order, and then the job runs again.
#[test]
fn under_any_quota_that_held_a_job_it_keeps_all_its_executors() {
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..300 {
        let count = random.u32(1..8);
        let hard = 896 * u64::from(count) + random.u64(..6000);
        let mut limits = vec![896; count as usize];
        let mut worst = 0;
        for _ in 0..4 {
            worst = limits.swap_remove(random.usize(..limits.len())).max(worst);
            let next_run = random.bool();
            if next_run {
                limits.clear();
            }
            while limits.len() < count as usize {
                let (held, live) = (limits.iter().sum(), limits.len().try_into().unwrap());
                let mut case = Case::killed(&small(), worst).quota("limits.memory", hard, held);
                case = case.fleet(live, if next_run { live } else { count }, held);
                case.kill.peers = count;
                if let Some(survivor) = random.choice(&mut limits)
                    && random.bool()
                {
                    let pod = read(&executor("1", "512m", "1", &format!("{survivor}Mi")));
                    let growth = case.with(|it| resize(&pod, &read(&small()), &it));
                    *survivor = growth.map_or(*survivor, |growth| growth.to.whole_mib());
                } else {
                    limits.push(case.admit(&small()).1);
                }
                assert!(limits.iter().sum::<u64>() <= hard, "{limits:?} under {hard}");
                assert!(limits.iter().all(|limit| (896..=2688).contains(limit)), "{limits:?}");
            }
        }
    }
}
