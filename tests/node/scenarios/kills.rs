//! Kills are read rightly however the kubelet reports them: late, at a size that the container never
//! had, or as a plain `Error`.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::harness::pods;
use crate::lab::{Lab, Shape, limit_mib};
use crate::support::objects::policy;
use crate::support::{PATIENCE, assert_contains, eventually};

pub fn a_wave_is_one_step(lab: &mut Lab) {
    let job = lab.with_sparkfit("rescue=true").job("wave");
    let [survivor, wave @ ..] = job.start::<6>(Shape::BURSTABLE);
    // The first two die together. The others die while they are being resized, or are saved by it.
    wave[0].fill(300);
    for executor in &wave[1..] {
        executor.fill(300);
        sleep(Duration::from_millis(400));
    }
    let kills = wave.iter().filter(|executor| !executor.survives()).count();
    assert!(kills >= 2, "one kill is no wave");

    job.wait_until_seen();
    assert_eq!(job.new_limit(Shape::BURSTABLE), 448);
    assert_eq!(survivor.resized_from(192), 448);
    assert_eq!(limit_mib(&survivor.pod()), Some(448));
    assert_contains(&job.event("Warned"), "limit of 192 MiB");
    job.why_says(&["wave was rescued after", "[oom-killed]", "to make the size permanent"]);
    let events = job.kill_events();
    assert!(events.iter().all(|(_, message)| !message.contains("limit of 448")), "{events:?}");
}

/// The runtime misses a real kill only now and then. A SIGKILL gives the same status every time.
pub fn exit_137_with_the_reason_error_is_rescued(lab: &mut Lab) {
    let job = lab.with_sparkfit("rescue=true").job("error");
    let [victim, survivor] = job.start(Shape::BURSTABLE);
    victim.sigkill();
    let end = victim.ended();
    assert_eq!((&end["exitCode"], &end["reason"]), (&json!(137), &json!("Error")));

    job.wait_until_seen();
    assert_eq!(job.new_limit(Shape::BURSTABLE), 448);
    assert_eq!(survivor.resized_from(192), 448);
    assert_contains(&job.event("Warned"), "probably");
}

/// Only the pod's last phase tells this from an eviction, and Spark deletes the pod before that.
pub fn exit_137_under_a_disk_limit_is_rescued_though_its_pod_is_deleted(lab: &mut Lab) {
    let lab = lab.with_sparkfit("rescue=true");
    let job = lab.job("limited");
    let [victim, survivor] = job.start(Shape::SMALL_DISK);
    let name = victim.pod()["metadata"]["name"].take();
    victim.sigkill();
    victim.ended();
    lab.cluster().api.delete(&format!("{}/{}", pods("limited"), name.as_str().unwrap())).unwrap();
    assert_eq!(survivor.resized_from(192), 448);
}

/// Five jobs lose four executors each, one after another. Each executor dies at the size to which
/// the kill before its own had it resized.
pub fn twenty_in_a_row_are_each_one_step(lab: &mut Lab) {
    const SHAPE: Shape = Shape { heap_mib: 32, limit_mib: 40, ..Shape::BURSTABLE };
    const SIZES: [u64; 5] = [40, 56, 104, 248, 680];

    let lab = lab.with_sparkfit("rescue=true");
    let names = ["a", "b", "c", "d", "e"].map(|letter| format!("row-{letter}"));
    let selector = json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": names});
    let spec = json!({
        "namespaceSelector": {"matchExpressions": [selector]},
        "rescue": {"maxGrowth": 20},
        // Pods this small die quickly, and would be repaired for having no room for a JVM.
        "checks": {"heap-over-limit": "warn"},
    });
    lab.cluster().kubectl_apply(&policy("row", &spec)).success();

    for name in &names {
        let job = lab.job(name);
        eventually("the policy to apply", PATIENCE, || {
            (job.new_limit(SHAPE) == SHAPE.limit_mib).then_some(())
        });
        let executors = job.start::<4>(SHAPE);
        for (turn, &[size, next]) in SIZES.array_windows().enumerate() {
            executors[turn].run_out_of_memory();
            job.wait_until_seen();
            assert_eq!(job.new_limit(SHAPE), next, "after {}", executors[turn].ended());
            for survivor in &executors[turn + 1..] {
                assert_eq!(survivor.resized_from(size), next);
            }
        }
    }
}
