//! A real PySpark job, whose driver runs on the host and whose two executors run on the node.
//! One of its tasks needs more than their 896 MiB, and less than the 1664 of one step.

use std::fs;

use serde_json::json;

use crate::harness::{Spark, conf_args, tools};
use crate::lab::{Job, LONG_PATIENCE, Lab};
use crate::support::{Output, Process, assert_contains, repo_path};

const TASK_MIB: &str = "900";
/// An emulated JVM spends most of its time starting.
const QUICK_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

pub fn a_job_on_3_5_finishes_with_rescue(lab: &mut Lab) {
    finishes(&lab.with_sparkfit("rescue=true").job("rescued-three"), Spark::V3_5);
}

pub fn a_job_on_4_3_finishes_with_rescue(lab: &mut Lab) {
    finishes(&lab.with_sparkfit("rescue=true").job("rescued-four"), Spark::V4_3);
}

pub fn a_job_on_3_5_aborts_without_rescue(lab: &mut Lab) {
    aborts(&lab.with_sparkfit("rescue=false").job("aborted-three"), Spark::V3_5);
}

pub fn a_job_on_4_3_aborts_without_rescue(lab: &mut Lab) {
    aborts(&lab.with_sparkfit("rescue=false").job("aborted-four"), Spark::V4_3);
}

fn finishes(job: &Job, spark: Spark) {
    let (output, kills) = run(job, spark);
    assert_contains(&output.success(), &format!("held {TASK_MIB}"));
    // Spark's retry may reach the other executor before its resize does.
    assert!((1..=2).contains(&kills), "{kills} kills");
}

fn aborts(job: &Job, spark: Spark) {
    let (output, kills) = run(job, spark);
    assert!(!output.status.success() && kills >= 4, "{kills} kills, {}", output.stderr);
    assert_contains(&job.event("Warned"), "spark.executor.memoryOverhead=1152m");
}

/// Runs it to its end. Also gives the number of pods in which the kernel killed.
fn run(job: &Job, spark: Spark) -> (Output, usize) {
    let Lab { guest, trace, .. } = job.lab;
    let cluster = job.lab.cluster();
    let mount = json!({"name": "usr", "mountPath": "/usr", "readOnly": true});
    let template = json!({"apiVersion": "v1", "kind": "Pod", "spec": {
        "hostNetwork": true,
        "automountServiceAccountToken": false,
        "volumes": [{"name": "usr", "hostPath": {"path": "/usr"}}],
        "containers": [{"name": "spark-kubernetes-executor", "volumeMounts": [mount]}],
    }});
    let template_file = cluster.dir().join("executor.json");
    fs::write(&template_file, template.to_string()).unwrap();
    // PySpark wants the same version of Python on both sides.
    let python = tools::installed("debian").join("bin/python3");

    let mut command = spark.new_job(cluster, &job.name);
    command.args(conf_args([
        ("spark.app.name", job.name.as_str()),
        ("spark.executor.instances", "2"),
        ("spark.executor.memory", "512m"),
        ("spark.executor.extraJavaOptions", QUICK_JVM),
        ("spark.executorEnv.SPARK_HOME", &format!("/usr/local/spark-{}", spark.version())),
        ("spark.kubernetes.container.image", "node.test/spark:1"),
        ("spark.kubernetes.executor.podTemplateFile", template_file.to_str().unwrap()),
        ("spark.kubernetes.executor.request.cores", "100m"),
        ("spark.pyspark.python", "/usr/bin/python3"),
        ("spark.pyspark.driver.python", python.to_str().unwrap()),
        ("spark.driver.host", "127.0.0.1"),
        ("spark.driver.port", &guest.host_ports[0].to_string()),
        ("spark.driver.blockManager.port", &guest.host_ports[1].to_string()),
        // On the node's network, a fixed port would leave room for only one executor.
        ("spark.blockManager.port", "0"),
        ("spark.port.maxRetries", "0"),
        ("spark.ui.enabled", "false"),
        ("spark.scheduler.minRegisteredResourcesRatio", "1"),
        ("spark.scheduler.maxRegisteredResourcesWaitingTime", "10min"),
        ("spark.network.timeout", "10min"),
        ("spark.python.authenticate.socketTimeout", "5min"),
    ]));
    command.arg(repo_path("tests/cluster/rescue/hungry.py")).args(["2", "1", TASK_MIB]);
    let output = Process::spawn(&mut command).wait(LONG_PATIENCE);
    (output, trace.uids(&job.name).iter().filter_map(|uid| trace.killed(uid)).count())
}
