//! Resizes the executors that are still running, since Spark retries a dead one's task on them first.
//!
//! The table says whether any is due. They are then read afresh, and each patch names the version
//! that was read, so a pod is resized once even if the Lease changes hands in the middle.

use std::future::ready;
use std::pin::pin;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use kube::api::{ListParams, Patch, PatchParams};
use kube::core::Request;
use serde_json::{Value, json};
use tokio::time::{Interval, MissedTickBehavior, interval, sleep, timeout};
use tracing::{info, warn};

use super::queue::Next;
use super::{Controller, EventTarget, REQUEST_DEADLINE};
use crate::amount::{Amount, Memory};
use crate::checks::Change;
use crate::cluster::{EXECUTORS, Failure, has_code, list, path};
use crate::decision::Circumstances;
use crate::decision::rescue;
use crate::entrances::pod;
use crate::jobs::{Declared, Key, Kill, Placed, Survivors};
use crate::manifest::PodManifest;
use crate::manifest::status::Cause;
use crate::spark::spark_container;
use crate::text;

/// Between two resizes, in all applications together.
const PACE: Duration = Duration::from_millis(8);
const IN_FLIGHT: usize = 8;
/// After a round, for the watch to show what it did.
const PAUSE: Duration = Duration::from_millis(250);
/// After this many failures with no success between them, the rest would fail too.
const FAILURES: usize = 3;
pub const CHECK: &str = Cause::OomKilled.check();

pub fn pace() -> Interval {
    let mut pace = interval(PACE);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    pace
}

impl Controller {
    pub(super) async fn resize(&self, application: Key) -> Next {
        let groups = self.table().survivors(application);
        for survivors in groups.iter().filter(|it| self.is_in_scope(&it.address.namespace)) {
            let target = EventTarget::at(&survivors.address);
            if let Err(failure) = self.grow(survivors, &target).await {
                self.report_not_resized(
                    &target,
                    "Running executors keep their size, and only new ones grow",
                    &failure.cause,
                );
                return Next::Retry;
            }
        }
        Next::Done
    }

    /// A resize that the API server took is not done until the kubelet says so.
    pub(super) fn follow_resize(&self, manifest: &PodManifest, placed: &Placed) {
        if placed.confirms_resize && self.lease.is_held() {
            self.metrics.resize("resized");
        }
        if let Some((reason, message)) = manifest.status.pending_resize()
            && self.is_in_scope(&manifest.metadata.namespace)
        {
            let target = EventTarget {
                step: text::name(reason).into(),
                ..EventTarget::of(&manifest.metadata, &placed.job)
            };
            let outlook =
                format!("The resize of {} is {}", text::name(&manifest.metadata.name), target.step);
            self.report_not_resized(&target, &outlook, &text::sentence(message));
        }
    }

    pub(super) fn report_not_resized(&self, target: &EventTarget, outlook: &str, error: &str) {
        self.events.post(target, CHECK, "NotResized", || {
            let EventTarget { namespace, job, application, .. } = target;
            warn!(namespace, job, application, error, "cannot resize running executors");
            format!("[{CHECK}] {outlook}: {error}")
        });
    }

