//! A job has one row and one verdict, however many pods, objects and records tell of it.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::seeds::{self, assert_reads, entries, record, run, store};
use super::{add_executors, audit, oom_kill, report};
use crate::harness::{Cluster, pods, submission};
use crate::support::assert_contains;
use crate::support::objects::{healthy_executor, kubeflow, merged};

fn named(pod: Value, name: &str) -> Value {
    merged(pod, &json!({"metadata": {"labels": {"spark-app-name": name}}}))
}

fn add_driver(cluster: &Cluster, id: &str, name: &str) {
    let [pod, settings] = submission(id, None, "");
    cluster.submit("default", &[named(pod, name), settings]).unwrap();
}

fn add_object(cluster: &Cluster, name: &str, cores: u32) {
    let executor = json!({"cores": cores, "coreRequest": "1", "coreLimit": "2", "memory": "4g"});
    let spec = json!({"type": "Scala", "mode": "cluster", "executor": executor});
    let object = merged(kubeflow(&spec), &json!({"metadata": {"name": name}}));
    let path = "/apis/sparkoperator.k8s.io/v1beta2/namespaces/default/sparkapplications";
    cluster.api.create(path, &object).unwrap();
}

#[test]
fn a_job_is_listed_once_and_as_its_newest_run_is() {
    let cluster = seeds::cluster();
    cluster.install_operator_crds();
    for (id, name) in [("died", "died"), ("old", "mended-20270101"), ("first", "rerun")] {
        add_driver(&cluster, id, name);
        oom_kill(&cluster, "default", id);
    }
    add_object(&cluster, "edited-2027-01-01", 4);
    add_object(&cluster, "spoiled-2027-01-01", 2);
    // Creation times are whole seconds.
    sleep(Duration::from_secs(1));
    add_driver(&cluster, "new", "mended-20270102");
    let succeeded = json!({"status": {"phase": "Succeeded"}});
    cluster.api.patch(&format!("{}/new/status", pods("default")), &succeeded).unwrap();
    let later = json!({"started": seeds::hours_ago(0)});
    store(&cluster, "default", &record("rerun", &[run("second", 0, &later)]));
    add_object(&cluster, "edited-2027-01-02", 2);
    add_object(&cluster, "spoiled-2027-01-02", 4);

    for day in 1..=3 {
        let pod = named(healthy_executor(), &format!("clicks-2027-01-0{day}"));
        add_executors(&cluster, "default", &format!("clicks{day}"), &pod, 2);
    }
    add_object(&cluster, "clicks", 2);
    store(&cluster, "default", &record("clicks", &[run("clicks0", 5, &json!({}))]));
    let grown = json!({"sparkfit.dev/rescued": "1536Mi", "sparkfit.dev/repaired": "memory limit"});
    let grown = merged(healthy_executor(), &json!({"metadata": {"annotations": grown}}));
    add_executors(&cluster, "default", "saved", &grown, 1);

    let text = audit(&cluster.kubeconfig, &["--since=1d"]).stdout;
    for (job, state) in [
        ("died", "failed"),
        ("rerun", "admitted"),
        ("edited", "admitted"),
        ("spoiled", "would be refused"),
        ("clicks", "admitted"),
        ("saved", "rescued"),
    ] {
        assert_reads(&text, job, state);
    }
    assert!(!text.contains("mended"), "{text}");
    assert_contains(&text, "6 pods, SparkApplication");
    assert_contains(&text, "1 would be refused, 0 repaired.");

    let report = report(&cluster.kubeconfig, &["--since=1d"]);
    let clicks = entries(&report, "clicks");
    assert_eq!(clicks.iter().filter(|it| !it["history"].is_null()).count(), 1);
    assert_eq!(report["totals"][0]["reserved"]["millicores"], 7 * 500, "the pods that exist");
}

#[test]
fn it_says_what_keeps_a_job_waiting_and_what_was_evicted() {
    let cluster = seeds::cluster();
    let set_status = |pod: &str, status: Value| {
        let path = format!("{}/{pod}/status", pods("default"));
        cluster.api.patch(&path, &json!({"status": status})).unwrap();
    };
    add_executors(&cluster, "default", "stuck", &healthy_executor(), 1);
    let reason = "0/3 nodes are available: 3 Insufficient cpu.";
    let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": reason, "lastTransitionTime": seeds::hours_ago(0)});
    set_status("stuck-0", json!({"conditions": [unschedulable]}));
    add_driver(&cluster, "spilled", "spilled");
    let message = "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.";
    set_status("spilled", json!({"phase": "Failed", "reason": "Evicted", "message": message}));
    add_driver(&cluster, "starved", "starved");
    set_status("starved", json!({"phase": "Running"}));
    cluster.quota("default", "small", &json!({"hard": {"requests.cpu": "2"}}));
    let used = json!({"status": {"used": {"requests.cpu": "1500m"}}});
    cluster.api.patch("/api/v1/namespaces/default/resourcequotas/small/status", &used).unwrap();

    let text = audit(&cluster.kubeconfig, &[]).stdout;
    for (job, state, check) in [
        ("stuck", "waiting", "stuck-pending"),
        ("spilled", "failed", "evicted"),
        ("starved", "waiting", "quota-full"),
    ] {
        assert_reads(&text, job, state);
        let details = text.split("\n\n").find(|it| it.starts_with(&format!("default/{job}:")));
        let (_, finding) = details.unwrap().split_once(&format!("[{check}]")).expect(&text);
        assert_contains(finding, "Fix: ");
    }
}
