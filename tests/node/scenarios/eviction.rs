//! An evicted container ends with exit 137 too, and more memory would not help it.

use crate::lab::{Lab, Shape, limit_mib};
use crate::support::{PATIENCE, assert_contains, eventually};

pub fn a_full_disk_is_no_kill(lab: &mut Lab) {
    let lab = lab.with_sparkfit("rescue=true");
    let job = lab.job("disk");
    let [victim, survivor] = job.start(Shape::SMALL_DISK);
    victim.tell("head -c 16M /dev/zero >/scratch/spill");
    let pod = eventually("an eviction", PATIENCE, || {
        Some(victim.pod()).filter(|pod| pod["status"]["reason"] == "Evicted")
    });
    assert_contains(pod["status"]["message"].as_str().unwrap(), "scratch");
    assert_eq!(victim.ended()["exitCode"], 137);

    job.wait_until_seen();
    job.why_says(&["disk is running after 1 eviction", "[evicted]", "scratch", "Fix: "]);
    assert_eq!(job.new_limit(Shape::BURSTABLE), 192);
    assert_eq!(limit_mib(&survivor.pod()), Some(192));
    assert_eq!(job.kill_events(), []);

    let event = eventually("an Event about the eviction", PATIENCE, || {
        let events = lab.cluster().events("disk");
        let mut messages = events.iter().filter_map(|event| event["message"].as_str());
        messages.find(|message| message.contains("[evicted]")).map(String::from)
    });
    assert_contains(&event, "its emptyDir volume scratch outgrew its sizeLimit");
    assert_contains(&event, "sparkfit why disk -n disk");
}
