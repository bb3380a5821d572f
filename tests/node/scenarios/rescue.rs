//! One executor is killed, and another gets more memory while it runs.

use serde_json::json;

use crate::harness::pods;
use crate::lab::{Job, Lab, Shape, container_status};
use crate::support::{PATIENCE, assert_contains, eventually};

pub fn a_burstable_executor_grows_in_place(lab: &mut Lab) {
    is_rescued(&lab.with_sparkfit("rescue=true").job("burstable"), Shape::BURSTABLE);
}

pub fn a_guaranteed_executor_grows_in_place(lab: &mut Lab) {
    is_rescued(&lab.with_sparkfit("rescue=true").job("guaranteed"), Shape::GUARANTEED);
}

pub fn an_executor_with_a_sidecar_grows_in_place(lab: &mut Lab) {
    let shape = Shape { sidecar_mib: Some(32), ..Shape::BURSTABLE };
    is_rescued(&lab.with_sparkfit("rescue=true").job("sidecar"), shape);
}

pub fn is_rescued(job: &Job, shape: Shape) {
    let grown = [448, 448 + shape.sidecar_mib.unwrap_or(0)];
    let [victim, survivor] = job.start(shape);
    victim.fill(300);
    assert!(!victim.survives());

    assert_eq!(survivor.resized_from(192), 448);
    assert_eq!(survivor.memory_max(), grown);
    assert_eq!(survivor.request_mib(), if shape.guaranteed { 448 } else { 192 });
    survivor.fill(300);
    assert!(survivor.survives());
    assert_contains(&job.event("Warned"), "192 MiB");

    victim.delete();
    let [replacement] = job.start(shape);
    assert_eq!(replacement.memory_max(), grown);
}

pub fn a_deferred_resize_is_reported_and_applies_once_there_is_room(lab: &mut Lab) {
    let lab = lab.with_sparkfit("rescue=true");
    let (job, api) = (lab.job("deferred"), &lab.cluster().api);
    // The victim leaves 192 MiB, and the survivor will ask for 256 more.
    let rest = json!({"requests": {"memory": format!("{}Mi", lab.allocatable_mib() - 2 * 192)}});
    let filler = json!({"name": "filler", "image": "node.test/pause:1", "resources": rest});
    job.create(&json!({"metadata": {"name": "filler"}, "spec": {"hostNetwork": true, "containers": [filler]}}));
    let filler = format!("{}/filler", pods(&job.name));
    let [victim, survivor] = job.start(Shape::GUARANTEED);
    eventually("the node to be full", PATIENCE, || {
        container_status(&api.get(&filler).unwrap().body)["state"]["running"]
            .is_object()
            .then_some(())
    });

    victim.run_out_of_memory();
    let pending = eventually("the kubelet to put the resize off", PATIENCE, || {
        let pod = survivor.pod();
        let mut conditions = pod["status"]["conditions"].as_array()?.iter();
        conditions.find(|condition| condition["type"] == "PodResizePending").cloned()
    });
    assert_eq!(pending["reason"], "Deferred");
    assert_eq!(survivor.memory_max(), [192; 2]);
    // The figures that follow the colon change as pods come and go.
    let (reason, _) = pending["message"].as_str().unwrap().split_once(':').unwrap();
    assert_contains(&job.event("NotResized"), reason);

    api.delete(&filler).unwrap();
    assert_eq!(survivor.resized_from(192), 448);
    assert_eq!(survivor.memory_max(), [448; 2]);
}
