//! What a kubelet and the scheduler would write of a pod, as patches of its status.

use serde_json::{Value, json};

use crate::support::objects::spark_container;

pub fn running(pod: &Value) -> Value {
    status(pod, "Running", &json!({"running": {}}))
}

pub fn ended(pod: &Value, code: i32, reason: &str) -> Value {
    let now = jiff::Timestamp::now();
    status(
        pod,
        "Failed",
        &json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": now}}),
    )
}

pub fn oom_killed(pod: &Value) -> Value {
    ended(pod, 137, "OOMKilled")
}

pub fn unschedulable(since: jiff::Timestamp) -> Value {
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": since});
    json!({"status": {"conditions": [condition]}})
}

fn status(pod: &Value, phase: &str, state: &Value) -> Value {
    let container = spark_container(pod);
    let container = json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": phase == "Running",
        "restartCount": 0,
        "resources": container["resources"],
        "state": state,
    });
    json!({"status": {"phase": phase, "containerStatuses": [container]}})
}
