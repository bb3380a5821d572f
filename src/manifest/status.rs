//! What became of a pod. Any part of it may be missing, which then proves nothing.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::capped::Capped;
use super::eviction::DISK;
use super::lenient::{Nullable, Text};
use super::{Container, PodManifest, Resources};
use crate::amount::{Amount, Memory};

/// Spark exits with this after an `OutOfMemoryError`.
const HEAP_EXHAUSTED_CODE: &str = "52";
const SIGKILL_CODE: &str = "137";
/// Volcano's words for a group that has not had its turn.
const QUEUED: [&str; 4] =
    ["pod group is not ready", "job is not ready", "queue resource quota insufficient", "overused"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: Text,
    reason: Text,
    start_time: Text,
    message: Text,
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
    message: Text,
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
    running: Option<RunningState>,
    terminated: Option<Terminated>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RunningState {
    started_at: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    exit_code: Text,
    reason: Text,
    started_at: Text,
    finished_at: Text,
}

/// A container's end for lack of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Death {
    pub cause: Cause,
    /// The memory limit that its status shows.
    pub limit: Option<Memory>,
    /// The pod was resized after the container started. A stopped container's status shows the
    /// new size, whether or not the container ever had it.
    pub may_predate_resize: bool,
    pub certainty: Certainty,
    pub at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certainty {
    #[default]
    Reported,
    /// It ended by a SIGKILL that nothing else explains. containerd misses some OOM kills.
    Probable,
    /// The same, but its JVM is told to kill itself when its heap runs out.
    MayBeTheHeap,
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

    pub fn is_evicted(&self) -> bool {
        &*self.reason == "Evicted"
    }

    /// When this container ended, if that is stated, and whether it ended well.
    pub fn exit(&self, container: &str) -> Option<(Option<Timestamp>, bool)> {
        let end = self.of(container)?.state.terminated.as_ref()?;
        Some((end.finished_at.parse().ok(), &*end.exit_code == "0"))
    }

    /// Whether this container has ended. With a sidecar, the pod goes on running.
    pub fn has_stopped(&self, container: &str) -> bool {
        self.has_ended() || self.of(container).is_some_and(|it| it.state.terminated.is_some())
    }

    /// The memory limit that this container is running under, if it runs and the kubelet says.
    pub fn running_limit(&self, container: &str) -> Option<Memory> {
        self.of(container).filter(|it| it.state.running.is_some())?.memory_limit()
    }

    pub fn running_since(&self, container: &str) -> Option<Timestamp> {
        self.of(container)?.state.running.as_ref()?.started_at.parse().ok()
    }

    /// The kubelet's reason, if it evicted the pod.
    pub fn eviction_message(&self) -> Option<&str> {
        self.is_evicted().then_some(&self.message)
    }

    /// Since when the scheduler has found no node for it, and why.
    pub fn unschedulable(&self) -> Option<(Timestamp, &str)> {
        let stuck =
            self.condition("PodScheduled", "False").filter(|it| &*it.reason == "Unschedulable")?;
        Some((stuck.last_transition_time.parse().ok()?, &stuck.message))
    }

    /// Whether it is unschedulable only because Volcano queues it. Once that has tried the nodes, it
    /// says "0/3 nodes are unavailable".
    pub fn is_queued(&self) -> bool {
        self.unschedulable().is_some_and(|(_, why)| {
            QUEUED.iter().any(|words| why.contains(words)) && !why.contains("nodes are ")
        })
    }

    /// Since when it has been unschedulable, if a lack of memory is among the reasons.
    pub fn short_of_memory_since(&self) -> Option<Timestamp> {
        self.unschedulable().filter(|(_, why)| why.contains("Insufficient memory")).map(|it| it.0)
    }

    /// `Deferred` or `Infeasible`, and the kubelet's reason, while it does not apply a resize.
    pub fn pending_resize(&self) -> Option<(&str, &str)> {
        self.condition("PodResizePending", "True").map(|it| (&*it.reason, &*it.message))
    }

    fn condition(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.conditions.iter().find(|it| (&*it.kind, &*it.status) == (kind, status))
    }

    fn of(&self, container: &str) -> Option<&ContainerStatus> {
        self.container_statuses.iter().find(|status| &*status.name == container)
    }
}

impl ContainerStatus {
    fn memory_limit(&self) -> Option<Memory> {
        Memory::from_quantity(self.resources.as_ref()?.limit(Memory::KEY)?)
    }
}

impl PodManifest {
    /// Since when it has held a node's CPU and memory.
    pub fn scheduled(&self) -> Option<Timestamp> {
        let status = &self.status;
        let bound = status.condition("PodScheduled", "True");
        let has_run =
            !matches!(&*status.phase, "" | "Pending") || !status.container_statuses.is_empty();
        let stated = bound
            .and_then(|it| it.last_transition_time.parse().ok())
            .or(status.start_time.parse().ok());
        stated.or(self
            .metadata
            .created()
            .filter(|_| bound.is_some() || has_run || !self.spec.node_name.is_empty()))
    }

    /// How this container last ran out of memory. An eviction is the node's doing, and does not count.
    pub fn death(&self, container: &Container) -> Option<Death> {
        let status = self.status.of(&container.name)?;
        let end = status.state.terminated.as_ref().or(status.last_state.terminated.as_ref())?;
        let (cause, certainty) = match (&*end.reason, &*end.exit_code) {
            _ if self.status.is_evicted() => return None,
            // The code is 0 if only a child process was killed.
            ("OOMKilled", _) => (Cause::OomKilled, Certainty::Reported),
            (_, HEAP_EXHAUSTED_CODE) => (Cause::HeapExhausted, Certainty::Reported),
            ("Error", SIGKILL_CODE) if !self.kubelet_may_have_killed(container, end) => {
                let mut options =
                    container.env.iter().map(|var| &var.value).chain(&*container.args);
                let kills_itself = options.any(|it| it.contains("OnOutOfMemoryError"));
                (
                    Cause::OomKilled,
                    if kills_itself { Certainty::MayBeTheHeap } else { Certainty::Probable },
                )
            }
            _ => return None,
        };
        // Both times are whole seconds, and a missing one proves no order.
        let started: Timestamp = end.started_at.parse().unwrap_or(Timestamp::MIN);
        Some(Death {
            cause,
            certainty,
            limit: status.memory_limit(),
            may_predate_resize: self.metadata.resized().is_some_and(|resized| started <= resized),
            at: end.finished_at.parse().ok(),
        })
    }

    /// A pod has a `reason` after an eviction, a missed deadline or a node's shutdown.
    fn kubelet_may_have_killed(&self, container: &Container, end: &Terminated) -> bool {
        let has_other_cause = !self.status.reason.is_empty()
            || self.status.condition("DisruptionTarget", "True").is_some()
            || container.liveness_probe.or(container.startup_probe).is_some();
        let is_deleted = !self.metadata.deletion_timestamp.is_empty();
        if !self.has_disk_limit() {
            return has_other_cause || is_deleted;
        }
        // An eviction for a disk limit sets no condition, and its reason comes only with the pod's last
        // phase, a moment after its containers' ends. By then Spark may be deleting the dead pod.
        let awaits_phase = &*self.status.phase == "Running"
            && self.status.container_statuses.iter().all(|it| it.state.terminated.is_some());
        let ended_first = end
            .finished_at
            .parse()
            .ok()
            .zip(self.metadata.deletion_asked())
            .is_some_and(|(ended, asked): (Timestamp, _)| ended <= asked);
        has_other_cause || awaits_phase || (is_deleted && !ended_first)
    }

    fn has_disk_limit(&self) -> bool {
        let mut resources = self.spec.containers.iter().filter_map(|it| it.resources.as_ref());
        let mut volumes = self.spec.volumes.iter().filter_map(|it| it.empty_dir.as_ref());
        resources.any(|it| it.limit(DISK).is_some()) || volumes.any(|it| !it.size_limit.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn death(pod: &Value) -> Option<Death> {
        let mut manifest = json!({"spec": {"containers": [{"name": "spark"}]}});
        json_patch::merge(&mut manifest, pod);
        let manifest: PodManifest = serde_json::from_value(manifest).unwrap();
        manifest.death(&manifest.spec.containers[0])
    }

    fn cause(status: &Value) -> Option<Cause> {
        death(&json!({"status": status})).map(|death| death.cause)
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
            (ended("spark", 137, "ContainerStatusUnknown"), None),
            (ended("spark", 143, "Error"), None),
            (ended("sidecar", 137, "OOMKilled"), None),
            (json!({"name": "spark", "state": null, "lastState": {"terminated": {}}}), None),
            (
                json!({"name": "spark", "lastState": ended("", 137, "OOMKilled")["state"]}),
                Some(Cause::OomKilled),
            ),
        ] {
            assert_eq!(cause(&json!({"containerStatuses": [&container]})), expected, "{container}");
        }
        let killed = [ended("spark", 137, "OOMKilled")];
        assert_eq!(cause(&json!({"reason": "Evicted", "containerStatuses": killed})), None);
        assert_eq!(cause(&json!({"phase": "Failed", "containerStatuses": null})), None);
    }

    #[test]
    fn a_sigkill_is_a_probable_kill_unless_the_kubelet_had_a_reason() {
        let with = |fields: Value| {
            let mut pod = json!({"status": {"containerStatuses": [ended("spark", 137, "Error")]}});
            json_patch::merge(&mut pod, &fields);
            death(&pod).map(|death| death.certainty)
        };
        let container =
            |field: &str, value| json!({"spec": {"containers": [{"name": "spark", field: value}]}});
        assert_eq!(with(json!({})), Some(Certainty::Probable));
        assert_eq!(with(container("readinessProbe", json!({}))), Some(Certainty::Probable));
        let option =
            json!([{"name": "SPARK_JAVA_OPT_0", "value": "-XX:OnOutOfMemoryError=kill -9 %p"}]);
        assert_eq!(with(container("env", option)), Some(Certainty::MayBeTheHeap));
        let disk = container("resources", json!({"limits": {"ephemeral-storage": "1Gi"}}));
        let in_phase = |phase| json!({"spec": disk["spec"], "status": {"phase": phase}});
        assert_eq!(with(in_phase("Failed")), Some(Certainty::Probable));
        let deleted = |finished_at: &str| {
            let end = json!({"exitCode": 137, "reason": "Error", "finishedAt": finished_at});
            let status = json!({"phase": "Failed", "containerStatuses": [{"name": "spark", "state": {"terminated": end}}]});
            let metadata = json!({"deletionTimestamp": "2027-01-01T00:00:40Z", "deletionGracePeriodSeconds": 30});
            json!({"metadata": metadata, "spec": disk["spec"], "status": status})
        };
        assert_eq!(with(deleted("2027-01-01T00:00:09Z")), Some(Certainty::Probable));
        for reason in [
            deleted("2027-01-01T00:00:40Z"),
            in_phase("Running"),
            json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}),
            json!({"status": {"reason": "DeadlineExceeded"}}),
            json!({"status": {"conditions": [{"type": "DisruptionTarget", "status": "True"}]}}),
            container("livenessProbe", json!({})),
            container("startupProbe", json!({})),
        ] {
            assert_eq!(with(reason.clone()), None, "{reason}");
        }
    }
}
