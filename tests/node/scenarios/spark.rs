//! A real PySpark job, whose driver runs on the host and whose two executors run on the node.
//! One of its tasks needs more than their 896 MiB, and less than the 1664 of one step.

use crate::harness::{Spark, conf_args};
use crate::lab::{Job, LONG_PATIENCE, Lab, driver_args};
use crate::support::{Output, Process, assert_contains, repo_path};

const TASK_MIB: &str = "900";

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
    let mut command = spark.new_job(job.lab.cluster(), &job.name);
    command.args(job.executor_args(spark)).args(driver_args(job.lab.guest.driver_ports[0]));
    command.args(conf_args([
        ("spark.executor.instances", "2"),
        ("spark.executor.memory", "512m"),
        ("spark.kubernetes.executor.request.cores", "100m"),
    ]));
    command.arg(repo_path("tests/cluster/rescue/hungry.py")).args(["2", "1", TASK_MIB]);
    (Process::spawn(&mut command).wait(LONG_PATIENCE), job.kills())
}
