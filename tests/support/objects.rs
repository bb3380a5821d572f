//! Small Kubernetes objects, and the reviews that carry them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub fn spark_pod(role: &str, container: &Value) -> Value {
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": role, "labels": {"spark-role": role, "spark-app-selector": "spark-1"}},
        "spec": {"containers": [{"name": "spark", "image": "spark"}]},
    });
    json_patch::merge(&mut pod["spec"]["containers"][0], container);
    pod
}

/// An executor with these cores and this heap, under a CPU and a memory limit.
pub fn executor(cores: &str, heap: &str, cpu: &str, memory: &str) -> Value {
    let env = env(&[("SPARK_EXECUTOR_CORES", cores), ("SPARK_EXECUTOR_MEMORY", heap)]);
    let resources = json!({"requests": {"cpu": "500m", "memory": memory}, "limits": {"cpu": cpu, "memory": memory}});
    spark_pod("executor", &json!({"env": env, "resources": resources}))
}

pub fn healthy_executor() -> Value {
    executor("2", "1g", "2", "2Gi")
}

/// 3 cores under a CPU limit of 2.
pub fn throttled_executor() -> Value {
    executor("3", "1g", "2", "2Gi")
}

/// A hand-written driver pod under a memory limit of 1Gi.
pub fn client_driver(command: &[&str]) -> Value {
    spark_pod(
        "driver",
        &json!({"command": command, "resources": {"limits": {"cpu": "1", "memory": "1Gi"}}}),
    )
}

pub fn env(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

pub fn with_var(mut pod: Value, var: Value) -> Value {
    pod["spec"]["containers"][0]["env"].as_array_mut().unwrap().push(var);
    pod
}

/// `object` with a JSON merge patch applied.
pub fn merged(mut object: Value, patch: &Value) -> Value {
    json_patch::merge(&mut object, patch);
    object
}

/// Spark puts its container last.
pub fn spark_container(pod: &Value) -> &Value {
    pod["spec"]["containers"].as_array().unwrap().last().unwrap()
}

pub fn limit<'a>(pod: &'a Value, resource: &str) -> &'a Value {
    &spark_container(pod)["resources"]["limits"][resource]
}

pub fn policy(name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkResourcePolicy", "metadata": {"name": name}, "spec": spec})
}

pub fn application(api_version: &str, kind: &str, spec: &Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "job"}, "spec": spec})
}

pub fn kubeflow(spec: &Value) -> Value {
    application("sparkoperator.k8s.io/v1beta2", "SparkApplication", spec)
}

pub fn apache(spec: &Value) -> Value {
    application("spark.apache.org/v1", "SparkApplication", spec)
}

pub fn creation(object: &Value) -> Value {
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": "1",
            "kind": {"group": group, "version": version, "kind": object["kind"]},
            "namespace": "default",
            "operation": "CREATE",
            "userInfo": {"username": "developer"},
            "object": object,
        },
    })
}

pub fn update(old: &Value, new: &Value, subresource: &str) -> Value {
    merged(
        creation(new),
        &json!({"request": {"operation": "UPDATE", "subResource": subresource, "oldObject": old}}),
    )
}

/// `object` after the patch in an AdmissionResponse, which must apply.
#[track_caller]
pub fn patched(object: &Value, response: &Value) -> Value {
    let mut object = object.clone();
    assert_eq!(response["patch"].is_null(), response["patchType"].is_null());
    if let Some(patch) = response["patch"].as_str() {
        let patch: json_patch::Patch =
            serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
    }
    object
}
