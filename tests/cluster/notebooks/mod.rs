//! A policy's `application` bounds in client mode, with two replicas of the chart.

mod real_spark;

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::{Cluster, Release, pods};
use crate::jobs::site::{Application, NAMESPACE, Site};
use crate::support::objects::{healthy_executor, merged};
use crate::support::{PATIENCE, Process, assert_contains, eventually, repo_path, sparkfit};

const GATE: &str = "sparkfit.dev/application-cap";
const HOLD: &str = "--set=holdExecutors=true";

fn capped(bounds: &Value) -> Site {
    let site = Site::start(Release::install(&[HOLD]));
    set_cap(&site, bounds);
    site
}

fn schedule(site: &Site) -> Process {
    site.cluster().node("large", "64", "256Gi", &json!({}));
    site.cluster().start_scheduler()
}

fn set_cap(site: &Site, bounds: &Value) {
    site.set_policy("cap", Some(&json!({"application": bounds})));
    site.settle();
}

fn is_held(pod: &Value) -> bool {
    pod["spec"]["schedulingGates"].as_array().into_iter().flatten().any(|gate| gate["name"] == GATE)
}

fn numbered(notebook: &Application, number: u32, fields: &Value) -> Value {
    let labels = json!({"spark-exec-id": number.to_string()});
    let metadata =
        json!({"metadata": {"name": format!("{}-exec-{number}", notebook.id), "labels": labels}});
    merged(merged(notebook.executor.clone(), &metadata), fields)
}

fn create(site: &Site, notebook: &Application, number: u32, fields: &Value) -> Value {
    site.cluster().create(NAMESPACE, &numbered(notebook, number, fields)).unwrap().body
}

fn path(notebook: &Application, number: u32) -> String {
    format!("{}/{}-exec-{number}", pods(NAMESPACE), notebook.id)
}

/// No kubelet would confirm that a scheduled pod has stopped.
fn delete(site: &Site, notebook: &Application, number: u32) {
    site.cluster().api.delete(&format!("{}?gracePeriodSeconds=0", path(notebook, number))).unwrap();
}

/// The numbers of the executors that are not held.
fn running(site: &Site, notebook: &Application) -> Vec<u32> {
    let all = site.cluster().spark_pods(NAMESPACE, "executor");
    let labels = all.iter().filter(|pod| !is_held(pod)).map(|pod| &pod["metadata"]["labels"]);
    let own = labels.filter(|labels| labels["spark-app-selector"] == notebook.id);
    let mut numbers: Vec<u32> =
        own.map(|it| it["spark-exec-id"].as_str().unwrap().parse().unwrap()).collect();
    numbers.sort_unstable();
    numbers
}

#[track_caller]
fn comes_to_run(site: &Site, notebook: &Application, numbers: &[u32]) {
    eventually(&format!("{numbers:?} to run"), PATIENCE, || {
        (running(site, notebook) == numbers).then_some(())
    });
}

