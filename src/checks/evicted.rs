//! The kubelet evicted a Spark pod. The message says what ran out: the pod's own disk limit, an emptyDir's
//! `sizeLimit`, or the node's disk or memory. An eviction is never taken for an OOM kill, and is not rescued.
//! It only warns, under any policy.
//!
//! - Example: a shuffle that spills more than an `ephemeral-storage` limit of `20Gi`.
//! - Fix: twice the limit that it passed. For a node's disk, a request of twice what it was seen to use or
//!   had requested, and at least `10Gi`, since the kubelet's figure leaves out volumes.

use super::{Check, Finding, Run, Severity};
use crate::amount::{Amount, Memory};
use crate::manifest::eviction::{DISK, Eviction, Shortage};
use crate::spark::keys;
use crate::workload::{Place, Pod, Role};

const LEAST_DISK_REQUEST: Memory = Memory::mib(10 << 10);

pub static CHECK: Check = Check {
    id: "evicted",
    default: Severity::Warn,
    run: Run::OnlyWarns(|workload| workload.pods.iter().filter_map(run).collect()),
};

fn run(pod: &Pod) -> Option<Finding> {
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
        Shortage::Volume { name, limit } => because(&format!(
            ", because its emptyDir volume {name} outgrew its sizeLimit of {}.",
            quantity(*limit)
        ))
        .advise(larger_volume(pod, name, *limit, *disk_limit)),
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
        Shortage::NodeMemory => for_memory(pod, because),
        Shortage::TurnedAway => because(&format!(" before it started. The kubelet says: {message}"))
            .advise("leave the job as it is, and have that node looked at"),
        Shortage::Other if message.is_empty() => {
            because(", and the kubelet gave no reason.").advise(SEE_THE_NODE)
        }
        Shortage::Other => because(&format!(". The kubelet says: {message}")).advise(SEE_THE_NODE),
    })
}

const SEE_THE_NODE: &str = "see what its node ran out of, with kubectl describe node";

fn for_memory(pod: &Pod, because: impl Fn(&str) -> Finding) -> Finding {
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
    match &pod.sizing {
        Some(sizing) => finding.advise(format!(
            "raise {} by {}, so that it requests all that it may use",
            sizing.overhead_place.name(),
            limit.value.minus(request.value).round_down().to_spark()
        )),
        None => finding.fix([request.set_quantity(limit.value)]),
    }
}

/// A pod does not show whether a setting or a template declared its volume.
fn larger_volume(pod: &Pod, name: &str, limit: Memory, disk_limit: Option<Memory>) -> String {
    let size = quantity(limit.times(2));
    let mut fix =
        field(pod, format!("spec.volumes[{name}].emptyDir.sizeLimit")).set(&size).to_string();
    if is_built_by_spark(pod) {
        let key = format!("{}emptyDir.{name}.options.sizeLimit", keys::of(pod.role).volume_prefix);
        fix = format!(
            "{fix} (if settings declare the volume: {})",
            Place::Conf(key.into()).set(size)
        );
    }
    // The volume's files count against one of the container's own limits too.
    if pod.tmpfs.iter().any(|volume| volume.name == name) {
        format!("{fix} and add {limit} to the memory overhead")
    } else if let Some(own) = disk_limit.filter(|&own| own <= limit.times(2)) {
        let raised = quantity(own.max(limit).plus(limit.times(2)));
        format!("{fix} and {}", field(pod, format!("resources.limits.{DISK}")).set(raised))
    } else {
        fix
    }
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
