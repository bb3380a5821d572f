//! Where a pod may run, and who places it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::capped::Capped;
use super::lenient::Text;

/// No verdict rests on these fields, so one of another shape, as in a template, is not an error.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum IfReadable<T> {
    Read(T),
    Other(IgnoredAny),
}

pub type NodeSelector = BTreeMap<String, Text>;
pub type Tolerations = Capped<Toleration, 1000>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Toleration {
    key: Text,
    operator: Text,
    value: Text,
    effect: Text,
}

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub scheduler: Scheduler,
    pub node_selector: NodeSelector,
    pub tolerations: Tolerations,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    #[default]
    Kubernetes,
    /// YuniKorn or Volcano has reserved room for the pod's group, by request.
    Gang,
    /// It also reserves by request, and deletes a pod that no longer matches its Workload.
    Kueue,
}

impl<T> Default for IfReadable<T> {
    fn default() -> Self {
        Self::Other(IgnoredAny)
    }
}

impl<T: Clone + Default> IfReadable<T> {
    pub fn or_default(&self) -> T {
        if let Self::Read(value) = self { value.clone() } else { T::default() }
    }
}

impl Placement {
    pub fn tolerates(&self, key: &str, value: &str, effect: &str) -> bool {
        self.tolerations.iter().any(|it| {
            (it.key.is_empty() || &*it.key == key)
                && (&*it.operator == "Exists" || &*it.value == value)
                && (it.effect.is_empty() || &*it.effect == effect)
        })
    }
}
