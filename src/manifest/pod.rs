//! The few fields of Kubernetes objects that bear on a verdict. Everything else is skipped unread.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::capped::Capped;
use super::lenient::{Nullable, Text};
use crate::workload::Role;

pub type Containers = Capped<Container, 1000>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodManifest {
    pub metadata: Nullable<Metadata>,
    pub spec: Nullable<PodSpec>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: Text,
    pub generate_name: Text,
    pub namespace: Text,
    pub uid: Text,
    pub creation_timestamp: Text,
    pub labels: Nullable<Labels>,
    pub annotations: Option<Annotations>,
    pub owner_references: Nullable<Capped<OwnerReference, 1000>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Labels {
    pub spark_role: Text,
    pub spark_app_selector: Text,
    pub spark_app_name: Text,
    pub spark_version: Option<Text>,
    pub spark_exec_resourceprofile_id: Option<Text>,
    #[serde(rename = "app.kubernetes.io/managed-by")]
    managed_by: Text,
    #[serde(rename = "stackable.tech/vendor")]
    stackable_vendor: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    #[serde(rename = "kubernetes.io/limit-ranger")]
    pub limit_ranger: Text,
    #[serde(rename = "sparkfit.dev/repaired")]
    pub repaired: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct OwnerReference {
    pub kind: Text,
    pub name: Text,
    pub uid: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub containers: Nullable<Containers>,
    pub init_containers: Nullable<Containers>,
    pub volumes: Nullable<Capped<Volume, 10_000>>,
    pub resources: Option<Resources>,
    pub priority_class_name: Option<Text>,
    pub active_deadline_seconds: Option<IgnoredAny>,
    pub affinity: Nullable<Affinity>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Affinity {
    pub pod_affinity: Option<IgnoredAny>,
    pub pod_anti_affinity: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: Text,
    pub command: Nullable<Vec<Text>>,
    pub args: Nullable<Vec<Text>>,
    pub env: Nullable<Vec<EnvVar>>,
    pub env_from: Nullable<Vec<IgnoredAny>>,
    pub resources: Option<Resources>,
    pub volume_mounts: Nullable<Vec<Named>>,
    pub restart_policy: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resources {
    pub requests: Option<Quantities>,
    pub limits: Option<Quantities>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Quantities {
    cpu: Option<Text>,
    memory: Option<Text>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvVar {
    pub name: Text,
    pub value: Text,
    pub value_from: Option<Box<ValueFrom>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ValueFrom {
    pub resource_field_ref: Option<ResourceFieldRef>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceFieldRef {
    pub container_name: Text,
    pub resource: Text,
    pub divisor: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: Text,
    pub empty_dir: Option<EmptyDir>,
    pub config_map: Option<Named>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EmptyDir {
    pub medium: Text,
    pub size_limit: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfigMapManifest {
    pub metadata: Nullable<Metadata>,
    pub data: Nullable<ConfigMapData>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfigMapData {
    #[serde(rename = "spark.properties")]
    pub properties: Option<Text>,
    #[serde(rename = "podspec-configmap-key")]
    pub template: Option<Text>,
}

impl Metadata {
    pub fn role(&self) -> Option<Role> {
        [Role::Driver, Role::Executor]
            .into_iter()
            .find(|role| role.name() == &*self.labels.spark_role)
    }

    pub fn owner_pod(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| &*owner.kind == "Pod")
    }

    /// While it is being created, an object may have only the start of a name.
    pub fn name_or_prefix(&self) -> &str {
        if self.name.is_empty() { &self.generate_name } else { &self.name }
    }

    /// Spark's id for the application, or else the best name that there is.
    pub fn application(&self) -> &str {
        match (&*self.labels.spark_app_selector, self.owner_pod()) {
            ("", Some(driver)) if self.role() != Some(Role::Driver) => &driver.name,
            ("", _) => self.name_or_prefix(),
            (id, _) => id,
        }
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.creation_timestamp.parse().ok()
    }

    pub fn is_stackable(&self) -> bool {
        self.labels.managed_by.contains("stackable") || !self.labels.stackable_vendor.is_empty()
    }
}

impl PodManifest {
    /// The ConfigMap behind the volume of this name.
    pub fn config_map(&self, volume: &str) -> Option<&str> {
        let volume = self.spec.volumes.iter().find(|candidate| &*candidate.name == volume)?;
        Some(&volume.config_map.as_ref()?.name)
    }
}

impl Container {
    pub fn has_var(&self, name: &str) -> bool {
        self.env.iter().any(|var| &*var.name == name)
    }
}

impl Resources {
    pub fn request(&self, key: &str) -> Option<&str> {
        self.requests.as_ref()?.get(key)
    }

    pub fn limit(&self, key: &str) -> Option<&str> {
        self.limits.as_ref()?.get(key)
    }
}

impl Quantities {
    fn get(&self, key: &str) -> Option<&str> {
        match key {
            "cpu" => self.cpu.as_deref(),
            "memory" => self.memory.as_deref(),
            _ => None,
        }
    }
}

impl EnvVar {
    /// Names repeat, and the last wins.
    pub fn winner(vars: &[Self], name: &str) -> Option<usize> {
        vars.iter().rposition(|var| &*var.name == name)
    }

    /// A variable with this value, or with one that cannot be read.
    pub fn new(name: &str, value: Option<&str>) -> Self {
        Self {
            name: name.into(),
            value: value.unwrap_or_default().into(),
            value_from: value.is_none().then(Box::default),
        }
    }
}
