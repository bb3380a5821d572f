//! What became of a pod. Any part of it may be missing, which then proves nothing.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Resources;
use super::capped::Capped;
use super::lenient::{Nullable, Text};
use crate::amount::{Amount, Memory};

/// Spark exits with this after an `OutOfMemoryError`.
const HEAP_EXHAUSTED_CODE: &str = "52";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: Text,
    reason: Text,
    conditions: Nullable<Capped<Condition, 1000>>,
    container_statuses: Nullable<Capped<ContainerStatus, 1000>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    #[serde(rename = "type")]
    kind: Text,
    status: Text,
    reason: Text,
    last_transition_time: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: Text,
    state: Nullable<State>,
    last_state: Nullable<State>,
    resources: Option<Resources>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct State {
    terminated: Option<Terminated>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    exit_code: Text,
    reason: Text,
    finished_at: Text,
}

/// A container's end for lack of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Death {
    pub cause: Cause,
    /// The memory limit that it really had, if that is known. A resize takes time to apply.
    pub limit: Option<Memory>,
    pub at: Option<Timestamp>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    OomKilled,
    HeapExhausted,
}

impl Cause {
    /// The id of the check that explains it.
    pub const fn check(self) -> &'static str {
        match self {
            Self::OomKilled => "oom-killed",
            Self::HeapExhausted => "heap-exhausted",
        }
    }
}

impl PodStatus {
    pub fn has_ended(&self) -> bool {
        matches!(&*self.phase, "Succeeded" | "Failed")
    }

    /// Whether this container has ended. With a sidecar, the pod goes on running.
    pub fn has_stopped(&self, container: &str) -> bool {
        self.has_ended() || self.of(container).is_some_and(|it| it.state.terminated.is_some())
    }

    /// How this container last ran out of memory. A bare exit 137 may be any SIGKILL, and an
    /// eviction is the node's doing, so neither counts.
    pub fn death(&self, container: &str) -> Option<Death> {
        let status = self.of(container)?;
        let end = status.state.terminated.as_ref().or(status.last_state.terminated.as_ref())?;
        let cause = match (&*end.reason, &*end.exit_code) {
            _ if &*self.reason == "Evicted" => return None,
            // The code is 0 if only a child process was killed.
            ("OOMKilled", _) => Cause::OomKilled,
            (_, HEAP_EXHAUSTED_CODE) => Cause::HeapExhausted,
            _ => return None,
        };
        let limit = status.resources.as_ref().and_then(|resources| resources.limit(Memory::KEY));
        Some(Death {
            cause,
            limit: limit.and_then(Memory::from_quantity),
            at: end.finished_at.parse().ok(),
        })
    }

    /// Since when the scheduler has found no node for it.
    pub fn unschedulable_since(&self) -> Option<Timestamp> {
        let stuck = self.conditions.iter().find(|it| {
            (&*it.kind, &*it.status, &*it.reason) == ("PodScheduled", "False", "Unschedulable")
        })?;
        stuck.last_transition_time.parse().ok()
    }

    fn of(&self, container: &str) -> Option<&ContainerStatus> {
        self.container_statuses.iter().find(|status| &*status.name == container)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn cause(status: Value) -> Option<Cause> {
        let status: PodStatus = serde_json::from_value(status).unwrap();
        status.death("spark").map(|death| death.cause)
    }

    fn ended(name: &str, code: i32, reason: &str) -> Value {
        json!({"name": name, "state": {"terminated": {"exitCode": code, "reason": reason}}})
    }

    #[test]
    fn only_the_spark_containers_own_lack_of_memory_is_a_death() {
        for (container, expected) in [
            (ended("spark", 137, "OOMKilled"), Some(Cause::OomKilled)),
            (ended("spark", 0, "OOMKilled"), Some(Cause::OomKilled)),
            (ended("spark", 52, "Error"), Some(Cause::HeapExhausted)),
            (ended("spark", 137, "Error"), None),
            (ended("spark", 143, "Error"), None),
            (ended("sidecar", 137, "OOMKilled"), None),
            (json!({"name": "spark", "state": null, "lastState": {"terminated": {}}}), None),
            (
                json!({"name": "spark", "lastState": ended("", 137, "OOMKilled")["state"]}),
                Some(Cause::OomKilled),
            ),
        ] {
            assert_eq!(cause(json!({"containerStatuses": [&container]})), expected, "{container}");
        }
        let killed = [ended("spark", 137, "OOMKilled")];
        assert_eq!(cause(json!({"reason": "Evicted", "containerStatuses": killed})), None);
        assert_eq!(cause(json!({"phase": "Failed", "containerStatuses": null})), None);
    }
}
