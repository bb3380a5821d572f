//! A PySpark job whose numbers all fit, and whose executors are OOM-killed all the same.

use std::time::Duration;

use super::node::with_node;
use super::rejections::{REQUEST_IS_LIMIT, demand};
use super::run::requests;
use super::{event, start, wait_for_record};
use crate::harness::{Cluster, Release, Spark, conf_args};
use crate::support::{Output, Process, assert_contains, repo_path};

/// With the JVM's own, this is well over 896 MiB and well under 1664.
const TASK_MIB: &str = "900";

struct Job<'a> {
    /// Also the name of its namespace.
    name: &'a str,
    executors: u32,
    hungry_tasks: u32,
    settings: &'a [&'a str],
}

impl Job<'_> {
    /// Runs it to its end in client mode, with one task for each executor. Also gives the kills.
    fn run(&self, cluster: &Cluster, spark: Spark) -> (Output, usize) {
        cluster.namespace(self.name);
        let executors = self.executors.to_string();
        let mut command = spark.new_job(cluster, self.name);
        command.args(conf_args([
            ("spark.app.name", self.name),
            ("spark.executor.instances", &executors),
            ("spark.executor.memory", "512m"),
            ("spark.scheduler.minRegisteredResourcesRatio", "1"),
            ("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min"),
            ("spark.driver.host", "127.0.0.1"),
            ("spark.ui.enabled", "false"),
        ]));
        command.args(self.settings).arg(repo_path("tests/cluster/rescue/hungry.py"));
        command.args([&executors, &self.hungry_tasks.to_string(), TASK_MIB]);
        with_node(cluster, spark, self.name, || {
            Process::spawn(&mut command).wait(Duration::from_mins(10))
        })
    }

    /// Gives the kills of a run that must succeed.
    #[track_caller]
    fn finish(&self, cluster: &Cluster, spark: Spark) -> usize {
        let (output, kills) = self.run(cluster, spark);
        let held = self.hungry_tasks * TASK_MIB.parse::<u32>().unwrap();
        assert_contains(&output.success(), &format!("held {held}"));
        println!("{} on Spark {}: finished after {kills} kills", self.name, spark.version());
        kills
    }
}

fn is_explained_and_rescued(spark: Spark) {
    let release = Release::install(&[]);
    let (cluster, replicas) = (&release.cluster, start(&release));
    let explained = Job { name: "explained", executors: 1, hungry_tasks: 1, settings: &[] };
    let (output, kills) = explained.run(cluster, spark);
    assert!(!output.status.success() && kills >= 3, "{kills} kills, {}", output.stderr);
    let event = event(cluster, explained.name, "Warned");
    let (_, fix) = event["message"].as_str().unwrap().split_once("Fix: ").unwrap();
    let (fix, _) = fix.split_once(" More: sparkfit why ").unwrap();
    let settings: Vec<_> = fix.split_whitespace().collect();
    assert_eq!(Job { settings: &settings, ..explained }.finish(cluster, spark), 0);

    release.kill(replicas);
    release.upgrade(&["--set=rescue=true"]);
    let replicas = start(&release);
    // With this many, every retry would land on an old executor unless those are resized.
    let rescued = Job { name: "rescued", executors: 4, ..explained };
    assert!((1..=2).contains(&rescued.finish(cluster, spark)));
    let famished = Job { name: "famished", executors: 2, hungry_tasks: 2, ..explained };
    assert!((1..=2).contains(&famished.finish(cluster, spark)));

    wait_for_record(cluster, rescued.name, rescued.name, "896Mi");
    release.kill(replicas);
    let _replicas = start(&release);
    assert_eq!(Job { executors: 1, ..rescued }.finish(cluster, spark), 0);
}

#[test]
fn a_job_on_spark_3_5_is_explained_and_rescued() {
    is_explained_and_rescued(Spark::V3_5);
}

#[test]
fn a_job_on_spark_4_3_is_explained_and_rescued() {
    is_explained_and_rescued(Spark::V4_3);
}

#[test]
fn a_job_on_spark_4_3_finishes_where_its_repaired_executors_are_rejected() {
    let release = Release::install(&[]);
    let (cluster, _replicas) = (&release.cluster, start(&release));
    demand(cluster, "equal", REQUEST_IS_LIMIT);
    let rejected = || {
        requests(
            cluster,
            &[("resource", "pods"), ("verb", "POST"), ("code", "422"), ("dry_run", "")],
        )
    };
    let settings = &[
        "--executor-cores=2",
        "--conf=spark.kubernetes.executor.request.cores=1",
        "--conf=spark.kubernetes.executor.limit.cores=1",
    ];
    assert_eq!(
        Job { name: "equal", executors: 2, hungry_tasks: 0, settings }.finish(cluster, Spark::V4_3),
        0
    );
    assert!((1.0..=2.0).contains(&rejected()), "{} pods were rejected", rejected());
}
