//! `sparkfit audit`. Its memory and speed on a large cluster are measured in the benchmark.

mod history;
mod jobs;
mod seeds;
mod waste;
mod week;

use std::fs;
use std::path::Path;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::harness::{Cluster, pods, submission};
use crate::policies::apply;
use crate::support::objects::{
    application, healthy_executor, kubeflow, merged, policy, throttled_executor,
};
use crate::support::{Output, PATIENCE, Process, assert_contains, eventually, repo_path, sparkfit};

const THROTTLED: &str = "spark.executor.cores=3\nspark.kubernetes.executor.request.cores=1\nspark.kubernetes.executor.limit.cores=2";
const KUBEFLOW: &str = "sparkoperator.k8s.io/v1beta2";

fn audit(kubeconfig: &Path, args: &[&str]) -> Output {
    Process::run(sparkfit().env("KUBECONFIG", kubeconfig).arg("audit").args(args), "")
}

/// The JSON of an audit that could read everything.
pub fn report(kubeconfig: &Path, args: &[&str]) -> Value {
    let output = audit(kubeconfig, &[args, &["--output=json"]].concat());
    assert_eq!(output.stderr, "");
    serde_json::from_str(&output.stdout).unwrap()
}

pub fn add_executors(
    cluster: &Cluster,
    namespace: &str,
    application: &str,
    pod: &Value,
    count: usize,
) {
    for index in 0..count {
        let metadata = json!({"name": format!("{application}-{index}"), "labels": {"spark-app-selector": application}});
        cluster.create(namespace, &merged(pod.clone(), &json!({"metadata": metadata}))).unwrap();
    }
}

pub fn add_node(cluster: &Cluster, cpu: &str, memory: &str) {
    let status = json!({"allocatable": {"cpu": cpu, "memory": memory}});
    let node = json!({"metadata": {"generateName": "node-"}, "status": status});
    cluster.api.create("/api/v1/nodes", &node).unwrap();
}

pub fn oom_kill(cluster: &Cluster, namespace: &str, pod: &str) {
    let state = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
    let container = json!({"name": "spark", "image": "spark", "imageID": "", "ready": false, "restartCount": 0, "state": state});
    let status = json!({"status": {"phase": "Failed", "containerStatuses": [container]}});
    cluster.api.patch(&format!("{}/{pod}/status", pods(namespace)), &status).unwrap();
}

