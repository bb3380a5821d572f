//! The kubelet evicted a Spark pod. The message says what ran out: the pod's own disk limit, an emptyDir's
//! `sizeLimit`, or the node's disk or memory. An eviction is never taken for an OOM kill, and is not rescued.
//! It only warns, under any policy.
//!
//! - Example: a shuffle that spills more than an `ephemeral-storage` limit of `20Gi`.
//! - Fix: twice the limit that it passed. For a node's disk, a request of twice what it was seen to use or
//!   had requested, and at least `10Gi`, since the kubelet's figure leaves out volumes. More memory is
//!   offered only where the rules allow it.

use super::{Check, Finding, Method, Severity};
use crate::amount::{Amount, Memory};
use crate::manifest::eviction::{DISK, Eviction, Shortage};
use crate::spark::keys;
use crate::workload::{Edit, Fix, Place, Pod, Role};

const LEAST_DISK_REQUEST: Memory = Memory::mib(10 << 10);

pub static CHECK: Check =
    Check { id: "evicted", default: Severity::Warn, method: Method::Eviction };

/// `allows` judges the job with a fix made.
pub fn evicted(pod: &Pod, allows: &dyn Fn(&Fix) -> bool) -> Option<Finding> {
    let eviction @ Eviction { message, disk_request, disk_limit, .. } = pod.eviction.as_deref()?;
    let because =
        |cause: &str| CHECK.finding(pod.role, format!("{} was evicted{cause}", pod.role.one()));
    Some(match &eviction.shortage {
        Shortage::DiskLimit { limit, sidecar: None } => because(&format!(
            ", because its files outgrew its {DISK} limit of {}. Shuffle, spill and logs count against that, so more memory would not help.",
            quantity(*limit)
        ))
        .fix([field(pod, format!("resources.limits.{DISK}")).set(quantity(limit.times(2)))]),
        Shortage::DiskLimit { limit, sidecar: Some(name) } => because(&format!(
            ", because the files of its container {name} outgrew their {DISK} limit of {}.",
            quantity(*limit)
        ))
        .fix([field(pod, format!("spec.containers[{name}].resources.limits.{DISK}"))
            .set(quantity(limit.times(2)))]),
        Shortage::Volume { name, limit } => {
            let cause = format!(
                ", because its emptyDir volume {name} outgrew its sizeLimit of {}.",
                quantity(*limit)
            );
            let in_memory = pod.tmpfs.iter().any(|volume| volume.name == *name);
            match pod.memory.binding_limit().filter(|_| in_memory) {
                Some(memory) => in_memory_volume(because(&cause), pod, name, *limit, memory.value, allows),
                None => because(&cause).advise(on_disk_volume(pod, name, *limit, *disk_limit)),
            }
        }
        Shortage::NodeDisk { used } => {
            let wanted = used.max(disk_request).unwrap_or_default().times(2).round_up();
            let wanted = wanted.max(LEAST_DISK_REQUEST);
            let request = disk_limit.map_or(wanted, |limit| limit.min(wanted));
            // A container that states only a limit requests it.
            let has = disk_request.or(*disk_limit);
            let finding = because(&format!(
                ", because its node ran out of disk. It requests {}, and a full node first evicts pods that use more than they request.",
                has.map_or("none".into(), quantity)
            ));
            if Some(request) <= has {
                return Some(finding.advise(blame_the_node("disk")));
            }
            finding.fix([field(pod, format!("resources.requests.{DISK}")).set(quantity(request))])
        }
        Shortage::NodeMemory => for_memory(pod, because, allows),
        Shortage::TurnedAway => because(&format!(" before it started. The kubelet says: {message}"))
            .advise("leave the job as it is, and have that node looked at"),
        Shortage::Other if message.is_empty() => {
            because(", and the kubelet gave no reason.").advise(SEE_THE_NODE)
        }
        Shortage::Other => because(&format!(". The kubelet says: {message}")).advise(SEE_THE_NODE),
    })
}

const SEE_THE_NODE: &str = "see what its node ran out of, with kubectl describe node";

