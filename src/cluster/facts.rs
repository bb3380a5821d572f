//! The namespaces, nodes and policies that verdicts depend on, kept current by watches.

use std::sync::{Arc, PoisonError, RwLock};

use arc_swap::{ArcSwap, Guard};
use k8s_openapi::api::core::v1 as core;
use kube::core::PartialObjectMeta;
use kube::{Api, Client, ResourceExt};

use super::mirror::Mirror;
use super::{Reads, Watch, nodes, policies};
use crate::namespace::{Labels, LimitRange, NAME_LABEL, Namespace, Namespaces, Nodes, Quota};
use crate::policy::Policies;

pub struct Facts {
    /// `None` with no cluster.
    namespaces: Option<RwLock<Namespaces>>,
    policies: ArcSwap<Policies>,
    nodes: ArcSwap<Nodes>,
}

impl Facts {
    pub fn without_cluster(policies: Policies) -> Arc<Self> {
        Arc::new(Self {
            namespaces: None,
            policies: ArcSwap::from_pointee(policies),
            nodes: ArcSwap::default(),
        })
    }

    /// The stored policies apply beside those `from_file`.
    pub fn watch(client: &Client, from_file: Policies, reads: &Reads) -> Arc<Self> {
        let facts = Arc::new(Self {
            namespaces: Some(RwLock::default()),
            policies: ArcSwap::from_pointee(from_file.clone()),
            nodes: ArcSwap::default(),
        });
        let namespaces = Mirror {
            watch: Watch::all(
                "namespaces",
                Api::<PartialObjectMeta<core::Namespace>>::all(client.clone()),
            ),
            group: ResourceExt::name_any,
            digest: |object: PartialObjectMeta<_>| {
                Arc::new(object.metadata.labels.unwrap_or_default())
            },
            publish: facts.setter(|namespace, mut labels| namespace.labels = labels.pop()),
        };
        let limit_ranges = Mirror {
            watch: Watch::all("limitranges", Api::<core::LimitRange>::all(client.clone())),
            group: |object| object.namespace().unwrap_or_default(),
            digest: |object| LimitRange::from(&object),
            publish: facts.setter(|namespace, ranges| namespace.limit_ranges = ranges),
        };
        let quotas = Mirror {
            watch: Watch::all("resourcequotas", Api::<core::ResourceQuota>::all(client.clone())),
            group: |object| object.namespace().unwrap_or_default(),
            digest: |object| Quota::enforced(&object),
            publish: facts.setter(|namespace, quotas| namespace.quotas = quotas),
        };
        namespaces.start(reads);
        limit_ranges.start(reads);
        quotas.start(reads);
        let holder = facts.clone();
        policies::watch(client, from_file, reads, move |policies| holder.policies.store(policies));
        let holder = facts.clone();
        nodes::watch(client, reads, move |nodes| holder.nodes.store(nodes.into()));
        facts
    }

    pub fn policies(&self) -> Arc<Policies> {
        self.policies.load_full()
    }

    pub fn nodes(&self) -> Guard<Arc<Nodes>> {
        self.nodes.load()
    }

    pub fn namespace(&self, name: &str) -> Arc<Namespace> {
        let Some(namespaces) = &self.namespaces else {
            return Arc::default();
        };
        let mut namespace = namespaces.read().unwrap_or_else(PoisonError::into_inner).get(name);
        // A namespace that is newer than the watch still has the label of its name.
        if namespace.labels.is_none() {
            let labels = Labels::from([(NAME_LABEL.into(), name.into())]);
            Arc::make_mut(&mut namespace).labels = Some(labels.into());
        }
        namespace
    }

    fn setter<T>(
        self: &Arc<Self>,
        set: fn(&mut Namespace, Vec<T>),
    ) -> impl Fn(&str, Vec<T>) + use<T> {
        let facts = self.clone();
        move |name, values| {
            let Some(namespaces) = &facts.namespaces else {
                return;
            };
            let mut namespaces = namespaces.write().unwrap_or_else(PoisonError::into_inner);
            namespaces.update(name, |namespace| set(namespace, values));
        }
    }
}
