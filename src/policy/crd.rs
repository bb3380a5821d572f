//! The CustomResourceDefinition, generated from the Rust types.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::PolicySpec;
use crate::manifest::crd::{Column, OwnKind};
pub use crate::manifest::crd::{GROUP, VERSION};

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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyStatus {
    /// Ready is true while the policy applies, and otherwise says why it cannot. Effective is false
    /// if a part of it has no effect, such as a bound that can never apply or an ended exemption.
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
    let kind = OwnKind { name: KIND, plural: PLURAL, short: "srp", namespaced: false };
    kind.definition::<SparkResourcePolicy>(&[
        Column::new("Action", "string", ".spec.action"),
        Column::new("Repair", "string", ".spec.repair"),
        Column::new("Priority", "integer", ".spec.priority"),
        Column::new("Namespaces", "string", ".spec.namespaceSelector.matchLabels"),
        Column::new("Ready", "string", ".status.conditions[?(@.type=='Ready')].status"),
        Column::new("Effective", "string", ".status.conditions[?(@.type=='Effective')].status"),
        Column::new("Age", "date", ".metadata.creationTimestamp"),
        Column::new("Replaces", "string", ".spec.replaces").wide(),
        Column::new("Message", "string", ".status.conditions[?(@.type=='Effective')].message")
            .wide(),
    ])
}