fn for_memory(
    pod: &Pod,
    because: impl Fn(&str) -> Finding,
    allows: &dyn Fn(&Fix) -> bool,
) -> Finding {
    const CAUSE: &str = ", because its node ran out of memory.";
    const ORDER: &str = "a full node first evicts pods that use more than they request";
    let Some((request, limit)) = pod.memory.request.as_ref().zip(pod.memory.binding_limit()) else {
        return because(&format!("{CAUSE} It has no memory limit, and {ORDER}."))
            .advise("request all the memory that it uses");
    };
    if request.value >= limit.value {
        let cause =
            format!("{CAUSE} It requests all of its {}, so it did not cause that.", limit.value);
        return because(&cause).advise(blame_the_node("memory"));
    }
    let finding = because(&format!(
        "{CAUSE} It requests only {} of its limit of {}, and {ORDER}.",
        request.value, limit.value
    ));
    let in_field = vec![request.set_quantity(limit.value)];
    match &pod.sizing {
        _ if !allows(&in_field) => {
            finding.advise(format!("ask to be allowed a memory request of {}", limit.value))
        }
        Some(sizing) => finding.advise(format!(
            "raise {} by {}, so that it requests all that it may use",
            sizing.overhead_place.name(),
            limit.value.minus(request.value).round_down().to_spark()
        )),
        None => finding.fix(in_field),
    }
}

/// Its files count against the container's memory limit, so that grows by as much.
fn in_memory_volume(
    mut finding: Finding,
    pod: &Pod,
    name: &str,
    size: Memory,
    memory: Memory,
    allows: &dyn Fn(&Fix) -> bool,
) -> Finding {
    let (wanted, heap) = (memory.plus(size).round_up(), pod.heap.as_ref().map(|heap| heap.value));
    let (in_field, as_setting) = doubled_volume(pod, name, size);
    let fix = [vec![in_field], pod.set_memory(heap, wanted)].concat();
    if !allows(&fix) {
        return finding.advise(format!(
            "keep its files on disk, with no medium for the volume, or ask to be allowed a memory limit of {wanted}"
        ));
    }
    finding
        .message
        .extend(as_setting.map(|it| {
            format!(" If settings declare the volume, its size is {}.", it.place.name())
        }));
    finding.fix(fix)
}

/// Its files count against the container's disk limit too.
fn on_disk_volume(pod: &Pod, name: &str, size: Memory, disk_limit: Option<Memory>) -> String {
    let fix = match doubled_volume(pod, name, size) {
        (in_field, Some(setting)) => {
            format!("{in_field} (if settings declare the volume: {setting})")
        }
        (in_field, None) => in_field.to_string(),
    };
    let Some(own) = disk_limit.filter(|&own| own <= size.times(2)) else { return fix };
    let raised = quantity(own.max(size).plus(size.times(2)));
    format!("{fix} and {}", field(pod, format!("resources.limits.{DISK}")).set(raised))
}

/// As a field, and as a setting. A pod that Spark built does not show which of them declared it.
fn doubled_volume(pod: &Pod, name: &str, size: Memory) -> (Edit, Option<Edit>) {
    let size = quantity(size.times(2));
    let key = format!("{}emptyDir.{name}.options.sizeLimit", keys::of(pod.role).volume_prefix);
    let setting = is_built_by_spark(pod).then(|| Place::Conf(key.into()).set(&size));
    (field(pod, format!("spec.volumes[{name}].emptyDir.sizeLimit")).set(size), setting)
}

fn blame_the_node(resource: &str) -> String {
    format!(
        "ask for more {resource} to be reserved on the nodes, or for requests on the pods beside it"
    )
}

/// Disks are written in whole Gi.
fn quantity(size: Memory) -> String {
    let gib = size.whole_mib() >> 10;
    if Memory::mib(gib << 10) == size { format!("{gib}Gi") } else { size.to_quantity() }
}

fn field(pod: &Pod, path: String) -> Place {
    if is_built_by_spark(pod) {
        Place::Template(pod.role, path.into())
    } else {
        Place::Field(path.into())
    }
}

fn is_built_by_spark(pod: &Pod) -> bool {
    pod.role == Role::Executor || pod.sizing.is_some()
}
