//! Grown pods, the real scheduler, and other schedulers' pods.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::run::{Run, guaranteed, memory, rescuing, small};
use super::status;
use crate::support::objects::merged;
use crate::support::{PATIENCE, eventually};

/// Waits until the scheduler finds no node for this reason, and then makes that this long ago.
pub fn wait(run: Run, pod: &Value, reason: &str, seconds: i64) {
    eventually("the pod to be unschedulable", PATIENCE, || {
        run.current(pod)["status"]["conditions"][0]["message"]
            .as_str()?
            .contains(reason)
            .then_some(())
    });
    let since = Timestamp::now() - SignedDuration::from_secs(seconds);
    run.set_status(pod, &json!([{"op": "replace", "path": "/status/conditions/0/lastTransitionTime", "value": since}]));
}

fn scheduled(run: Run, pod: &Value) -> Value {
    eventually("the pod to be scheduled", PATIENCE, || {
        Some(run.current(pod)).filter(|pod| pod["spec"]["nodeName"].is_string())
    })
}

#[test]
fn a_grown_pod_that_no_node_has_room_for_gives_back_its_request_for_this_run_only() {
    let site = rescuing();
    let _scheduler = site.cluster().start_scheduler();
    for (job, pod, seconds, after) in [
        ("burstable", small(), 118, ["896Mi", "1664Mi"]),
        ("guaranteed", guaranteed(), 298, ["896Mi"; 2]),
    ] {
        let run = Run::new(&site, job);
        run.kill(&run.start(pod.clone()));
        run.cluster.node(job, "8", "4Gi", &json!({"metadata": {"labels": {"pool": job}}}));
        let here = json!({"spec": {"nodeSelector": {"pool": job}}});
        let filler = json!({"kind": "Pod", "metadata": {"name": "filler"}, "spec": {"containers": [
            {"name": "main", "image": "main", "resources": {"requests": {"memory": "3Gi"}}},
        ]}});
        scheduled(run, &run.cluster.create(job, &merged(filler, &here)).unwrap().body);

        let pod = merged(pod, &here);
        let grown = run.create(pod.clone());
        assert_eq!(memory(&grown), ["1664Mi"; 2]);
        wait(run, &grown, "Insufficient memory", seconds);
        assert_eq!(memory(&scheduled(run, &grown)), after);
        run.event_says("Capped", "no node had room for a request of 1664 MiB");
        assert_eq!(memory(&run.create(pod.clone())), after);
        assert_eq!(memory(&run.named("next").create(pod)), ["1664Mi"; 2]);
        assert_eq!(memory(&run.current(&grown)), after);
    }

    let run = Run::new(&site, "cpu");
    run.kill(&run.start(small()));
    run.cluster.node("busy", "100m", "64Gi", &json!({"metadata": {"labels": {"pool": "busy"}}}));
    let waiting = run.create(merged(small(), &json!({"spec": {"nodeSelector": {"pool": "busy"}}})));
    wait(run, &waiting, "Insufficient cpu", 600);
    // A later kill shows that both replicas have seen the wait.
    run.kill(&run.named("other").start(small()));
    assert_eq!(memory(&run.current(&waiting)), ["1664Mi"; 2]);
    assert_eq!(memory(&run.create(small()))[0], memory(&run.named("next").create(small()))[0]);
}

#[test]
fn a_pod_of_a_gang_or_of_kueue_grows_only_its_limit_and_kueues_are_never_resized() {
    let site = rescuing();
    let marks = [
        ("kueue", json!({"labels": {"kueue.x-k8s.io/managed": "true"}})),
        ("yunikorn", json!({"annotations": {"yunikorn.apache.org/task-group-name": "executors"}})),
        ("volcano", json!({"annotations": {"scheduling.k8s.io/group-name": "job"}})),
    ];
    let [kueue, gangs @ ..] = marks.map(|(job, metadata)| {
        let (run, pod) = (Run::new(&site, job), merged(small(), &json!({"metadata": metadata})));
        let [first, survivor] = [(); 2].map(|()| run.start(pod.clone()));
        run.kill(&first);
        assert_eq!(memory(&run.create(pod)), ["896Mi", "1664Mi"], "{job}");
        (run, survivor)
    });
    for (run, survivor) in gangs {
        assert_eq!(memory(&run.resized(&survivor, "1664Mi")), ["896Mi", "1664Mi"]);
    }
    assert_eq!(memory(&kueue.0.current(&kueue.1)), ["896Mi"; 2]);
}

#[test]
fn a_resize_counts_only_once_a_status_confirms_it() {
    let site = rescuing();
    let run = Run::new(&site, "deferred");
    let [first, survivor] = [(); 2].map(|()| run.start(guaranteed()));
    run.kill(&first);
    let resized = run.unconfirmed_resize(&survivor, "1664Mi");
    let message = "Node didn't have enough resource: memory";
    let pending = json!({"type": "PodResizePending", "status": "True", "reason": "Deferred", "message": message});
    run.set_status(&resized, &json!({"status": {"conditions": [pending]}}));
    run.event_says("NotResized", &format!("is Deferred: {message}"));
    let counted = || site.metric("sparkfit_rescue_resizes_total", &[("result", "resized")]);
    assert_eq!(counted(), 0.0);

    run.set_status(
        &resized,
        &merged(status::running(&resized), &json!({"status": {"conditions": []}})),
    );
    eventually("the resize to be counted", PATIENCE, || (counted() > 0.0).then_some(()));
    assert_eq!(counted(), 1.0);
}
