//! Where a pod may run, and who places it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::capped::Capped;
use super::lenient::Text;

pub const TASK_GROUP: &str = "yunikorn.apache.org/task-group-name";
pub const TASK_GROUPS: &str = "yunikorn.apache.org/task-groups";
/// Far above any real list of task groups. A longer one is not judged.
const MAX_TASK_GROUPS_BYTES: usize = 32 << 10;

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
    /// The name of its YuniKorn task group, and the JSON that declares all of them. Mostly empty.
    pub task_group: Text,
    pub task_groups: Text,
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

impl Placement {
    /// Takes the values of YuniKorn's two annotations, where they are not empty.
    pub fn join_gang(&mut self, task_group: &str, task_groups: &str) {
        if !task_group.is_empty() {
            self.task_group = task_group.into();
        }
        if (1..=MAX_TASK_GROUPS_BYTES).contains(&task_groups.len()) {
            self.task_groups = task_groups.into();
        }
    }

    pub fn tolerates(&self, key: &str, value: &str, effect: &str) -> bool {
        self.tolerations.iter().any(|it| {
            (it.key.is_empty() || &*it.key == key)
                && (&*it.operator == "Exists" || &*it.value == value)
                && (it.effect.is_empty() || &*it.effect == effect)
        })
    }
}
