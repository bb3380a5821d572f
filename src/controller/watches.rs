//! The watches that fill the table, and ask for work. Each object is summed up and dropped.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1 as core;
use kube::Api;
use kube::api::ApiResource;
use tracing::warn;

use super::{Controller, Work, notebooks, this_second};
use crate::cluster::{DRIVERS, EXECUTORS, Raw, Task, Update, Watch, records};
use crate::entrances::pod;
use crate::jobs::{PodId, RECORD, Revision, Sighting};
use crate::manifest::PodManifest;

pub const PODS: &str = "pods";
/// Watched apart, so that an executor's kill does not wait while a very large driver is sent.
const ROLES: &[&str] = &[DRIVERS, EXECUTORS];
/// Records come in floods, and one round of deletions serves many.
const DELETION_DELAY: Duration = Duration::from_millis(250);

impl Controller {
    pub(super) fn watch_pods(self: Arc<Self>) -> Task {
        let reads = self.reads.clone();
        let api = Api::<Raw>::all_with(self.client.clone(), &ApiResource::erase::<core::Pod>(&()));
        let watch = Watch { selectors: ROLES, ..Watch::all(PODS, api) };
        let observe = move |update| match update {
            Update::Stored { object, in_list } => self.see_pod(&object, in_list),
            Update::Gone(id) => {
                self.table_mut().pod_gone(id, this_second());
                self.waits.forget(id);
            }
            Update::ListEnded { began } => {
                let began = Timestamp::constant(began.as_second(), 0);
                self.table_mut().pods_listed(began, this_second());
                self.resize_all();
            }
        };
        let watch = watch.follow(&reads, |pod| PodId::of(&pod.revision.uid), observe);
        Box::pin(async move {
            // Records tell which of the stored pods had been refused.
            reads.listed(RECORD.plural).await;
            watch.await
        })
    }

    fn see_pod(&self, raw: &Raw, in_list: bool) {
        // A pod that is past the manifest's limits was reported when it was reviewed.
        let Ok(manifest) = raw.parse::<PodManifest>() else { return };
        let pod = pod::read_without_scripts(&manifest);
        let sighting = Sighting { manifest: &manifest, pod: pod.as_ref(), in_list };
        let placed = self.table_mut().saw(&sighting, this_second());
        if placed.is_new_in_notebook {
            self.queue.add_after(notebooks::PERIOD, Work::KeepCap(placed.application));
        }
        let Some(pod) = &pod else { return };
        if let Some(declared) = &placed.declared {
            if !in_list {
                self.queue.add(Work::Resize(placed.application));
            }
            self.follow_resize(&manifest, &placed);
            self.time_scheduling(&manifest, pod, declared, &placed.job);
        }
        self.note_wait(&manifest, pod, placed.application);
        self.note_losses(&manifest, pod, &placed, in_list);
    }

    pub(super) fn watch_records(self: Arc<Self>) -> Task {
        let (watch, reads) = (records::watch(&self.client), self.reads.clone());
        let name = |raw: &Raw| (raw.revision.namespace.clone(), raw.revision.name.clone());
        Box::pin(watch.follow(&reads, name, move |update| match update {
            Update::Stored { object, .. } => self.see_record(&object),
            Update::Gone((namespace, name)) => self.table_mut().record_gone(&namespace, &name),
            Update::ListEnded { .. } => {}
        }))
    }

    fn see_record(&self, raw: &Raw) {
        let (stored, Revision { namespace, name, .. }) = (records::stored(raw), &raw.revision);
        if let Err(error) = &stored.record {
            warn!(namespace = &**namespace, name = &**name, error, "a record is damaged");
        }
        self.table_mut().stored(&stored, this_second());
        if self.table().is_crowded(namespace) {
            self.queue.add_after(DELETION_DELAY, Work::DeleteRecords);
        }
    }

    pub(super) async fn watch_policies(self: Arc<Self>) -> Infallible {
        let mut policies = self.facts.stored_policies();
        while policies.changed().await.is_ok() {
            self.queue.add(Work::WriteStatuses);
            self.keep_all_caps();
        }
        pending().await
    }
}
