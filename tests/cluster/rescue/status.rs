//! What a kubelet and the scheduler would write of a pod, as patches of its status.
//!
//! Like a kubelet, each reports the resources in the spec of the pod that it is given. So `running`
//! of a resized pod confirms the resize, and `ended` of one shows a size that it may never have had.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::objects::spark_container;

pub fn running(pod: &Value) -> Value {
    status(pod, &json!({"running": {"startedAt": started_at(pod)}}))
}

/// The first report of a container's end, in which the pod's phase is still `Running`.
pub fn ended(pod: &Value, code: i32, reason: &str) -> Value {
    let end = json!({"exitCode": code, "reason": reason, "startedAt": started_at(pod), "finishedAt": Timestamp::now()});
    status(pod, &json!({"terminated": end}))
}

pub fn oom_killed(pod: &Value) -> Value {
    ended(pod, 137, "OOMKilled")
}

/// An OOM kill that the container runtime missed, which looks like any other SIGKILL.
pub fn killed_as_error(pod: &Value) -> Value {
    ended(pod, 137, "Error")
}

/// What follows `ended`, unless a sidecar goes on running.
pub fn failed() -> Value {
    json!({"status": {"phase": "Failed"}})
}

fn started_at(pod: &Value) -> &Value {
    &pod["metadata"]["creationTimestamp"]
}

fn status(pod: &Value, state: &Value) -> Value {
    let container = spark_container(pod);
    let container = json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "containerID": format!("containerd://{}", pod["metadata"]["uid"].as_str().unwrap()),
        "ready": state["running"].is_object(),
        "restartCount": 0,
        "allocatedResources": container["resources"]["requests"],
        "resources": container["resources"],
        "state": state,
    });
    json!({"status": {"phase": "Running", "containerStatuses": [container]}})
}