    /// An error is that of the last request that failed.
    async fn grow(&self, survivors: &Survivors, target: &EventTarget) -> Result<(), Failure> {
        let (Survivors { address, declared, .. }, EventTarget { namespace, application, job, .. }) =
            (survivors, target);
        let recalled = self.recall(address.identity(), address.job.clone(), Some(declared.profile));
        let kill =
            Declared::of(declared).and_then(|size| recalled.kills.find(Cause::OomKilled, size));
        let Some(kill) = kill.filter(|kill| survivors.smallest <= kill.limit) else {
            return Ok(());
        };
        let smallest = Change::all(declared, &[Change::MemoryLimit(survivors.smallest)]);
        if self
            .in_circumstances(namespace, &recalled, |it| rescue::resize(&smallest, declared, it))
            .is_none()
        {
            return Ok(());
        }
        let step = format!("{}.{}", declared.profile, kill.limit.whole_mib());
        self.events.post(&EventTarget { step, ..target.clone() }, CHECK, "Resizing", || {
            format!("[{CHECK}] Resizing the running executors, after a kill at {}.", kill.limit)
        });

        // All are decided before any is sent, since our own resizes change what a quota has left.
        let labels = format!("{EXECUTORS},spark-app-selector={application}");
        let selector = ListParams::default().labels(&labels);
        let executors = list(&self.client, path(Some(namespace), "pods"), selector);
        let due = executors.try_filter_map(|manifest: PodManifest| {
            let patch = |it: &Circumstances| patch(&manifest, kill, it);
            let patch = self.in_circumstances(namespace, &recalled, patch);
            ready(Ok(patch.map(|patch| (manifest.metadata.name.to_string(), patch))))
        });
        let due: Vec<_> = due.try_collect().await?;

        let attempts = futures::stream::iter(due).take_while(|_| ready(self.lease.is_held()));
        let attempts = attempts.map(|(name, patch)| self.send_resize(namespace, name, patch));
        let mut attempts = pin!(attempts.buffer_unordered(IN_FLIGHT));
        let (mut resized, mut failures, mut outcome) = (0, 0, Ok(()));
        while failures < FAILURES
            && let Some(result) = attempts.next().await
        {
            match result {
                Ok(was_resized) => (resized, failures) = (resized + u32::from(was_resized), 0),
                Err(failure) => (failures, outcome) = (failures + 1, Err(failure)),
            }
        }
        if resized > 0 {
            info!(namespace, job, application, resized, "resized running executors");
        }
        sleep(PAUSE).await;
        outcome
    }

    /// False if the pod has changed or gone. The watch then brings the next round.
    pub(super) async fn send_resize(
        &self,
        namespace: &str,
        name: String,
        patch: Value,
    ) -> Result<bool, Failure> {
        let request = Request::new(path(Some(namespace), "pods"))
            .patch_subresource("resize", &name, &PatchParams::default(), &Patch::Strategic(patch))
            .map_err(kube::Error::BuildRequest)?;
        self.resize_pace.lock().await.tick().await;
        let result = match timeout(REQUEST_DEADLINE, self.client.request_text(request)).await {
            Ok(Err(error)) if has_code(&error, 409) || is_gone(&error) => return Ok(false),
            Ok(answer) => answer.map(|_| true).map_err(Failure::from),
            Err(_) => Err(Failure::too_slow()),
        };
        result.inspect_err(|_| self.metrics.resize("failed"))
    }
}

/// `None` unless the pod is at a size that has been killed, and may grow.
fn patch(manifest: &PodManifest, kill: &Kill, circumstances: &Circumstances) -> Option<Value> {
    let pod = pod::read_without_scripts(manifest).filter(|pod| {
        pod.executor_profile() == kill.declared.profile
            && pod.memory.container().limit <= Some(kill.limit)
            && spark_container::is_live(manifest)
    })?;
    // Its peers tell the size that a resized pod declared.
    let of_peers = manifest.metadata.resized().map(|_| kill.declared.limit);
    let declared = pod.as_it_was(None, manifest.metadata.rescued_from().or(of_peers));
    resize_patch(manifest, &rescue::resize(&pod, &declared, circumstances)?.changes)
}

pub fn resize_patch(manifest: &PodManifest, changes: &[Change]) -> Option<Value> {
    let mut resources = json!({});
    for change in changes {
        let (side, to) = match change {
            Change::MemoryLimit(to) => ("limits", to),
            Change::MemoryRequest(to) => ("requests", to),
            _ => continue,
        };
        resources[side][Memory::KEY] = to.to_quantity().into();
    }
    let container = json!({"name": &*spark_container::of(manifest)?.name, "resources": resources});
    Some(json!({
        "metadata": {"resourceVersion": &*manifest.metadata.resource_version},
        "spec": {"containers": [container]},
    }))
}

/// A cluster that has no `pods/resize` answers 404 too, but names no object.
fn is_gone(error: &kube::Error) -> bool {
    let kube::Error::Api(status) = error else { return false };
    status.code == 404 && status.details.as_ref().is_some_and(|details| !details.name.is_empty())
}
