//! Real notebooks under a cap, with the real scheduler and the stand-in node.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::{capped, is_held, schedule};
use crate::harness::{Spark, conf_args, pods};
use crate::jobs::site::NAMESPACE;
use crate::rescue::node::with_node;
use crate::support::{Process, assert_contains, repo_path};

/// Runs it to its end under a cap of 3. Gives the most executors that were let run at once.
fn run(spark: Spark, scenario: &str) -> usize {
    let site = capped(&json!({"maxExecutors": 3}));
    let cluster = site.cluster();
    let _scheduler = schedule(&site);
    let marker = cluster.dir().join("lost");
    let mut command = spark.new_job(cluster, NAMESPACE);
    command.args(conf_args([
        ("spark.executor.memory", "512m"),
        ("spark.dynamicAllocation.enabled", "true"),
        ("spark.dynamicAllocation.shuffleTracking.enabled", "true"),
        ("spark.dynamicAllocation.maxExecutors", "30"),
        ("spark.dynamicAllocation.executorIdleTimeout", "3s"),
        // A dozen JVMs start side by side, and the default of 10 s may pass before a first request.
        ("spark.kubernetes.driver.connectionTimeout", "120000"),
        ("spark.kubernetes.driver.requestTimeout", "120000"),
        ("spark.driver.host", "127.0.0.1"),
        ("spark.ui.enabled", "false"),
    ]));
    command.arg(repo_path("tests/cluster/notebooks/notebook.py")).arg(scenario).arg(&marker);

    let is_over = AtomicBool::new(false);
    let changes = cluster.api.watch(&pods(NAMESPACE));
    thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let (mut running, mut held, mut most) = (BTreeSet::new(), BTreeSet::new(), 0);
            for pod in changes.take_while(|_| !is_over.load(Ordering::Relaxed)) {
                let name = pod["metadata"]["name"].to_string();
                let has_ended = !pod["metadata"]["deletionTimestamp"].is_null()
                    || pod["status"]["containerStatuses"][0]["state"]["terminated"].is_object();
                if is_held(&pod) {
                    held.insert(name);
                } else if has_ended {
                    running.remove(&name);
                } else {
                    running.insert(name);
                }
                most = most.max(running.len());
            }
            assert!(held.len() >= 10, "only {} were held", held.len());
            most
        });
        let job = || Process::spawn(&mut command).wait(Duration::from_mins(10));
        let (output, _) = with_node(cluster, spark, NAMESPACE, job);
        is_over.store(true, Ordering::Relaxed);
        // One more change ends the watch.
        site.next_executor(&site.client_mode("other", super::healthy_executor())).unwrap();
        assert_contains(&output.success(), "total 870");
        assert_eq!(marker.exists(), scenario == "scale");
        watcher.join().unwrap()
    })
}

#[test]
fn a_notebook_on_spark_3_5_scales_to_zero_and_back_and_replaces_an_executor_at_its_cap() {
    assert_eq!(run(Spark::V3_5, "scale"), 3);
}

#[test]
fn a_notebook_on_spark_4_3_scales_to_zero_and_back_and_replaces_an_executor_at_its_cap() {
    assert_eq!(run(Spark::V4_3, "scale"), 3);
}

#[test]
fn a_notebook_with_two_resource_profiles_finishes() {
    assert!((3..=4).contains(&run(Spark::V4_3, "profiles")));
}