/// A bad schedule with a run that it made, a good application, and a `CronJob` that starts Spark.
fn add_objects(cluster: &Cluster) {
    cluster.install_operator_crds();
    let create = |plural, object: Value, metadata: Value| {
        let path =
            format!("/apis/{}/namespaces/etl/{plural}", object["apiVersion"].as_str().unwrap());
        cluster.api.create(&path, &merged(object, &json!({"metadata": metadata}))).unwrap().body
    };
    let spec = |cores| {
        let executor = json!({"cores": cores, "coreRequest": "1", "coreLimit": "2", "memory": "4g", "instances": 2});
        json!({"type": "Scala", "mode": "cluster", "sparkVersion": "3.5.1", "executor": executor})
    };
    let schedule =
        application(KUBEFLOW, "ScheduledSparkApplication", &json!({"template": spec(4)}));
    let schedule = create("scheduledsparkapplications", schedule, json!({"name": "weekly"}));
    let owner = json!({"apiVersion": KUBEFLOW, "kind": schedule["kind"], "name": "weekly", "uid": schedule["metadata"]["uid"]});
    create(
        "sparkapplications",
        kubeflow(&spec(4)),
        json!({"name": "weekly-1", "ownerReferences": [owner]}),
    );
    create("sparkapplications", kubeflow(&spec(2)), json!({"name": "backfill"}));

    for (name, command) in
        [("report", "spark-submit --master local --driver-memory 4g a.jar"), ("backup", "tar c .")]
    {
        let container = json!({"name": "main", "image": "main", "command": ["sh", "-c", command], "resources": {"limits": {"cpu": "1", "memory": "2Gi"}}});
        let template = json!({"spec": {"restartPolicy": "Never", "containers": [container]}});
        let spec = json!({"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}});
        create("cronjobs", application("batch/v1", "CronJob", &spec), json!({"name": name}));
    }
}

#[test]
fn it_judges_what_is_running_or_stored_and_a_draft_policy() {
    let cluster = Cluster::start();
    cluster.namespace("etl");
    cluster.kubectl(&["label", "namespace", "etl", "team=data"], "").success();
    cluster.submit("default", &submission("batch", None, THROTTLED)).unwrap();
    add_executors(&cluster, "default", "batch", &throttled_executor(), 2);
    add_executors(&cluster, "default", "notebook", &throttled_executor(), 2);
    add_executors(&cluster, "default", "finished", &throttled_executor(), 1);
    let failed = json!({"status": {"phase": "Failed"}});
    cluster.api.patch(&format!("{}/finished-0/status", pods("default")), &failed).unwrap();
    // More than one page.
    add_executors(&cluster, "etl", "nightly", &healthy_executor(), 260);
    add_objects(&cluster);
    let _webhook = cluster.start_webhook(&[]);
    add_executors(&cluster, "default", "hungry", &healthy_executor(), 3);
    oom_kill(&cluster, "default", "hungry-0");
    oom_kill(&cluster, "default", "hungry-1");
    add_executors(&cluster, "default", "mended", &throttled_executor(), 2);

    let all = audit(&cluster.kubeconfig, &[]);
    assert_eq!((all.status.code(), &*all.stderr), (Some(1), ""));
    expect_file![repo_path("tests/fixtures/messages/audit.txt")].assert_eq(&all.stdout);

    let totals = &report(&cluster.kubeconfig, &["--by", "team"])["totals"];
    let row = |at: usize| {
        json!(["group", "jobs", "refused", "repaired", "oomKills"].map(|key| &totals[at][key]))
    };
    assert_eq!([row(0), row(1)], [json!(["(none)", 4, 1, 2, 2]), json!(["data", 4, 2, 0, 0])]);

    let draft = cluster.dir().join("draft.json");
    fs::write(&draft, policy("draft", &json!({"executor": {"maxCores": 1}})).to_string()).unwrap();
    let drafted = report(&cluster.kubeconfig, &["-n", "etl", "--policy", draft.to_str().unwrap()]);
    let nightly = &drafted["applications"][0];
    assert_eq!(
        [&nightly["application"], &nightly["verdict"], &nightly["findings"][0]["policy"]],
        ["nightly", "refused", "draft"]
    );

    // Its executors are healthy now, but those of its next run will not be.
    fs::write(&draft, policy("draft", &json!({"action": "deny"})).to_string()).unwrap();
    let drafted =
        report(&cluster.kubeconfig, &["-n", "default", "--policy", draft.to_str().unwrap()]);
    let mended = &drafted["applications"][2];
    assert_eq!([&mended["job"], &mended["verdict"]], ["mended", "refused"]);

    what_people_wrote_stays_text(&cluster);
    a_kill_is_explained_after_its_pods_are_gone(&cluster);
}

fn a_kill_is_explained_after_its_pods_are_gone(cluster: &Cluster) {
    cluster.api.delete(&pods("default")).unwrap();
    eventually("the kills in the job's history", PATIENCE, || {
        let ended =
            report(&cluster.kubeconfig, &["-n", "default", "--since", "1h"])["ended"].take();
        let hungry = ended.as_array()?.iter().find(|job| job["job"] == "hungry")?;
        let told =
            [&hungry["verdict"], &hungry["history"]["oomKills"], &hungry["findings"][0]["check"]];
        (json!(told) == json!(["warned", 2, "oom-killed"])).then_some(())
    });
}

fn what_people_wrote_stays_text(cluster: &Cluster) {
    let (markup, now) = ("<img src=x onerror=\"a()\">\u{1b}[2J", jiff::Timestamp::now());
    let run = json!({"application": markup, "started": now, "user": markup, "verdict": "refused", "checks": ["invalid-value"]});
    let note = json!({"at": now, "verdict": "refused", "check": "invalid-value", "message": markup, "fix": markup});
    let record = json!({
        "apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkJobRecord",
        "metadata": {"name": sparkfit::jobs::record_name(markup)},
        "job": markup, "lastSeen": now, "runs": [run], "findings": [note],
    });
    cluster
        .api
        .create("/apis/sparkfit.dev/v1alpha1/namespaces/etl/sparkjobrecords", &record)
        .unwrap();
    let shown = |format| {
        audit(&cluster.kubeconfig, &["-n", "etl", "--since=1h", "--by=<u>", "-o", format]).stdout
    };

    let page = shown("html");
    assert_eq!(
        page.matches("&#60;img src=x").count(),
        4,
        "the job, the user, the message and the fix"
    );
    assert!(["<img", "<u>", "<script", "://"].iter().all(|part| !page.contains(part)), "{page}");
    let text = shown("text");
    assert!(text.contains("<img src=x") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn what_it_may_not_read_is_named_and_is_never_a_pass() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&["--mode=warn"]);
    cluster.submit("default", &submission("job", None, "")).unwrap();
    assert_contains(
        &audit(&cluster.kubeconfig, &["-n", "absent"]).stderr,
        "there is no namespace absent",
    );

    let kubeconfig = cluster.kubeconfig_for("default", "default");
    let binding = [
        "create",
        "clusterrolebinding",
        "auditor",
        "--clusterrole=auditor",
        "--serviceaccount=default:default",
    ];
    cluster.kubectl(&binding, "").success();
    let needed = [
        "pods",
        "configmaps",
        "limitranges",
        "resourcequotas",
        "sparkresourcepolicies",
        "sparkjobrecords",
        "cronjobs",
    ];
    let without = |forbidden: &str| {
        let others = [
            "namespaces",
            "nodes",
            "deployments",
            "statefulsets",
            "daemonsets",
            "replicasets",
            "replicationcontrollers",
            "jobs",
        ];
        let resources: Vec<_> =
            needed.iter().chain(&others).filter(|&&it| it != forbidden).collect();
        let rule = json!({"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]});
        let auditor = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "auditor"}, "rules": [rule]});
        cluster.kubectl_apply(&auditor).success();
        audit(&kubeconfig, &["-n", "default", "--since", "1d"])
    };
    for resource in needed {
        let output = without(resource);
        assert_eq!(output.status.code(), Some(2), "{resource}");
        assert_contains(&output.stderr, &format!("resource \"{resource}\""));

        let mut check = sparkfit();
        check.env("KUBECONFIG", &kubeconfig).args([
            "check",
            "--cluster",
            "--",
            "spark-submit",
            "a.jar",
        ]);
        let checked = Process::run(&mut check, "");
        if ["limitranges", "resourcequotas", "sparkresourcepolicies"].contains(&resource) {
            assert_eq!(checked.status.code(), Some(2), "{resource}");
            assert_contains(&checked.stderr, &format!("resource \"{resource}\""));
        } else {
            checked.success();
        }
    }
    assert_contains(&without("nodes").success(), "Judged without nodes");
    assert_contains(&without("namespaces").success(), "Judged without namespaces");

    let selector = json!({"matchLabels": {"team": "other"}});
    apply(&cluster, "other", &json!({"namespaceSelector": selector, "executor": {"minCores": 2}}));
    let undecided = without("namespaces");
    assert_eq!(undecided.status.code(), Some(2));
    assert_contains(&undecided.stderr, "policy other selects by team");
    assert_contains(&without("nothing").success(), "0 would be refused");
}

#[test]
fn with_the_view_role_it_audits_the_contexts_namespace_and_says_so() {
    let cluster = seeds::cluster();
    cluster.namespace("etl");
    add_executors(&cluster, "etl", "own", &healthy_executor(), 1);
    add_executors(&cluster, "default", "foreign", &throttled_executor(), 1);
    cluster.kubectl_apply(&policy("small", &json!({"executor": {"maxCores": 1}}))).success();
    let held_back = json!({"verdict": "warned", "would": "refused"});
    seeds::store(&cluster, "etl", &seeds::record("own", &[seeds::run("own-0", 5, &held_back)]));

    let _aggregator = cluster.start_controller_manager("clusterrole-aggregation");
    let bind = ["create", "rolebinding", "v", "-n=etl", "--clusterrole=view"];
    cluster.kubectl(&[&bind[..], &["--serviceaccount=etl:default"]].concat(), "").success();
    let kubeconfig = cluster.kubeconfig_for("etl", "default");
    let output = eventually("the view role to be aggregated", PATIENCE, || {
        let output = audit(&kubeconfig, &["--since=1d"]);
        output.stdout.contains("its last run").then_some(output)
    });
    assert_contains(&output.stdout, "Audited only the context's namespace, etl,");
    assert_contains(&output.stdout, "1 would be refused, 0 repaired, of what could be read.");
    assert_contains(&output.stdout, "Judged without nodes");
    assert!(!output.stdout.contains("foreign"), "{}", output.stdout);
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&output.stderr, "Judged without sparkresourcepolicies");

    let elsewhere = audit(&cluster.kubeconfig_for("default", "default"), &[]);
    assert_eq!(elsewhere.status.code(), Some(2));
    assert_contains(&elsewhere.stderr, "cannot list pods");
}
