//! How far a job may grow.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::run::{Run, memory, rescuing, small};
use super::{record_path, status, wait_for_record};
use crate::support::objects::policy;
use crate::support::{PATIENCE, eventually};

#[test]
fn a_tight_quota_keeps_all_executors() {
    let site = rescuing();
    let run = Run::new(&site, "quota");
    run.cluster.quota(run.job, "memory", &json!({"hard": {"limits.memory": "5000Mi"}}));
    let [first, survivors @ ..] = [(); 4].map(|()| run.start(small()));
    // No controller runs here to give back what a dead pod held.
    let status = format!("/api/v1/namespaces/{}/resourcequotas/memory/status", run.job);
    run.cluster
        .api
        .patch(&status, &json!({"status": {"used": {"limits.memory": "2688Mi"}}}))
        .unwrap();
    run.kill(&first);
    for survivor in survivors {
        run.resized(&survivor, "1250Mi");
    }
    // Had both replicas resized a pod, it would have been charged twice.
    assert_eq!(
        run.cluster.api.get(&status).unwrap().body["status"]["used"]["limits.memory"],
        "3750Mi"
    );
    run.gives("1250Mi");
    run.create(small());
    run.event_says("Capped", "quota");
}

#[test]
fn a_size_that_no_node_takes_is_given_up() {
    let site = rescuing();
    let run = Run::new(&site, "stuck");
    run.kill(&run.start(small()));
    let grown = run.create(small());
    assert_eq!(memory(&grown), ["1664Mi"; 2]);
    run.set_status(
        &grown,
        &status::unschedulable(Timestamp::now() - SignedDuration::from_secs(298)),
    );
    run.gives("896Mi");
    run.event_says("Capped", "1664 MiB");
}

#[test]
fn a_limit_range_and_a_bound_on_the_application_cap_it() {
    let site = rescuing();
    let run = Run::new(&site, "bounded");
    let limits = json!([{"type": "Container", "max": {"memory": "1400Mi"}}]);
    let range = json!({"metadata": {"name": "memory"}, "spec": {"limits": limits}});
    run.cluster.api.create(&format!("/api/v1/namespaces/{}/limitranges", run.job), &range).unwrap();
    let [first, _survivor] = [(); 2].map(|()| run.start(small()));
    run.kill(&first);
    run.gives("1400Mi");

    let only_here = json!({"matchLabels": {"kubernetes.io/metadata.name": run.job}});
    let bound = json!({"namespaceSelector": only_here, "application": {"maxMemory": "2400Mi"}});
    run.cluster.kubectl_apply(&policy("whole-job", &bound)).success();
    run.gives("1200Mi");
}

#[test]
fn a_forged_record_lifts_no_cap_and_a_deleted_one_is_forgotten() {
    let site = rescuing();
    let run = Run::new(&site, "forged");
    run.kill(&run.start(small()));
    wait_for_record(run.cluster, run.job, run.job, "896Mi");
    let path = record_path(run.job, run.job);
    let forgery = json!([{"op": "replace", "path": "/kills/0/limit", "value": "4Ti"}]);
    run.cluster.api.patch(&path, &forgery).unwrap();
    run.gives("2688Mi");
    // A replica that has yet to write the kill may store the record again.
    eventually("the kill to be forgotten", PATIENCE, || {
        let _ = run.cluster.api.delete(&path);
        run.is_giving("896Mi").then_some(())
    });
}

#[test]
fn a_node_and_a_bound_on_the_pod_cap_it() {
    let site = rescuing();
    let run = Run::new(&site, "leak");
    run.kill(&run.start(small()));
    run.kill(&run.start(small()));
    let node = json!({"metadata": {"name": "only"}, "status": {"allocatable": {"cpu": "4", "memory": "2Gi"}}});
    run.cluster.api.create("/api/v1/nodes", &node).unwrap();
    run.gives("2Gi");
    site.set_policy("small", Some(&json!({"executor": {"maxMemory": "1500Mi"}})));
    run.gives("1500Mi");
}
