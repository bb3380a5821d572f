//! The operators' kinds, with no operator behind them.

use serde_json::json;

use super::Cluster;

impl Cluster {
    pub fn install_operator_crds(&self) {
        for (group, version, kind) in [
            ("sparkoperator.k8s.io", "v1beta2", "SparkApplication"),
            ("sparkoperator.k8s.io", "v1beta2", "ScheduledSparkApplication"),
            ("spark.apache.org", "v1", "SparkApplication"),
        ] {
            let plural = format!("{}s", kind.to_lowercase());
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let crd = json!({
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}},
                "spec": {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": plural},
                    "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
                },
            });
            self.kubectl_apply(&crd).success();
        }
        self.wait_for_crds();
    }
}
