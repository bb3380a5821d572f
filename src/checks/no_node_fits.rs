//! A pod requests more than any known node offers, or the nodes cannot hold the driver and one executor
//! together. The pod stays Pending, unless an autoscaler adds a node that fits. `check` knows the Nodes
//! among its files, or with `--cluster` the cluster's.
//!
//! - Example: `spark.executor.memory=60g` where the largest node offers 58Gi.
//! - Fix: a node that fits. The job is never cut to fit, since the nodes that an autoscaler can add are not known.

use super::{Check, Context, Finding, Method, Severity, Topic};
use crate::amount::Amount;
use crate::namespace::{Node, Nodes};
use crate::workload::{Pod, Role, Workload};

pub static CHECK: Check =
    Check { id: "no-node-fits", default: Severity::Warn, method: Method::Whole(run) };

fn run(workload: &Workload, context: Context) -> Vec<Finding> {
    let nodes = context.nodes;
    let [driver, executor] = [Role::Driver, Role::Executor].map(|it| workload.scheduled_pod(it));
    let too_large: Vec<_> =
        driver.into_iter().chain(executor).filter_map(|pod| too_large(pod, nodes)).collect();
    match driver.zip(executor) {
        Some((driver, executor)) if too_large.is_empty() => {
            Vec::from_iter(crowded(driver, executor, nodes))
        }
        _ => too_large,
    }
}

fn too_large(pod: &Pod, nodes: &Nodes) -> Option<Finding> {
    let needed = requests(pod);
    if nodes.sizes().any(|(node, _)| holds(node, needed)) {
        return None;
    }
    let (node, _) = nodes.sizes().max_by_key(|&(node, _)| share_offered(node, needed))?;
    let message = format!(
        "{} would request {}, but the node that comes closest offers {}, so {} would stay Pending until a larger one joins.",
        pod.role.subject(),
        describe(needed),
        describe(node),
        if pod.role == Role::Driver { "it" } else { "they" }
    );
    let origin = if needed.memory > node.memory {
        pod.memory.request.as_ref().map(|request| &request.origin)
    } else {
        pod.cpu.request.as_ref().map(|request| &request.origin)
    };
    let finding = CHECK.finding(pod.role, message).citing(origin);
    let finding = finding.ranked(u64::MAX - share_offered(node, needed));
    Some(with_advice(finding, needed))
}

/// Each fits a node, so they fail together only if that is one and the same node.
fn crowded(driver: &Pod, executor: &Pod, nodes: &Nodes) -> Option<Finding> {
    let (first, second) = (requests(driver), requests(executor));
    let mut usable = nodes.sizes().filter(|&(node, _)| holds(node, first) || holds(node, second));
    let (Some((node, 1)), None) = (usable.next(), usable.next()) else { return None };
    let left = Node { cpu: node.cpu.minus(first.cpu), memory: node.memory.minus(first.memory) };
    if holds(left, second) {
        return None;
    }
    let message = format!(
        "the driver would request {} of the only node that fits, which offers {}, so an executor of {} would stay Pending until another joins.",
        describe(first),
        describe(node),
        describe(second)
    );
    Some(with_advice(CHECK.finding(Role::Executor, message), second))
}

fn with_advice(finding: Finding, needed: Node) -> Finding {
    let advice = format!("add a node with {} free, unless an autoscaler will", describe(needed));
    finding.about(Topic::Nodes).advise(advice)
}

/// What is not known counts as nothing.
fn requests(pod: &Pod) -> Node {
    Node {
        cpu: pod.cpu.whole_pod().request.unwrap_or_default(),
        memory: pod.memory.whole_pod().request.unwrap_or_default(),
    }
}

fn holds(offered: Node, needed: Node) -> bool {
    needed.cpu <= offered.cpu && needed.memory <= offered.memory
}

/// In thousandths, of the resource that it lacks the most.
fn share_offered(offered: Node, needed: Node) -> u64 {
    let share =
        |offered: u64, needed| offered.saturating_mul(1000).checked_div(needed).unwrap_or(u64::MAX);
    share(offered.cpu.units(), needed.cpu.units())
        .min(share(offered.memory.units(), needed.memory.units()))
}

fn describe(amounts: Node) -> String {
    format!("{} and {}", amounts.cpu, amounts.memory.round_down())
}
