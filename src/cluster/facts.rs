//! The namespaces, nodes and policies that verdicts depend on, kept current by watches.

use std::sync::{Arc, PoisonError, RwLock};

use arc_swap::ArcSwap;
use k8s_openapi::api::core::v1 as core;
use kube::core::PartialObjectMeta;
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch::{Receiver, Sender};

use super::policies::{self, StoredPolicy};
use super::{Reads, Task, Update, Watch};
use crate::namespace::{Host, Labels, NAME_LABEL, Namespace, Namespaces, Nodes, Quota};
use crate::policy::{self, Policies};

pub struct Facts {
    /// `None` with no cluster.
    namespaces: Option<RwLock<Namespaces>>,
    /// Those of `--policy`, and the stored ones that are usable.
    policies: ArcSwap<Policies>,
    stored_policies: Sender<Vec<Arc<StoredPolicy>>>,
    nodes: ArcSwap<Nodes>,
}

impl Facts {
    pub fn new(from_file: Policies, has_cluster: bool) -> Arc<Self> {
        Arc::new(Self {
            namespaces: has_cluster.then(RwLock::default),
            policies: ArcSwap::from_pointee(from_file),
            stored_policies: Sender::default(),
            nodes: ArcSwap::default(),
        })
    }

    /// The tasks that keep them current.
    pub fn watches(self: &Arc<Self>, client: &Client, reads: &Reads) -> [Task; 5] {
        let limit_ranges = Watch::all("limitranges", Api::<core::LimitRange>::all(client.clone()));
        let quotas = Watch::all("resourcequotas", Api::<core::ResourceQuota>::all(client.clone()));
        let [for_ranges, for_quotas] = [self.clone(), self.clone()];
        [
            self.clone().watch_labels(client, reads),
            limit_ranges.mirror(
                reads,
                |it| Some(it.into()),
                move |name, ranges| {
                    for_ranges.update(name, |namespace| namespace.limit_ranges = ranges);
                },
            ),
            quotas.mirror(
                reads,
                |it| Some(Quota::enforced(it)),
                move |name, quotas| {
                    for_quotas.update(name, |namespace| namespace.quotas = quotas);
                },
            ),
            self.clone().watch_policies(client, reads),
            self.clone().watch_nodes(client, reads),
        ]
    }

    pub fn policies(&self) -> Arc<Policies> {
        self.policies.load_full()
    }

    pub fn stored_policies(&self) -> Receiver<Vec<Arc<StoredPolicy>>> {
        self.stored_policies.subscribe()
    }

    pub fn nodes(&self) -> Arc<Nodes> {
        self.nodes.load_full()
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

    fn update(&self, name: &str, change: impl FnOnce(&mut Namespace)) {
        if let Some(namespaces) = &self.namespaces {
            namespaces.write().unwrap_or_else(PoisonError::into_inner).update(name, change);
        }
    }

    fn watch_labels(self: Arc<Self>, client: &Client, reads: &Reads) -> Task {
        let api = Api::<PartialObjectMeta<core::Namespace>>::all(client.clone());
        let set = move |name: &str, labels| self.update(name, |it| it.labels = labels);
        let observe = move |update: Update<PartialObjectMeta<_>, String>| match update {
            Update::Stored { object, .. } => {
                set(&object.name_any(), Some(Labels::from_iter(object.labels().clone()).into()));
            }
            Update::Gone(name) => set(&name, None),
            Update::ListEnded { .. } => {}
        };
        Box::pin(Watch::all("namespaces", api).follow(reads, ResourceExt::name_any, observe))
    }

    fn watch_policies(self: Arc<Self>, client: &Client, reads: &Reads) -> Task {
        let (all, from_file) = (Watch::all(policy::PLURAL, policies::api(client)), self.policies());
        let read = |object: &_| Some(StoredPolicy::read(object));
        Watch { absent_on: &[404], ..all }.mirror(reads, read, move |_, stored| {
            let usable = stored.iter().filter_map(|it| it.policy.as_ref().ok());
            self.policies.store(Arc::new(from_file.iter().chain(usable).cloned().collect()));
            self.stored_policies.send_replace(stored);
        })
    }

    /// An admin may withhold the right to list nodes, and then none is known.
    fn watch_nodes(self: Arc<Self>, client: &Client, reads: &Reads) -> Task {
        let all = Watch::all("nodes", Api::<core::Node>::all(client.clone()));
        // A node lists its images, so it is large.
        Watch { page_size: 50, absent_on: &[403, 404], ..all }.mirror(
            reads,
            Host::of,
            move |_, nodes| self.nodes.store(Arc::new(nodes.into_iter().collect())),
        )
    }
}
