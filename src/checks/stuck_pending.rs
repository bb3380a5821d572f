//! The scheduler finds no node for a Spark pod. The message says how many wait, for how long, and the
//! scheduler's reason. `why` and `audit` say it at once, and an Event after 5 minutes. A pod with a
//! scheduling gate is not stuck, and one that only waits in Volcano's queue is advice, with no Event.
//! It only warns, under any policy.
//!
//! - Example: `0/3 nodes are available: 3 Insufficient memory.`
//! - Fix: a node with room, or the selector, toleration or volume that the reason names. The job is never cut
//!   to fit, since the nodes that an autoscaler can add are not known.

use jiff::SignedDuration;

use super::census::{Running, Unscheduled};
use super::{Check, Finding, Method, Severity};
use crate::text::{self, counted};
use crate::workload::{Pod, Role};

pub static CHECK: Check =
    Check { id: "stuck-pending", default: Severity::Warn, method: Method::Running(run) };

fn run(running: Running) -> Option<Finding> {
    let Unscheduled { pod, since, reason, count, is_queued } =
        running.census.get(running.application)?.unscheduled.as_ref()?;
    let who = match (pod.role, count) {
        (Role::Driver, _) => "the driver has".into(),
        (_, 1) => "1 executor has".into(),
        _ => format!("{count} executors have"),
    };
    let time = spell(running.now.duration_since(*since));
    let says =
        if reason.is_empty() { String::new() } else { format!(" The scheduler says: {reason}") };

    if *is_queued {
        let message = format!("{who} waited in Volcano's queue for {time}.{says}");
        let finding = CHECK.finding(pod.role, message).advise("wait for its turn");
        return Some(Finding { default: Severity::Advise, ..finding });
    }
    let message = format!("{who} found no node for {time}.{says}");
    Some(CHECK.finding(pod.role, message).advise(fix(pod, reason)))
}

/// Each node is listed under the first filter that it fails: taints, then labels, then room, then the
/// rest. So the reason from the latest filter is that of the nodes that came closest.
fn fix(pod: &Pod, reason: &str) -> String {
    let says = |words: &[&str]| words.iter().any(|it| reason.contains(it));
    let template = format!("the {} pod template", pod.role);
    if says(&["PersistentVolumeClaim", "persistentvolumeclaim", "volume"]) {
        "give it a volume that a node can mount: kubectl describe pvc says what its claim lacks"
            .into()
    } else if says(&["pod affinity", "anti-affinity", "topology spread"]) {
        format!("add a node that its affinity and spread rules allow, or relax them in {template}")
    } else if says(&["Insufficient ", "Too many pods"]) {
        add_a_node(pod, reason)
    } else if says(&["node affinity", "node selector"]) {
        let labels =
            pod.placement.node_selector.iter().map(|(key, value)| format!("{key}={}", &**value));
        match labels.collect::<Vec<_>>().join(",") {
            labels if labels.is_empty() => {
                format!("add a node that matches the node affinity in {template}")
            }
            labels => format!(
                "add a node labelled {}, or correct the job's node selector",
                text::name(&labels)
            ),
        }
    } else if says(&["taint"]) {
        format!(
            "add a node without that taint, or if those nodes are meant for it, a toleration in {template}"
        )
    } else {
        add_a_node(pod, reason)
    }
}

fn add_a_node(pod: &Pod, reason: &str) -> String {
    let cpu = pod.cpu.whole_pod().request.map(|it| it.to_string());
    let memory = pod.memory.whole_pod().request.map(|it| it.to_string());
    let lacking =
        reason.split("Insufficient ").skip(1).filter_map(|it| it.split([' ', ',']).next());
    let others =
        lacking.map(|it| it.trim_end_matches('.')).filter(|it| !["cpu", "memory"].contains(it));
    let needs: Vec<_> =
        cpu.into_iter().chain(memory).chain(others.map(|it| format!("its {it}"))).collect();
    let room = if needs.is_empty() { "room".into() } else { needs.join(" and ") };
    format!("add a node with {room} free, unless an autoscaler will")
}

fn spell(time: SignedDuration) -> String {
    match time.as_secs().max(0).unsigned_abs() {
        seconds @ ..120 => counted(seconds, "second"),
        seconds @ ..7200 => counted(seconds / 60, "minute"),
        seconds => counted(seconds / 3600, "hour"),
    }
}
