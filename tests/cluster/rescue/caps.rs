//! How far a job may grow.

use serde_json::json;
use sparkfit::amount::{Amount, Memory};

use super::run::{Run, memory, rescuing, small};
use super::{record_path, wait_for_record};
use crate::harness::{pods, submission};
use crate::support::objects::{merged, policy};
use crate::support::{PATIENCE, eventually};

/// With the real quota controller, which gives back what a dead pod held.
#[test]
fn growth_leaves_a_shared_quota_to_every_running_application() {
    let site = rescuing();
    let _controller = site.cluster().start_controller_manager("resourcequota");
    // Ten executors hold 8,960 MiB.
    for (namespace, hard, grown) in [("full", "8960Mi", "896Mi"), ("roomy", "10560Mi", "1096Mi")] {
        let first = Run::new(&site, namespace);
        first.cluster.quota(namespace, "memory", &json!({"hard": {"limits.memory": hard}}));
        let of_job = |job: &str| {
            let labels = json!({"sparkfit.dev/job": job});
            merged(small(), &json!({"metadata": {"labels": labels}}))
        };
        let runs = [(first, 4), (first.named("second"), 4), (first.named("healthy"), 2)];
        let [a, b, neighbour] = runs
            .map(|(run, count)| (0..count).map(|_| run.start(of_job(run.id))).collect::<Vec<_>>());
        first.cluster.api.delete(&first.path(&neighbour[0])).unwrap();
        let quota = format!("/api/v1/namespaces/{namespace}/resourcequotas/memory");
        let used = |pods: u64| {
            eventually("the quota to be released", PATIENCE, || {
                let used =
                    first.cluster.api.get(&quota).unwrap().body["status"]["used"]["limits.memory"]
                        .take();
                (Memory::from_quantity(used.as_str()?)? <= Memory::mib(896 * pods + 800))
                    .then_some(())
            });
        };
        used(9);
        first.kill(&a[0]);
        first.kill(&b[0]);
        used(7);
        for (run, _) in runs {
            run.create(of_job(run.id));
        }
        first.event_says("Capped", "quota");
        let limits = first
            .cluster
            .api
            .list(&pods(namespace))
            .into_iter()
            .map(|pod| memory(&pod)[1].to_owned());
        let largest = limits.max_by_key(|limit| Memory::from_quantity(limit)).unwrap();
        assert!(Memory::from_quantity(&largest) <= Memory::from_quantity(grown), "{largest}");
        assert_eq!(largest == "896Mi", namespace == "full");
    }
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
fn a_request_fits_a_node_that_takes_the_pod_and_small_system_nodes_cap_nothing() {
    let site = rescuing();
    let run = Run::new(&site, "nodes");
    run.cluster.node("system", "2", "800Mi", &json!({}));
    site.settle();
    let settings = "spark.executor.memory=32g";
    let warnings =
        run.cluster.submit(run.job, &submission("large", None, settings)).unwrap().warnings;
    let warning = warnings.iter().find(|it| it.contains("[no-node-fits]")).unwrap();
    assert!(!warning.contains("--executor-memory"), "{warning}");
    run.kill(&run.start(small()));
    run.event_says("Warned", "Fix: --conf spark.executor.memoryOverhead=1152m");
    assert_eq!(memory(&run.create(small())), ["1664Mi"; 2]);

    let taint = json!({"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}});
    run.cluster.node("tainted", "8", "64Gi", &taint);
    run.cluster.node("general", "4", "1500Mi", &json!({}));
    eventually("the request to fit the node", PATIENCE, || {
        let pod = run.cluster.api.dry_run(&pods(run.job), &run.labelled(small())).unwrap().body;
        (memory(&pod) == ["1350Mi", "1664Mi"]).then_some(())
    });
    site.set_policy("small", Some(&json!({"executor": {"maxMemory": "1500Mi"}})));
    run.gives("1500Mi");
}
