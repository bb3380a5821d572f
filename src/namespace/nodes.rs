//! What the cluster's nodes offer to pods. Thousands of nodes come in a few sizes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use k8s_openapi::api::core::v1 as core;

use super::amount;
use crate::amount::{Amount, Cpu, Memory};
use crate::manifest::placement::Placement;

/// A node's allocatable amounts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub cpu: Cpu,
    pub memory: Memory,
}

/// A node's size, and what decides which pods it takes.
#[derive(Debug)]
pub struct Host {
    size: Node,
    /// A hash of each, since thousands of nodes have dozens of labels.
    labels: Box<[u64]>,
    /// Those that keep pods off for good.
    taints: Box<[core::Taint]>,
}

/// With none, nothing is known.
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    /// How many there are of each size.
    sizes: BTreeMap<Node, u64>,
    hosts: Vec<Arc<Host>>,
}

impl Host {
    /// `None` until its kubelet has reported both amounts.
    pub fn of(object: &core::Node) -> Option<Self> {
        let offered = &object.status.as_ref()?.allocatable;
        let labels = object.metadata.labels.iter().flatten();
        let taints = object.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
        // Kubernetes' own taints tell of a passing condition, apart from a cordon.
        let is_lasting = |taint: &&core::Taint| {
            taint.effect != "PreferNoSchedule"
                && taint
                    .key
                    .strip_prefix("node.kubernetes.io/")
                    .is_none_or(|it| it == "unschedulable")
        };
        Some(Self {
            size: Node { cpu: amount(offered, Cpu::KEY)?, memory: amount(offered, Memory::KEY)? },
            labels: labels.map(|(key, value)| label(key, value)).collect(),
            taints: taints.filter(is_lasting).cloned().collect(),
        })
    }
}

impl Nodes {
    pub const UNKNOWN: &'static Self = &Self { sizes: BTreeMap::new(), hosts: Vec::new() };

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// Each size, and how many nodes have it.
    pub fn sizes(&self) -> impl Iterator<Item = (Node, u64)> {
        self.sizes.iter().map(|(&node, &count)| (node, count))
    }

    /// The memory of the largest node that would take a pod with these requests.
    pub fn most_memory(&self, placement: &Placement, requests: Node) -> Option<Memory> {
        let selector: Vec<_> =
            placement.node_selector.iter().map(|(key, it)| label(key, it)).collect();
        let tolerates = |taint: &core::Taint| {
            placement.tolerates(
                &taint.key,
                taint.value.as_deref().unwrap_or_default(),
                &taint.effect,
            )
        };
        let takers = self.hosts.iter().filter(|host| {
            host.size.cpu >= requests.cpu
                && host.size.memory >= requests.memory
                && selector.iter().all(|wanted| host.labels.contains(wanted))
                && host.taints.iter().all(tolerates)
        });
        takers.map(|host| host.size.memory).max()
    }

    pub fn add(&mut self, host: Arc<Host>) {
        *self.sizes.entry(host.size).or_default() += 1;
        self.hosts.push(host);
    }
}

impl FromIterator<Arc<Host>> for Nodes {
    fn from_iter<I: IntoIterator<Item = Arc<Host>>>(hosts: I) -> Self {
        let mut all = Self::default();
        hosts.into_iter().for_each(|host| all.add(host));
        all
    }
}

fn label(key: &str, value: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((key, value))
}
