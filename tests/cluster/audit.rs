//! `sparkfit audit`. Its memory and speed on a large cluster are measured in the benchmark.

use std::fs;
use std::path::Path;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::harness::{Cluster, submission};
use crate::support::objects::{healthy_executor, merged, policy, throttled_executor};
use crate::support::{Output, Process, assert_contains, repo_path, sparkfit};

fn audit(kubeconfig: &Path, args: &[&str]) -> Output {
    Process::run(sparkfit().env("KUBECONFIG", kubeconfig).arg("audit").args(args), "")
}

fn add_executors(cluster: &Cluster, namespace: &str, application: &str, pod: &Value, count: usize) {
    for index in 0..count {
        let metadata = json!({"name": format!("{application}-{index}"), "labels": {"spark-app-selector": application}});
        cluster.create(namespace, &merged(pod.clone(), &json!({"metadata": metadata}))).unwrap();
    }
}

#[test]
fn it_judges_running_applications_and_a_draft_policy() {
    let cluster = Cluster::start();
    cluster.namespace("etl");
    let throttled = "spark.executor.cores=3\nspark.kubernetes.executor.request.cores=1\nspark.kubernetes.executor.limit.cores=2";
    cluster.submit("default", &submission("batch", None, throttled)).unwrap();
    add_executors(&cluster, "default", "batch", &throttled_executor(), 2);
    add_executors(&cluster, "default", "notebook", &throttled_executor(), 2);
    add_executors(&cluster, "default", "finished", &throttled_executor(), 1);
    cluster
        .api
        .patch(
            "/api/v1/namespaces/default/pods/finished-0/status",
            &json!({"status": {"phase": "Failed"}}),
        )
        .unwrap();
    // More than one page.
    add_executors(&cluster, "etl", "nightly", &healthy_executor(), 260);

    let all = audit(&cluster.kubeconfig, &[]);
    assert_eq!((all.status.code(), &*all.stderr), (Some(1), ""));
    expect_file![repo_path("tests/fixtures/messages/audit.txt")].assert_eq(&all.stdout);
    assert_contains(
        &audit(&cluster.kubeconfig, &["--namespace", "etl"]).success(),
        "260 Spark pods in 1 application",
    );

    let draft = cluster.dir().join("draft.json");
    fs::write(&draft, policy("draft", &json!({"executor": {"maxCores": 1}})).to_string()).unwrap();
    let output = audit(
        &cluster.kubeconfig,
        &["-n", "etl", "-o", "json", "--policy", draft.to_str().unwrap()],
    );
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let nightly = &report["applications"][0];
    assert_eq!(
        [&nightly["application"], &nightly["verdict"], &nightly["findings"][0]["policy"]],
        ["nightly", "refused", "draft"]
    );
}

#[test]
fn it_says_what_it_may_not_read_and_exits_2_if_that_is_the_pods() {
    let cluster = Cluster::start();
    add_executors(&cluster, "default", "job", &healthy_executor(), 1);
    assert_contains(
        &audit(&cluster.kubeconfig, &["-n", "absent"]).stderr,
        "there is no namespace absent",
    );
    let kubeconfig = cluster.kubeconfig_for("default", "default");
    let forbidden = audit(&kubeconfig, &["-n", "default"]);
    assert_eq!(forbidden.status.code(), Some(2));
    assert_contains(&forbidden.stderr, "cannot list pods");

    cluster.kubectl(&["create", "role", "pods", "--verb=list", "--resource=pods"], "").success();
    cluster
        .kubectl(
            &["create", "rolebinding", "pods", "--role=pods", "--serviceaccount=default:default"],
            "",
        )
        .success();
    assert_contains(
        &audit(&kubeconfig, &["-n", "default"]).success(),
        "Judged without limitranges",
    );
}
