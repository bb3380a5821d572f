//! The CustomResourceDefinition, generated from the Rust types.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::PolicySpec;

pub const GROUP: &str = "sparkfit.dev";
pub const VERSION: &str = "v1alpha1";
pub const KIND: &str = "SparkResourcePolicy";
pub const PLURAL: &str = "sparkresourcepolicies";

/// Rules for the CPU and memory of Spark pods, which sparkfit applies at admission.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct SparkResourcePolicy {
    spec: Option<PolicySpec>,
    status: Option<PolicyStatus>,
}

/// What sparkfit made of the policy.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyStatus {
    /// Ready is true while the policy applies, and otherwise says why it cannot.
    pub conditions: Vec<Condition>,
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
}

impl PolicyStatus {
    pub fn is_ready(&self) -> bool {
        self.conditions.iter().any(|it| it.type_ == "Ready" && it.status == "True")
    }

    pub fn of(object: &Value) -> Self {
        Self::deserialize(&object["status"]).unwrap_or_default()
    }
}

pub fn definition() -> Value {
    let mut schema = SchemaSettings::openapi3()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
            settings.transforms = vec![Box::new(RecursiveTransform(make_structural))];
        })
        .into_generator()
        .into_root_schema_for::<SparkResourcePolicy>();
    schema.remove("title");
    let column = |name, kind, path| json!({ "name": name, "type": kind, "jsonPath": path });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{PLURAL}.{GROUP}"),
            // Deleting the definition would delete every policy with it.
            "annotations": {
                "helm.sh/resource-policy": "keep",
                "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
                "kustomize.toolkit.fluxcd.io/prune": "disabled",
            },
        },
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": { "kind": KIND, "plural": PLURAL, "singular": KIND.to_lowercase(), "shortNames": ["srp"] },
            "versions": [{
                "name": VERSION,
                "served": true,
                "storage": true,
                "subresources": { "status": {} },
                "additionalPrinterColumns": [
                    column("Action", "string", ".spec.action"),
                    column("Repair", "string", ".spec.repair"),
                    column("Priority", "integer", ".spec.priority"),
                    column("Namespaces", "string", ".spec.namespaceSelector.matchLabels"),
                    column("Ready", "string", ".status.conditions[?(@.type=='Ready')].status"),
                    column("Age", "date", ".metadata.creationTimestamp"),
                ],
                "schema": { "openAPIV3Schema": schema },
            }],
        },
    })
}

/// Kubernetes takes one type for each field, and deals with nulls and unknown fields by itself.
/// Defaults would show as drift in GitOps tools.
fn make_structural(schema: &mut Schema) {
    schema.remove("default");
    if schema.get("additionalProperties") == Some(&Value::Bool(false)) {
        schema.remove("additionalProperties");
    }
    if let Some(Value::Array(mut options)) = schema.remove("anyOf")
        && let Some(Value::Object(fields)) = options.drain(..).next()
    {
        for (key, value) in fields {
            schema.ensure_object().entry(key).or_insert(value);
        }
        return make_structural(schema);
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if schema.get("format") == Some(&json!("uint32")) {
        schema.insert("format".into(), json!("int32"));
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}
