//! A grown pod that no node takes. No watch event marks the end of its wait, so a timer does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tokio::task::AbortHandle;
use tokio::time::sleep;

use super::{Rescuer, topic};
use crate::cluster::jobs::{Jobs, Sighting};
use crate::decision::rescue::Cap;
use crate::jobs::{Declared, Kill};
use crate::manifest::status::Cause;
use crate::workload::Pod;

/// Long enough for an autoscaler to add a node.
const PATIENCE: Duration = Duration::from_mins(5);

/// The timers, by their pod's uid.
#[derive(Default)]
pub struct Waiting(Mutex<HashMap<String, AbortHandle>>);

impl Waiting {
    pub fn cancel(&self, uid: &str) {
        if let Some(timer) = self.lock().remove(uid) {
            timer.abort();
        }
    }

    /// For a relist, which shows again each pod that still waits.
    pub fn clear(&self) {
        self.lock().drain().for_each(|(_, timer)| timer.abort());
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, AbortHandle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rescuer {
    pub(super) fn time_scheduling(
        self: &Arc<Self>,
        jobs: &Arc<Jobs>,
        sighting: &Sighting,
        declared: &Pod,
    ) -> Option<()> {
        let since = sighting.manifest.status.unschedulable_since()?;
        let has = sighting.pod?.memory.container();
        // The scheduler sees only requests.
        if has.request <= declared.memory.container().request {
            return None;
        }

        let (limit, size, topic) = (has.limit?, Declared::of(declared)?, topic(sighting));
        let (rescuer, jobs, job) = (self.clone(), jobs.clone(), sighting.job.to_owned());
        let waited = Timestamp::now().duration_since(since).try_into().unwrap_or_default();
        let outlook = format!("New {}s go back to the last size that ran", declared.role);
        let timer = tokio::spawn(async move {
            sleep(PATIENCE.saturating_sub(waited)).await;
            let kill = *jobs.kills(&topic.namespace, &job)?.find(Cause::OomKilled, size)?;
            let stuck = Kill { unschedulable: Some(limit), ..kill };
            if jobs.add_kills(&topic.namespace, &job, &stuck.into()) {
                rescuer.report_cap(&topic, &outlook, &Cap::Unschedulable(limit));
            }
            Some(())
        });
        self.waiting
            .lock()
            .insert(sighting.manifest.metadata.uid.to_string(), timer.abort_handle());
        Some(())
    }
}
