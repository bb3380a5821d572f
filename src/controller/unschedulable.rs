//! A grown pod that no node has the memory for gives its request back, and keeps its limit.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::queue::Next;
use super::resizes::resize_patch;
use super::{Controller, EventTarget, REQUEST_DEADLINE, Work, this_second};
use crate::amount::Memory;
use crate::checks::Change;
use crate::cluster::{self, Failure, within};
use crate::decision::rescue::Cap;
use crate::entrances::pod;
use crate::jobs::{JobName, PodId};
use crate::manifest::PodManifest;
use crate::workload::Pod;

/// Long enough for an autoscaler to add a node.
const PATIENCE: SignedDuration = SignedDuration::from_mins(2);
/// A Guaranteed pod must give its limit back too, so it waits longer.
const GUARANTEED_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
/// How often a replica that does not act looks whether it has to.
const STANDBY_PERIOD: Duration = Duration::from_secs(2);

#[derive(PartialEq, Eq, Hash)]
pub struct Unplaced {
    id: PodId,
    namespace: String,
    name: String,
    job: JobName,
    is_guaranteed: bool,
    request: Memory,
    declared_request: Memory,
}

impl Controller {
    pub(super) fn time_scheduling(
        &self,
        manifest: &PodManifest,
        pod: &Pod,
        declared: &Pod,
        job: &JobName,
    ) {
        let (metadata, requests) =
            (&manifest.metadata, [pod, declared].map(|it| it.memory.container().request));
        if let ([Some(request), Some(declared_request)], Some(_)) =
            (requests, manifest.status.short_of_memory_since())
            && request > declared_request
        {
            let unplaced = Unplaced {
                id: PodId::of(&metadata.uid),
                namespace: metadata.namespace.to_string(),
                name: metadata.name.to_string(),
                job: job.clone(),
                is_guaranteed: pod.is_guaranteed(),
                request,
                declared_request,
            };
            self.queue.add(Work::GiveBack(unplaced.into()));
        }
    }

    pub(super) async fn give_back(&self, pod: &Unplaced) -> Next {
        let since = self.table().short_of_memory_since(pod.id);
        let Some(since) = since.filter(|_| self.is_in_scope(&pod.namespace)) else {
            return Next::Done;
        };
        let patience = if pod.is_guaranteed { GUARANTEED_PATIENCE } else { PATIENCE };
        let due = since.checked_add(patience).unwrap_or(Timestamp::MAX);
        if Timestamp::now() < due {
            return Next::at(due);
        }
        self.table_mut().note_unschedulable(pod.id, pod.request, this_second());
        if !self.lease.is_held() {
            return Next::After(STANDBY_PERIOD);
        }
        self.shrink(pod).await.map_or(Next::Retry, |()| Next::Done)
    }

    async fn shrink(&self, unplaced: &Unplaced) -> Result<(), Failure> {
        let Unplaced { namespace, name, job, request, declared_request, .. } = unplaced;
        let stored = cluster::get(&self.client, "pods", namespace, name);
        let is_still_waiting = |manifest: &PodManifest| {
            let pod = pod::read_without_scripts(manifest);
            manifest.status.short_of_memory_since().is_some()
                && pod.is_some_and(|pod| pod.memory.container().request == Some(*request))
        };
        let Some(manifest) = within(REQUEST_DEADLINE, stored).await?.filter(is_still_waiting)
        else {
            return Ok(());
        };
        let limit = unplaced.is_guaranteed.then_some(Change::MemoryLimit(*declared_request));
        let changes: Vec<_> =
            limit.into_iter().chain([Change::MemoryRequest(*declared_request)]).collect();
        let Some(patch) = resize_patch(&manifest, &changes) else { return Ok(()) };

        let target = EventTarget {
            step: "unschedulable".into(),
            ..EventTarget::of(&manifest.metadata, job)
        };
        let sent = self.send_resize(namespace, name.clone(), patch).await;
        match &sent {
            Ok(true) => {
                let outlook = format!("This run's pods go back to a request of {declared_request}");
                self.report_cap(&target, &outlook, &Cap::Unschedulable(*request));
            }
            Ok(false) => {}
            Err(failure) => {
                let outlook = format!(
                    "No node takes {name}, which keeps its grown request until you delete it"
                );
                self.report_not_resized(&target, &outlook, &failure.cause);
            }
        }
        sent.map(drop)
    }
}
