//! Ordinary inputs.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::recorded_object;
use crate::support::objects::merged;
use crate::support::{recordings, repo_path};

/// Recorded jobs with no finding, and with more cores than their CPU limit.
pub const HEALTHY_JOB: &str = "pyspark-off-heap";
pub const THROTTLED_JOB: &str = "cores-over-limit-spark4";

pub fn recorded(job: &str, step: &str) -> Value {
    recordings::job(job).review(step).unwrap()
}

/// A file of `benches/inputs`. Each is healthy, at 2 cores on 2 CPUs.
pub fn file(name: &str) -> String {
    fs::read_to_string(repo_path("benches/inputs").join(name)).unwrap()
}

/// Kubeflow's SparkApplication, whose executors have this many cores on 2 CPUs.
pub fn application(cores: u32) -> Value {
    let application = serde_saphyr::from_str(&file("kubeflow.yaml")).unwrap();
    merged(application, &json!({"spec": {"executor": {"cores": cores}}}))
}

/// A healthy executor of this job, as real Spark builds it.
pub fn executor(job: &str, index: usize) -> Value {
    static RECORDED: LazyLock<Value> = LazyLock::new(|| {
        recorded_object(&recordings::job("all-defaults"), "executor-pod").unwrap()
    });
    let labels = json!({"spark-app-name": job, "spark-app-selector": job});
    let metadata =
        json!({"name": format!("{job}-{index}"), "labels": labels, "ownerReferences": null});
    merged(RECORDED.clone(), &json!({"metadata": metadata}))
}
