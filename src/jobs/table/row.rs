//! All that is kept of one pod.

use jiff::Timestamp;

use crate::amount::{Cpu, Memory};
use crate::jobs::name::NameHash;
use crate::manifest::PodManifest;
use crate::namespace::Held;
use crate::spark::spark_container;
use crate::workload::{Headcount, Pod};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub(super) struct PodRow {
    /// `None` for a driver.
    pub profile: Option<u32>,
    /// Spark runs in it or is going to, and it is not being deleted.
    pub is_live: bool,
    /// It would be live, but for our scheduling gate.
    pub is_held: bool,
    pub is_in_cluster_mode: bool,
    /// What it counts for under a policy's `application` bounds.
    pub size: Headcount,
    /// A quota counts it, as it does until the whole pod has ended.
    pub is_charged: bool,
    /// The whole pod's request.
    pub cpu: Cpu,
    pub held: Held,
    /// The part of that which a rescue added to an executor.
    pub grown: Held,
    /// The Spark container's memory limit.
    pub limit: Memory,
    /// The limit that it had when it was last seen running.
    pub ran_at: Option<Memory>,
    /// It was resized, and no status has shown it running at the new size.
    pub awaits_resize: bool,
    /// Since when no node has had the memory for it.
    pub short_of_memory_since: Option<Timestamp>,
    /// When its Spark container last ran out of memory.
    pub died: Option<Timestamp>,
    pub is_evicted: bool,
    /// It holds a node's resources, and its application has been billed for them until then.
    pub unbilled_since: Option<Timestamp>,
    /// When it gave them back.
    pub ended: Option<Timestamp>,
    /// The metrics API tells a pod by its namespace and name, and not by its uid.
    pub name: NameHash,
    pub container: NameHash,
    /// When its last sample was taken.
    pub sampled: Option<Timestamp>,
}

impl PodRow {
    pub fn of(manifest: &PodManifest, pod: Option<&Pod>, now: Timestamp) -> Self {
        let container = pod.and_then(|pod| manifest.spec.containers.get(pod.container));
        let death = pod.and_then(|pod| pod.deaths.first());
        let limit = pod.and_then(|pod| pod.memory.container().limit).unwrap_or_default();
        let ran_at = container.and_then(|it| manifest.status.running_limit(&it.name));
        let (metadata, name) = (&manifest.metadata, container.map_or("", |it| &it.name));
        let is_wanted = spark_container::is_live(manifest);
        let is_held = is_wanted && manifest.is_held();
        // A node's clock may be ahead.
        let finished =
            manifest.status.exit(name).and_then(|(at, _)| at).map_or(now, |at| at.min(now));
        Self {
            profile: pod.and_then(Pod::executor_profile),
            is_live: is_wanted && !is_held,
            is_held,
            is_in_cluster_mode: container.is_some_and(spark_container::is_cluster_mode),
            size: Headcount::of(pod.map(Pod::amounts).unwrap_or_default()),
            is_charged: !manifest.status.has_ended(),
            cpu: pod.and_then(|pod| pod.cpu.whole_pod().request).unwrap_or_default(),
            held: pod.map(Held::by).unwrap_or_default(),
            grown: Held::default(),
            limit,
            ran_at,
            awaits_resize: manifest.metadata.resized().is_some() && ran_at != Some(limit),
            short_of_memory_since: manifest.status.short_of_memory_since(),
            died: death.map(|death| death.at.unwrap_or_default()),
            is_evicted: manifest.status.is_evicted(),
            unbilled_since: manifest.scheduled(),
            ended: manifest.status.has_ended().then_some(finished),
            name: NameHash::of(&[&metadata.namespace, &metadata.name]),
            container: NameHash::of(&[name]),
            sampled: None,
        }
    }

    /// With what a later status no longer tells.
    pub fn after(self, before: Option<Self>) -> Self {
        let Some(before) = before else { return self };
        Self {
            ran_at: self.ran_at.or(before.ran_at),
            died: self.died.max(before.died),
            unbilled_since: before.unbilled_since.or(self.unbilled_since),
            ended: before.ended.or(self.ended),
            sampled: before.sampled,
            ..self
        }
    }
}