/// What a command prints, on one line.
fn told(site: &Site, args: &[&str]) -> String {
    let mut command = sparkfit();
    command
        .env("KUBECONFIG", &site.cluster().kubeconfig)
        .args(args)
        .args(["--namespace", NAMESPACE]);
    Process::run(&mut command, "").stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn by_default_a_breach_is_told_once_with_the_setting_to_paste_and_nothing_is_held() {
    let site = Site::start(Release::install(&[]));
    set_cap(&site, &json!({"maxExecutors": 20, "maxCores": 7}));
    let notebook = site.client_mode("notebook", healthy_executor());
    for number in 1..=8 {
        assert!(!is_held(&create(&site, &notebook, number, &json!({}))));
    }
    let fix = "--conf spark.dynamicAllocation.maxExecutors=3";
    let record =
        site.record("notebook", |record| record["findings"][0]["check"] == "application-too-large");
    assert_eq!([&record["runs"][0]["verdict"], &record["findings"][0]["fix"]], ["warned", fix]);
    let events = eventually("an Event", PATIENCE, || {
        Some(site.cluster().events(NAMESPACE)).filter(|it| !it.is_empty())
    });
    assert_eq!(events.len(), 1);
    assert_contains(events[0]["message"].as_str().unwrap(), fix);
    assert_contains(&told(&site, &["why", "notebook"]), fix);
    assert_contains(&told(&site, &["audit"]), "application-too-large");
}

#[test]
fn executors_past_the_cap_wait_in_turn_through_crashes_and_changes_of_the_cap() {
    let mut site = capped(&json!({"maxExecutors": 3}));
    let _scheduler = schedule(&site);
    let notebook = site.client_mode("notebook", healthy_executor());
    let theirs = json!({"spec": {"schedulingGates": [{"name": "example.com/theirs"}]}});
    for number in 1..=9 {
        let fields = if number == 4 { &theirs } else { &json!({}) };
        assert!(is_held(&create(&site, &notebook, number, fields)) || number <= 3);
    }
    comes_to_run(&site, &notebook, &[1, 2, 3]);
    assert_contains(&told(&site, &["why", "notebook"]), "3 executors running, and 6 held");
    let record = site.record("notebook", |record| record["runs"][0]["reserved"]["executors"] == 3);
    assert_eq!(record["runs"][0]["reserved"]["memory"], "6144Mi");

    let acting = site.acting();
    site.release.kill([site.replicas.remove(acting)]);
    delete(&site, &notebook, 1);
    comes_to_run(&site, &notebook, &[2, 3, 4]);
    assert_eq!(
        site.cluster().api.get(&path(&notebook, 4)).unwrap().body["spec"]["schedulingGates"],
        theirs["spec"]["schedulingGates"]
    );

    site.restart(|site| delete(site, &notebook, 2));
    comes_to_run(&site, &notebook, &[3, 4, 5]);

    set_cap(&site, &json!({"maxExecutors": 1}));
    delete(&site, &notebook, 3);
    comes_to_run(&site, &notebook, &[4, 5, 6]);

    let within_10_seconds = |numbers: &[u32]| {
        eventually("gates to be lifted", Duration::from_secs(10), || {
            (running(&site, &notebook) == numbers).then_some(())
        });
    };
    site.set_policy("cap", Some(&json!({"application": {"maxMemory": "8Gi"}})));
    within_10_seconds(&[4, 5, 6, 7]);
    site.set_policy("cap", None);
    within_10_seconds(&[4, 5, 6, 7, 8, 9]);
}

#[test]
fn the_documented_command_frees_held_pods_with_no_sparkfit() {
    let cluster = Cluster::start();
    cluster.namespace(NAMESPACE);
    for (name, gates) in
        [("a", json!([{"name": GATE}])), ("b", json!([{"name": GATE}])), ("c", json!([]))]
    {
        let fields = json!({"metadata": {"name": name}, "spec": {"schedulingGates": gates}});
        cluster.create(NAMESPACE, &merged(healthy_executor(), &fields)).unwrap();
    }
    let docs = fs::read_to_string(repo_path("docs/notebooks.md")).unwrap();
    let patch = docs.split("--patch '").nth(1).unwrap().split('\'').next().unwrap();
    cluster
        .kubectl(&["patch", "-n", NAMESPACE, "--patch", patch, "pod/a", "pod/b", "pod/c"], "")
        .success();
    assert!(!cluster.spark_pods(NAMESPACE, "executor").iter().any(is_held));
}

#[test]
fn a_burst_of_200_runs_at_most_2_over_the_cap() {
    let site = capped(&json!({"maxExecutors": 3}));
    let _scheduler = schedule(&site);
    let (notebook, cluster) = (site.client_mode("burst", healthy_executor()), site.cluster());
    thread::scope(|scope| {
        for first in 1..=20 {
            let pods: Vec<_> = (first..=200)
                .step_by(20)
                .map(|number| numbered(&notebook, number, &json!({})))
                .collect();
            scope.spawn(move || {
                for pod in &pods {
                    cluster.create(NAMESPACE, pod).unwrap();
                }
            });
        }
    });
    // Once a later application's pod has been lifted, the first one's turn has come too.
    let later = site.client_mode("later", healthy_executor());
    for number in [1, 50] {
        create(&site, &later, number, &json!({}));
    }
    comes_to_run(&site, &later, &[1, 50]);
    let count = running(&site, &notebook).len();
    assert!((3..=5).contains(&count), "{count}");
}

#[test]
fn what_cannot_wait_or_is_not_enforced_is_never_held() {
    let mut site = capped(&json!({"maxExecutors": 2}));
    let notebook = site.client_mode("notebook", healthy_executor());
    for number in 1..=3 {
        create(&site, &notebook, number, &json!({}));
    }
    comes_to_run(&site, &notebook, &[1, 2]);
    let is_held_with = |site: &Site, application: &Application, fields: &Value| {
        is_held(
            &site
                .cluster()
                .api
                .dry_run(&pods(NAMESPACE), &numbered(application, 4, fields))
                .unwrap()
                .body,
        )
    };
    assert!(is_held_with(&site, &notebook, &json!({})));
    for fields in [
        json!({"metadata": {"labels": {"spark-exec-resourceprofile-id": "1"}}}),
        json!({"metadata": {"labels": {"kueue.x-k8s.io/managed": "true"}}}),
        json!({"metadata": {"annotations": {"yunikorn.apache.org/task-group-name": "executors"}}}),
        json!({"spec": {"nodeName": "chosen"}}),
    ] {
        assert!(!is_held_with(&site, &notebook, &fields), "{fields}");
    }
    let again = numbered(&notebook, 4, &json!({"spec": {"schedulingGates": [{"name": GATE}]}}));
    assert_eq!(
        site.cluster().api.dry_run(&pods(NAMESPACE), &again).unwrap().body["spec"]["schedulingGates"],
        json!([{"name": GATE}])
    );

    let submitted = site.cluster_mode("batch", healthy_executor(), "").unwrap();
    site.recorded(&submitted, "amounts");
    assert!((1..=3).all(|number| !is_held(&create(&site, &submitted, number, &json!({})))));

    let exemption =
        json!({"namespace": NAMESPACE, "checks": ["application-too-large"], "reason": "a trial"});
    for softener in [json!({"action": "warn"}), json!({"exemptions": [exemption]})] {
        site.set_policy(
            "cap",
            Some(&merged(json!({"application": {"maxExecutors": 2}}), &softener)),
        );
        site.settle();
        assert!(!is_held_with(&site, &notebook, &json!({})), "{softener}");
    }
    comes_to_run(&site, &notebook, &[1, 2, 3]);

    set_cap(&site, &json!({"maxExecutors": 2}));
    assert!(is_held(&create(&site, &notebook, 4, &json!({}))));
    site.release.upgrade(&[HOLD, "--set=mode=warn"]);
    site.restart(|_| {});
    assert!(!is_held(&create(&site, &notebook, 5, &json!({}))));
    comes_to_run(&site, &notebook, &[1, 2, 3, 4, 5]);
}

#[test]
fn its_account_may_lift_its_own_gate_and_change_nothing_else() {
    let release = Release::install(&[HOLD, "--set=rescue=true"]);
    let cluster = &release.cluster;
    cluster.namespace(NAMESPACE);
    let gates = json!({"metadata": {"name": "pod"}, "spec": {"schedulingGates": [{"name": "example.com/theirs"}, {"name": GATE}]}});
    let pod = cluster.create(NAMESPACE, &merged(healthy_executor(), &gates)).unwrap().body;
    let container = &pod["spec"]["containers"][0]["name"];
    let patch = |change: &Value, flag: &str| {
        let account = "--as=system:serviceaccount:sparkfit:sparkfit";
        cluster.kubectl(
            &["patch", "pod", "pod", "-n", NAMESPACE, account, flag, "-p", &change.to_string()],
            "",
        )
    };
    let without =
        |gate: &str| json!({"spec": {"schedulingGates": [{"name": gate, "$patch": "delete"}]}});
    let label = json!({"metadata": {"labels": {"new": "label"}}});
    eventually("the policy to apply", PATIENCE, || {
        patch(&label, "--dry-run=server").stderr.contains("may change nothing").then_some(())
    });
    for change in [
        without("example.com/theirs"),
        merged(without(GATE), &label),
        json!({"metadata": {"labels": {"spark-role": null}}}),
        json!({"metadata": {"annotations": {"new": "annotation"}}}),
        json!({"metadata": {"finalizers": ["example.com/keep"]}}),
        json!({"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "1"}]}}),
        json!({"spec": {"containers": [{"name": container, "image": "other"}]}}),
        json!({"spec": {"activeDeadlineSeconds": 1}}),
        json!({"spec": {"nodeSelector": {"pool": "other"}}}),
    ] {
        assert_contains(&patch(&change, "--dry-run=none").stderr, "denied request: sparkfit may");
    }
    patch(&without(GATE), "--dry-run=none").success();
    let resize = json!({"spec": {"containers": [{"name": container, "resources": {"limits": {"memory": "3Gi"}}}]}});
    // kubectl reads what it is about to patch.
    for command in [
        "role read --verb=get --resource=pods/resize",
        "rolebinding read --role=read --serviceaccount=sparkfit:sparkfit",
    ] {
        cluster
            .kubectl(&format!("create -n {NAMESPACE} {command}").split(' ').collect::<Vec<_>>(), "")
            .success();
    }
    patch(&resize, "--subresource=resize").success();
}
