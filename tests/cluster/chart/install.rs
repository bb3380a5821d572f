//! Installing and uninstalling.

use serde_json::json;

use crate::harness::release::{CONFIGURATIONS, Release, SECRET};
use crate::harness::{Cluster, Spark, pods};
use crate::support::repo_path;

const THROTTLED: [(&str, &str); 3] = [
    ("spark.executor.cores", "4"),
    ("spark.kubernetes.executor.request.cores", "2"),
    ("spark.kubernetes.executor.limit.cores", "2"),
];

fn assert_only_the_crds_are_left(cluster: &Cluster) {
    for path in [CONFIGURATIONS[0], CONFIGURATIONS[1], SECRET] {
        assert_eq!(cluster.api.get(path).unwrap_err().code, 404, "{path}");
    }
    let crds = ["get", "crd", "sparkresourcepolicies.sparkfit.dev", "sparkjobrecords.sparkfit.dev"];
    cluster.kubectl(&crds, "").success();
}

#[test]
fn the_chart_refuses_a_real_spark_submit_and_uninstalls_cleanly() {
    let release = Release::install(&[]);
    let cluster = &release.cluster;
    let replicas = release.start::<2>();
    release.wait_until_called();

    let submitted = Spark::V3_5.submit(cluster, "default", THROTTLED);
    assert_eq!(submitted.status.code(), Some(1));
    assert!(submitted.stderr.contains("[cores-over-limit]"));
    assert_eq!(cluster.api.list(&pods("default")).len(), 0);
    for replica in &replicas {
        let log = replica.process.stderr();
        assert!(!log.contains("forbidden"), "a right is missing: {log}");
    }

    // The replicas outlive their release by a moment, and must not bring the Secret back.
    let uninstall = ["uninstall", "sparkfit", "--namespace=sparkfit"];
    cluster.helm(&uninstall).success();
    assert_only_the_crds_are_left(cluster);
}

#[test]
fn in_warn_mode_the_same_job_is_admitted() {
    let release = Release::install(&["--set=mode=warn"]);
    let [replica] = release.start();
    release.wait_until_called();
    let submitted = Spark::V3_5.submit(&release.cluster, "default", THROTTLED);
    submitted.success();
    assert!(replica.process.stderr().contains("cores-over-limit"));
}

#[test]
fn install_yaml_applies_with_a_restricted_pod_and_narrow_rights_and_deletes_by_label() {
    // Its Service is a ClusterIP, so nothing here may match a hook.
    let cluster = Cluster::start();
    let file = format!("-f={}", repo_path("manifests/install.yaml").display());
    let applied = cluster.kubectl(&["apply", &file], "");
    assert_eq!(applied.stderr, "", "no warning, from Pod Security either");
    applied.success();

    let path = "/apis/apps/v1/namespaces/sparkfit/deployments/sparkfit";
    let spec = &cluster.api.get(path).unwrap().body["spec"]["template"]["spec"];
    let mut pod = json!({"metadata": {"name": "replica"}, "spec": spec});
    cluster.api.dry_run(&pods("sparkfit"), &pod).unwrap();
    pod["spec"]["securityContext"].take();
    let refusal = cluster.api.dry_run(&pods("sparkfit"), &pod).unwrap_err();
    assert!(refusal.message.contains("restricted"), "{refusal:?}");

    for (action, answer) in [
        ("get secret/sparkfit-certificates", "yes\n"),
        ("get secret/other", "no\n"),
        ("list secrets", "no\n"),
        ("create secrets", "no\n"),
        ("patch mutatingwebhookconfigurations/other", "no\n"),
        ("list pods", "yes\n"),
        ("delete pods", "no\n"),
        ("patch pods --subresource=resize", "no\n"),
        ("patch pods", "no\n"),
    ] {
        let account = "system:serviceaccount:sparkfit:sparkfit";
        let command = format!("auth can-i {action} --namespace=sparkfit --as={account}");
        let args: Vec<_> = command.split(' ').collect();
        assert_eq!(cluster.kubectl(&args, "").stdout, answer, "{action}");
    }

    let selector = "--selector=app.kubernetes.io/name=sparkfit";
    // No controller finishes deleting the namespace here.
    let delete = ["delete", &file, selector, "--wait=false"];
    cluster.kubectl(&delete, "").success();
    assert_only_the_crds_are_left(&cluster);
}
