//! A pod, or a pod template.

use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Metadata;
use super::capped::Capped;
use super::eviction::DISK;
use super::lenient::{IfReadable, Nullable, Text};
use super::placement::{NodeSelector, Placement, Tolerations};
use super::status::PodStatus;

pub type Containers = Capped<Container, 1000>;
pub const TOO_MANY_CONTAINERS: &str = "it has more than the limit of 1,000 containers";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodManifest {
    pub metadata: Nullable<Metadata>,
    pub spec: Nullable<PodSpec>,
    pub status: Nullable<PodStatus>,
    /// Why `spec` was not read at all, if it is over a limit.
    #[serde(skip)]
    pub too_large: Option<&'static str>,
    /// The index of the container that runs Spark. It is kept, since finding it scans every script.
    #[serde(skip)]
    pub spark_container: OnceLock<Option<usize>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub containers: Nullable<Containers>,
    pub init_containers: Nullable<Containers>,
    pub volumes: Nullable<Capped<Volume, 10_000>>,
    pub resources: Option<Resources>,
    pub node_name: Text,
    pub scheduling_gates: Option<Capped<Reference, 1000>>,
    pub priority_class_name: Option<Text>,
    pub active_deadline_seconds: Option<IgnoredAny>,
    pub affinity: Nullable<Affinity>,
    pub node_selector: IfReadable<NodeSelector>,
    pub tolerations: IfReadable<Tolerations>,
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
    pub volume_mounts: Nullable<Vec<Reference>>,
    pub restart_policy: Text,
    pub liveness_probe: Option<IgnoredAny>,
    pub startup_probe: Option<IgnoredAny>,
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
    #[serde(rename = "ephemeral-storage")]
    disk: IfReadable<Option<Text>>,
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
    pub config_map: Option<Reference>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EmptyDir {
    pub medium: Text,
    pub size_limit: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub name: Text,
}

/// The scheduling gate on an executor that is past its application's cap.
pub const CAP_GATE: &str = "sparkfit.dev/application-cap";

impl PodManifest {
    pub fn is_held(&self) -> bool {
        self.spec
            .scheduling_gates
            .iter()
            .flat_map(|gates| gates.iter())
            .any(|gate| &*gate.name == CAP_GATE)
    }

    /// The limit for which a part of it was not read. It completes "... was not read: ".
    pub fn exceeded_limit(&self) -> Option<&'static str> {
        if self.spec.containers.is_cut() || self.spec.init_containers.is_cut() {
            Some(TOO_MANY_CONTAINERS)
        } else if self.spec.volumes.is_cut() {
            Some("it has more than the limit of 10,000 volumes")
        } else {
            self.too_large
        }
    }

    pub fn placement(&self) -> Placement {
        let mut placement = Placement {
            scheduler: self.metadata.scheduler(),
            node_selector: self.spec.node_selector.or_default(),
            tolerations: self.spec.tolerations.or_default(),
            ..Placement::default()
        };
        if let Some(annotations) = &self.metadata.annotations {
            let groups = annotations.task_groups.read().map_or("", |json| json);
            placement.join_gang(&annotations.task_group, groups);
        }
        placement
    }

    pub fn container_named(&self, name: &str) -> Option<usize> {
        self.spec.containers.iter().position(|container| &*container.name == name)
    }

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
    pub fn get(&self, key: &str) -> Option<&str> {
        match key {
            "cpu" => self.cpu.as_deref(),
            "memory" => self.memory.as_deref(),
            DISK => self.disk.read()?.as_deref(),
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
