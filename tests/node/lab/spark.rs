//! Settings for real Spark whose driver runs on the host, and whose executors run on the node.

use std::fs;

use serde_json::json;

use super::Job;
use crate::harness::{Spark, conf_args, tools};

/// An emulated JVM spends most of its time starting.
const QUICK_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

impl Job<'_> {
    /// Arguments for spark-submit that name the job and let its executors run here. None sizes them.
    pub fn executor_args(&self, spark: Spark) -> Vec<String> {
        let mount = json!({"name": "usr", "mountPath": "/usr", "readOnly": true});
        let template = json!({"apiVersion": "v1", "kind": "Pod", "spec": {
            "hostNetwork": true,
            "automountServiceAccountToken": false,
            "volumes": [{"name": "usr", "hostPath": {"path": "/usr"}}],
            "containers": [{"name": "spark-kubernetes-executor", "workingDir": "/tmp", "volumeMounts": [mount]}],
        }});
        let template_file = self.lab.cluster().dir().join(format!("{}-executor.json", self.name));
        fs::write(&template_file, template.to_string()).unwrap();
        conf_args([
            ("spark.app.name", self.name.as_str()),
            ("spark.executor.extraJavaOptions", QUICK_JVM),
            ("spark.executorEnv.SPARK_HOME", &format!("/usr/local/spark-{}", spark.version())),
            ("spark.kubernetes.container.image", "node.test/spark:1"),
            ("spark.kubernetes.executor.podTemplateFile", template_file.to_str().unwrap()),
            ("spark.port.maxRetries", "0"),
            ("spark.ui.enabled", "false"),
            ("spark.scheduler.minRegisteredResourcesRatio", "1"),
            ("spark.scheduler.maxRegisteredResourcesWaitingTime", "10min"),
            ("spark.network.timeout", "10min"),
            ("spark.python.authenticate.socketTimeout", "5min"),
        ])
    }

    /// How many of its pods the kernel has killed in.
    pub fn kills(&self) -> usize {
        let trace = &self.lab.trace;
        trace.uids(&self.name).iter().filter_map(|uid| trace.killed(uid)).count()
    }
}

/// Arguments for a driver on the host, with one pair of the guest's `driver_ports`.
pub fn driver_args([port, block_manager_port]: [u16; 2]) -> Vec<String> {
    // PySpark wants the same version of Python on both sides.
    let python = tools::installed("debian").join("bin/python3");
    conf_args([
        ("spark.pyspark.python", "/usr/bin/python3"),
        ("spark.pyspark.driver.python", python.to_str().unwrap()),
        // On the node's network, a fixed port would leave room for only one executor.
        ("spark.blockManager.port", "0"),
        ("spark.driver.host", "127.0.0.1"),
        ("spark.driver.port", &port.to_string()),
        ("spark.driver.blockManager.port", &block_manager_port.to_string()),
    ])
}
