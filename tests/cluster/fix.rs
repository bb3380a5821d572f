//! Pasting the fix that real spark-submit prints.

use serde_json::json;

use crate::harness::{Cluster, Spark};
use crate::support::objects::policy;
use crate::support::{Output, Process};

/// Too many cores, too much memory and too many executors, all given as flags, as Airflow does.
const JOB: &str = "--executor-cores 8 --executor-memory 16g --num-executors 20 --conf spark.executor.memoryOverhead=8g";

#[test]
fn with_each_real_spark_the_fix_stands_alone_and_one_paste_gets_the_job_admitted() {
    let cluster = Cluster::start();
    let range = json!({"type": "Container", "max": {"cpu": "4", "memory": "12Gi"}});
    cluster.create("default", &json!({"kind": "LimitRange", "metadata": {"name": "team"}, "spec": {"limits": [range]}})).unwrap();
    let bounds = json!({"executor": {"maxCores": 6, "maxMemory": "16Gi"}, "application": {"maxExecutors": 10, "maxCores": 32}});
    let file = cluster.dir().join("policy.json");
    std::fs::write(&file, policy("shared", &bounds).to_string()).unwrap();
    let _webhook = cluster.start_webhook(&["--policy", file.to_str().unwrap()]);

    for spark in Spark::ALL {
        let refused = submit(spark, &cluster, JOB);
        assert_eq!(refused.status.code(), Some(1), "{spark:?}");
        let mut fixes: Vec<&str> =
            refused.stderr.lines().filter_map(|line| line.strip_prefix("Fix: ")).collect();
        fixes.dedup();
        let expected = "--executor-cores 4 --executor-memory 8g --conf spark.executor.memoryOverhead=4g --num-executors 7";
        assert_eq!(fixes, [expected], "{}", refused.stderr);

        submit(spark, &cluster, &format!("{JOB} {}", fixes[0])).success();
    }
    assert_eq!(cluster.spark_pods("default", "driver").len(), Spark::ALL.len());
}

fn submit(spark: Spark, cluster: &Cluster, options: &str) -> Output {
    let mut command = spark.new_job(cluster, "default");
    command
        .args([
            "--deploy-mode",
            "cluster",
            "--conf",
            "spark.kubernetes.submission.waitAppCompletion=false",
        ])
        .args(options.split(' '))
        .args(["--class", "example.Job", "local:///opt/app/job.jar"]);
    Process::run(&mut command, "")
}
