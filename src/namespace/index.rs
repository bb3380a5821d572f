//! The one index of namespaces. A watch, a listing or a set of files fills it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Labels, LimitRange, Namespace, Quota};

/// What one object says of its namespace.
pub enum Fact {
    Labels(Labels),
    LimitRange(Box<LimitRange>),
    Quota(Box<Quota>),
}

/// By name. What is filed under the empty name, as a manifest without a namespace is, holds in all.
#[derive(Default)]
pub struct Namespaces(HashMap<String, Arc<Namespace>>);

impl Namespaces {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Arc<Namespace> {
        let mut namespace = self.0.get(name).cloned().unwrap_or_default();
        if let Some(everywhere) = self.0.get("")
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
        self.update(name, |namespace| match fact {
            Fact::Labels(labels) => namespace.labels = Some(labels.into()),
            Fact::LimitRange(range) => namespace.limit_ranges.push(*range),
            Fact::Quota(quota) => namespace.quotas.push(*quota),
        });
    }

    /// A namespace of which nothing is known afterwards takes no room.
    pub fn update(&mut self, name: &str, change: impl FnOnce(&mut Namespace)) {
        let namespace = Arc::make_mut(self.0.entry(name.into()).or_default());
        change(namespace);
        if namespace.labels.is_none()
            && namespace.limit_ranges.is_empty()
            && namespace.quotas.is_empty()
        {
            self.0.remove(name);
        }
    }
}
