//! Submissions without a JVM: the same objects, in spark-submit's order.

use serde_json::{Value, json};

use super::{Cluster, Refusal, Reply};
use crate::support::objects::{env, merged, spark_pod};
use crate::support::recordings::Job;

/// The object of a recorded step as its client sent it, for any namespace.
pub fn recorded_object(job: &Job, step: &str) -> Option<Value> {
    let object = job.review(step)?["request"]["object"].take();
    Some(merged(object, &json!({"metadata": {"namespace": null, "managedFields": null}})))
}

/// A cluster-mode driver pod with this CPU limit, and its ConfigMap.
pub fn submission(name: &str, cpu_limit: Option<&str>, properties: &str) -> [Value; 2] {
    let resources = json!({"requests": {"cpu": "1", "memory": "1408Mi"}, "limits": {"cpu": cpu_limit, "memory": "1408Mi"}});
    let container = json!({"args": ["driver"], "env": env(&[("SPARK_DRIVER_BIND_ADDRESS", "::")]), "resources": resources});
    let driver = json!({
        "metadata": {"name": name, "labels": {"spark-app-selector": name, "spark-version": "3.5.10"}},
        "spec": {"volumes": [{"name": "spark-conf-volume-driver", "configMap": {"name": name}}]},
    });
    let config_map = json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": {"spark.properties": properties}});
    [merged(spark_pod("driver", &container), &driver), config_map]
}

impl Cluster {
    /// Creates a driver pod and then the objects that it owns, up to the first refusal.
    pub fn submit(&self, namespace: &str, objects: &[Value]) -> Result<Reply, Refusal> {
        let mut reply = self.create(namespace, &objects[0])?;
        let driver = reply.body.clone();
        for object in &objects[1..] {
            reply = self.create(namespace, &owned_by(&driver, object.clone()))?;
        }
        Ok(reply)
    }

    /// Creates an object that a stored driver pod owns.
    pub fn create_for(&self, driver: &Value, object: Value) -> Result<Reply, Refusal> {
        self.create(driver["metadata"]["namespace"].as_str().unwrap(), &owned_by(driver, object))
    }
}

fn owned_by(driver: &Value, object: Value) -> Value {
    let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": driver["metadata"]["name"], "uid": driver["metadata"]["uid"]});
    merged(object, &json!({"metadata": {"ownerReferences": [owner]}}))
}
