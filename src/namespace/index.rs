//! The one index of namespaces. A watch, a listing or a set of files fills it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Host, Labels, LimitRange, Namespace, Nodes, Quota};

/// What one object says of its namespace, or of the cluster.
pub enum Fact {
    Labels(Labels),
    LimitRange(Arc<LimitRange>),
    Quota(Arc<Quota>),
    Node(Arc<Host>),
}

/// By name. What is filed under the empty name, as a manifest without a namespace is, holds in all.
#[derive(Default)]
pub struct Namespaces {
    by_name: HashMap<String, Arc<Namespace>>,
    nodes: Nodes,
}

impl Namespaces {
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn get(&self, name: &str) -> Arc<Namespace> {
        let mut namespace = self.by_name.get(name).cloned().unwrap_or_default();
        if let Some(everywhere) = self.by_name.get("")
            && !name.is_empty()
        {
            let own = Arc::make_mut(&mut namespace);
            own.labels = own.labels.take().or_else(|| everywhere.labels.clone());
            own.limit_ranges.extend(everywhere.limit_ranges.iter().cloned());
            own.quotas.extend(everywhere.quotas.iter().cloned());
        }
        namespace
    }

    pub fn add(&mut self, name: &str, fact: Fact) {
        match fact {
            Fact::Labels(labels) => self.update(name, |it| it.labels = Some(labels.into())),
            Fact::LimitRange(range) => self.update(name, |it| it.limit_ranges.push(range)),
            Fact::Quota(quota) => self.update(name, |it| it.quotas.push(quota)),
            Fact::Node(node) => self.nodes.add(node),
        }
    }

    /// Adds what `other` knows. An object that is here already hides one of the same name.
    pub fn fill_in_from(&mut self, other: Self) {
        for (name, other) in other.by_name {
            let known = self.get(&name);
            let (mut ranges, mut quotas) = (other.limit_ranges.clone(), other.quotas.clone());
            ranges.retain(|it| known.limit_ranges.iter().all(|own| own.title() != it.title()));
            quotas.retain(|it| known.quotas.iter().all(|own| own.title() != it.title()));
            self.update(&name, |own| {
                own.labels = known.labels.clone().or_else(|| other.labels.clone());
                own.limit_ranges.extend(ranges);
                own.quotas.extend(quotas);
            });
        }
        if self.nodes.is_empty() {
            self.nodes = other.nodes;
        }
    }

    /// The nodes that all namespaces share.
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// A namespace of which nothing is known afterwards takes no room.
    pub fn update(&mut self, name: &str, change: impl FnOnce(&mut Namespace)) {
        let namespace = Arc::make_mut(self.by_name.entry(name.into()).or_default());
        change(namespace);
        if namespace.labels.is_none()
            && namespace.limit_ranges.is_empty()
            && namespace.quotas.is_empty()
        {
            self.by_name.remove(name);
        }
    }
}
