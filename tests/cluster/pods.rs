//! Pods, through a real API server.

use serde_json::json;

use crate::harness::{Cluster, Hooks, Spark, pods, recorded_object};
use crate::support::objects::{client_driver, executor, limit, throttled_executor};
use crate::support::{assert_contains, recordings};

#[test]
fn every_recorded_executor_is_stored_with_its_expected_repair() {
    let cluster = Cluster::start();
    for (hooks, namespace) in [(Hooks::Both, "both"), (Hooks::MutatingOnly, "mutating")] {
        let _webhook = cluster.start_webhook_with(hooks, &[]);
        cluster.namespace(namespace);
        for job in recordings::jobs().iter().filter(|job| !job.expect.executor.is_null()) {
            let stored = cluster
                .create(namespace, &recorded_object(job, "executor-pod").unwrap())
                .unwrap()
                .body;
            job.assert_executor(&stored);
        }
    }
}

#[test]
fn a_real_client_mode_driver_gets_its_executor_with_a_raised_limit() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&[]);
    let conf = [("spark.executor.cores", "3"), ("spark.kubernetes.executor.limit.cores", "2")];
    let mut driver = Spark::V3_5.client_driver(&cluster, "default", conf);
    assert_eq!(limit(&cluster.first_executor("default", &mut driver), "cpu"), "3");
}

#[test]
fn a_real_submit_whose_driver_asks_for_too_much_prints_our_message() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook_with(Hooks::MutatingOnly, &[]);
    let job = recordings::job("template-both-cores-over");
    let output = Spark::with_version(&job.spark).submit(&cluster, "default", &job.conf);
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&output.stderr, "[request-over-limit]");
    assert_contains(&output.stderr, "Fix: --conf spark.kubernetes.driver.limit.cores=3");
}

#[test]
fn a_hand_written_driver_and_a_resize_are_refused_by_either_configuration() {
    let cluster = Cluster::start();
    cluster.create("default", &executor("1", "2g", "2", "3Gi")).unwrap();
    let resize = |memory| {
        let resources = json!({"requests": {"memory": memory}, "limits": {"memory": memory}});
        let patch = json!({"spec": {"containers": [{"name": "spark", "resources": resources}]}});
        cluster.api.strategic_patch(&format!("{}/executor/resize", pods("default")), &patch)
    };
    for hooks in [Hooks::MutatingOnly, Hooks::ValidatingOnly] {
        let _webhook = cluster.start_webhook_with(hooks, &[]);
        let driver = client_driver(&["spark-submit", "--driver-memory", "2G", "job.jar"]);
        for refusal in [cluster.create("default", &driver).unwrap_err(), resize("1Gi").unwrap_err()]
        {
            assert_eq!(refusal.code, 400);
            assert_contains(&refusal.message, "[heap-over-limit]");
        }
        resize("4Gi").unwrap();
    }
}

#[test]
fn a_bad_pod_that_already_exists_can_still_be_changed_and_deleted() {
    let cluster = Cluster::start();
    cluster.create("default", &throttled_executor()).unwrap();
    let _webhook = cluster.start_webhook(&[]);
    let path = format!("{}/executor", pods("default"));
    let relabelled =
        cluster.api.patch(&path, &json!({"metadata": {"labels": {"a": "b"}}})).unwrap();
    assert_eq!(limit(&relabelled.body, "cpu"), "2");
    cluster.api.delete(&path).unwrap();
}
