//! The CustomResourceDefinition of each of our kinds, generated from Rust types.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

use crate::amount::{Cpu, Memory};

pub const GROUP: &str = "sparkfit.dev";
pub const VERSION: &str = "v1alpha1";

/// One of sparkfit's own kinds.
pub struct OwnKind {
    pub name: &'static str,
    pub plural: &'static str,
    pub short: &'static str,
    pub namespaced: bool,
}

/// A column of `kubectl get`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Column {
    name: &'static str,
    #[serde(rename = "type")]
    kind: &'static str,
    json_path: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<u8>,
}

impl OwnKind {
    /// A `status` field of `T` becomes a subresource.
    pub fn definition<T: JsonSchema>(&self, columns: &[Column]) -> Value {
        let mut schema = SchemaSettings::openapi3()
            .with(|settings| {
                settings.inline_subschemas = true;
                settings.meta_schema = None;
                settings.transforms = vec![Box::new(RecursiveTransform(make_structural))];
            })
            .into_generator()
            .into_root_schema_for::<T>();
        schema.remove("title");
        let mut version = json!({
            "name": VERSION,
            "served": true,
            "storage": true,
            "additionalPrinterColumns": columns,
            "schema": { "openAPIV3Schema": schema },
        });
        if schema.pointer("/properties/status").is_some() {
            version["subresources"] = json!({ "status": {} });
        }
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("{}.{GROUP}", self.plural),
                // Deleting the definition would delete every object of its kind.
                "annotations": {
                    "helm.sh/resource-policy": "keep",
                    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
                    "kustomize.toolkit.fluxcd.io/prune": "disabled",
                },
            },
            "spec": {
                "group": GROUP,
                "scope": if self.namespaced { "Namespaced" } else { "Cluster" },
                "names": {
                    "kind": self.name,
                    "plural": self.plural,
                    "singular": self.name.to_lowercase(),
                    "shortNames": [self.short],
                },
                "versions": [version],
            },
        })
    }
}

impl Column {
    pub fn new(name: &'static str, kind: &'static str, json_path: &'static str) -> Self {
        Self { name, kind, json_path, priority: None }
    }

    /// Shown only with `--output wide`.
    pub fn wide(self) -> Self {
        Self { priority: Some(1), ..self }
    }
}

/// Gives a type the schema that is written here.
macro_rules! inline_schema {
    ($type:ident, $schema:tt) => {
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}
pub(crate) use inline_schema;

inline_schema!(Cpu, { "type": "string", "maxLength": 32 });
inline_schema!(Memory, { "type": "string", "maxLength": 32 });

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
    if let Some(Value::String(format)) = schema.get_mut("format") {
        *format = format.replace("uint", "int");
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}
