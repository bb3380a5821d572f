//! A stand-in for metrics-server: a CRD with the same path and fields, which a test fills.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Cluster;

impl Cluster {
    pub fn install_metrics_api(&self) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "pods.metrics.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved"}},
            "spec": {
                "group": "metrics.k8s.io", "scope": "Namespaced", "names": {"kind": "PodMetrics", "plural": "pods"},
                "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}],
            },
        });
        self.kubectl_apply(&definition).success();
        self.wait_for_crds();
    }

    /// Replaces a stored pod's sample. Each container is `{name, usage: {cpu, memory}}`.
    pub fn report_use(&self, pod: &Value, at: Timestamp, window: &str, containers: &Value) {
        let [namespace, name] =
            ["namespace", "name"].map(|it| pod["metadata"][it].as_str().unwrap());
        let sample = json!({
            "apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics",
            "metadata": {"name": name, "labels": pod["metadata"]["labels"]},
            "timestamp": at, "window": window, "containers": containers,
        });
        let path = format!("/apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods");
        self.api
            .patch(&format!("{path}/{name}"), &sample)
            .or_else(|_| self.api.create(&path, &sample))
            .unwrap();
    }
}
