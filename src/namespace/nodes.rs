//! What the cluster's nodes offer to pods. Thousands of nodes come in a few sizes.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;

use super::amount;
use crate::amount::{Amount, Cpu, Memory};

/// A node's allocatable amounts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub cpu: Cpu,
    pub memory: Memory,
}

/// How many nodes there are of each size. With none, nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nodes(BTreeMap<Node, u64>);

impl Node {
    /// `None` until its kubelet has reported both amounts.
    pub fn of(object: &core::Node) -> Option<Self> {
        let offered = &object.status.as_ref()?.allocatable;
        Some(Self { cpu: amount(offered, Cpu::KEY)?, memory: amount(offered, Memory::KEY)? })
    }
}

impl Nodes {
    pub const UNKNOWN: &'static Self = &Self(BTreeMap::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each size, and how many nodes have it.
    pub fn sizes(&self) -> impl Iterator<Item = (Node, u64)> {
        self.0.iter().map(|(&node, &count)| (node, count))
    }

    /// The most memory that a pod with this CPU request could get. If no node has that much CPU,
    /// the most that any has.
    pub fn most_memory(&self, cpu: Cpu) -> Option<Memory> {
        let best = self.0.keys().max_by_key(|node| (node.cpu >= cpu, node.memory))?;
        Some(best.memory)
    }
}

impl Extend<Node> for Nodes {
    fn extend<I: IntoIterator<Item = Node>>(&mut self, nodes: I) {
        for node in nodes {
            *self.0.entry(node).or_default() += 1;
        }
    }
}

impl FromIterator<Node> for Nodes {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        let mut all = Self::default();
        all.extend(nodes);
        all
    }
}
