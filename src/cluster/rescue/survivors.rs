//! Resizes the executors that are still running, since Spark retries a dead one's task on them first.
//!
//! A sweep lists one application's executors and resizes those that are due. Seeing any such
//! executor starts one, so a pod that a sweep misses is caught by the next.
//!
//! Two resizes of one pod at the same moment are both charged to its quota, though only one is
//! stored. So one replica claims each step, and the others only finish what it leaves.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use kube::api::{ListParams, Patch, PatchParams};
use kube::core::Request;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Interval, MissedTickBehavior, interval, sleep};
use tracing::{info, warn};

use super::{Rescuer, as_declared, is_running, topic};
use crate::amount::{Amount, Memory};
use crate::checks::Change;
use crate::cluster::jobs::{Jobs, Sighting};
use crate::cluster::recent::Recent;
use crate::cluster::{Topic, cause, has_code, is_refusal, list, path};
use crate::decision::{Circumstances, rescue};
use crate::entrances::pod;
use crate::jobs::{Declared, Fleet};
use crate::manifest::PodManifest;
use crate::manifest::status::Cause;
use crate::namespace::Held;
use crate::spark::spark_container;
use crate::workload::Pod;

/// Between two resizes of one replica, in all applications together.
const PACE: Duration = Duration::from_millis(8);
/// The resizes that one sweep has in flight.
const IN_FLIGHT: usize = 8;
/// Each holds a page of pods.
const SWEEPS_AT_ONCE: usize = 8;
/// Between two sweeps of one application. It doubles while the API server is failing.
const PAUSE: Duration = Duration::from_millis(500);
/// How long another replica may resize nothing before we take over, and how often we allow for that.
const STALL: Duration = Duration::from_secs(3);
const STALLS: usize = 20;
/// After this many failures with no success between them, the rest would fail too.
const FAILURES: usize = 3;
/// How long an application is left alone after that, unless it has another kill.
const REST: Duration = Duration::from_mins(1);

pub struct Sweeps {
    /// Those that are running, and whether each must run once more.
    running: Mutex<HashMap<Scope, bool>>,
    resting: Recent<()>,
    /// The steps that are ours to take.
    claims: Recent<()>,
    places: Semaphore,
    pace: tokio::sync::Mutex<Interval>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Scope {
    namespace: String,
    application: String,
    profile: u32,
}

struct Sweep {
    rescuer: Arc<Rescuer>,
    jobs: Arc<Jobs>,
    scope: Scope,
    job: String,
    topic: Topic,
    /// What the executors were given before any rescue.
    size: Declared,
}

impl Sweeps {
    pub fn new() -> Self {
        let mut pace = interval(PACE);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self {
            running: Mutex::default(),
            resting: Recent::new(REST),
            claims: Recent::new(Duration::from_hours(1)),
            places: Semaphore::new(SWEEPS_AT_ONCE),
            pace: pace.into(),
        }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Scope, bool>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks for a sweep, and says whether the caller must start it.
    fn request(&self, scope: &Scope) -> bool {
        self.running().insert(scope.clone(), true).is_none()
    }

    /// Whether a sweep has been asked for since the last one began. If not, its task must end.
    fn take_request(&self, scope: &Scope) -> bool {
        let mut running = self.running();
        let is_requested = running.insert(scope.clone(), false) == Some(true);
        if !is_requested {
            running.remove(scope);
        }
        is_requested
    }
}

impl Rescuer {
    /// Starts a sweep if this executor is due a resize, or shows that its peers are.
    pub(super) fn consider_resizes(
        self: &Arc<Self>,
        jobs: &Arc<Jobs>,
        sighting: &Sighting,
        declared: &Pod,
        is_live: bool,
    ) -> Option<()> {
        let &Sighting { namespace, job, application, manifest, .. } = sighting;
        // Without that label, its peers cannot be listed.
        if !manifest.metadata.has_application_id() || (!is_live && declared.deaths.is_empty()) {
            return None;
        }
        let situation = self.situation(jobs, namespace, job);
        let fleet = self.fleet(namespace, &manifest.metadata);
        let circumstances = self.circumstances(&situation, namespace, job, fleet);
        let pod = sighting.pod?;
        let has_smaller_peers = fleet.held.limits < Held::by(pod).limits.times(fleet.live.into());
        let is_grown = manifest.metadata.rescued_from().is_some();
        let smallest = if !is_live || (is_grown && has_smaller_peers) { declared } else { pod };
        rescue::resize(smallest, declared, &circumstances)?;

        let (namespace, application) = (namespace.into(), application.into());
        let scope = Scope { namespace, application, profile: declared.profile };
        if is_live && self.sweeps.resting.get(&scope).is_some() {
            return None;
        }
        let size = Declared::of(declared)?;
        if self.sweeps.request(&scope) {
            let (rescuer, jobs, topic) = (self.clone(), jobs.clone(), topic(sighting));
            tokio::spawn(Sweep { rescuer, jobs, scope, job: job.into(), topic, size }.run());
        }
        Some(())
    }
}

impl Sweep {
    async fn run(self) {
        let (sweeps, mut outages) = (&self.rescuer.sweeps, 0);
        while sweeps.take_request(&self.scope) {
            self.wait_for_turn().await;
            match self.once().await {
                Ok(()) => outages = 0,
                Err(error) if !is_refusal(&error) && outages < FAILURES => {
                    outages += 1;
                    sweeps.request(&self.scope);
                }
                Err(error) => self.give_up(&error),
            }
            sleep(PAUSE * (1 << outages)).await;
        }
    }

    /// Returns at once if this step is ours, and otherwise when its owner has stopped resizing.
    async fn wait_for_turn(&self) -> Option<()> {
        let Rescuer { sweeps, events, .. } = &*self.rescuer;
        let kills = self.jobs.kills(&self.scope.namespace, &self.job)?;
        let limit = kills.find(Cause::OomKilled, self.size)?.limit;
        if sweeps.claims.get((&self.scope, limit.units())).is_some() {
            return None;
        }
        let (check, step) =
            (Cause::OomKilled.check(), format!(".{}.{}", self.scope.profile, limit.whole_mib()));
        let message = format!("[{check}] Resizing the running executors, after a kill at {limit}.");
        if !events.is_claimed(&self.topic, check, "Resizing", &step, &message).await {
            sweeps.claims.insert((&self.scope, limit.units()), ());
            return None;
        }
        for _ in 0..STALLS {
            let before = self.fleet().held;
            sleep(STALL).await;
            if self.fleet().held == before {
                break;
            }
        }
        Some(())
    }

    fn fleet(&self) -> Fleet {
        let Scope { namespace, application, profile } = &self.scope;
        self.rescuer.census().fleet(namespace, application, Some(*profile))
    }

    /// An error is that of the last request that failed.
    async fn once(&self) -> kube::Result<()> {
        let (rescuer, Scope { namespace, application, .. }) = (&self.rescuer, &self.scope);
        let _place = rescuer.sweeps.places.acquire().await;
        // One reading serves the whole sweep, whose own resizes reach the two watches at different times.
        let situation = rescuer.situation(&self.jobs, namespace, &self.job);
        let circumstances = rescuer.circumstances(&situation, namespace, &self.job, self.fleet());

        let labels = format!("spark-role=executor,spark-app-selector={application}");
        let executors = list(
            &rescuer.client,
            path(Some(namespace), "pods"),
            ListParams::default().labels(&labels),
        );
        let attempts = executors.map_ok(|pod| self.resize_if_due(pod, &circumstances));
        let mut attempts = pin!(attempts.try_buffer_unordered(IN_FLIGHT));
        let (mut resized, mut failures, mut outcome) = (0, 0, Ok(()));
        while failures < FAILURES
            && let Some(result) = attempts.next().await
        {
            match result {
                Ok(true) => (resized, failures) = (resized + 1, 0),
                Ok(false) => {}
                Err(error) => (failures, outcome) = (failures + 1, Err(error)),
            }
        }
        if resized > 0 {
            info!(namespace, job = self.job, application, resized, "resized running executors");
        }
        outcome
    }

    async fn resize_if_due(
        &self,
        manifest: PodManifest,
        circumstances: &Circumstances<'_>,
    ) -> kube::Result<bool> {
        let Some(patch) = self.patch(&manifest, circumstances) else { return Ok(false) };
        let Rescuer { client, sweeps, metrics, .. } = &*self.rescuer;
        let request = Request::new(path(Some(&self.scope.namespace), "pods"))
            .patch_subresource("resize", &manifest.metadata.name, &PatchParams::default(), &patch)
            .map_err(kube::Error::BuildRequest)?;
        sweeps.pace.lock().await.tick().await;
        match client.request_text(request).await {
            Ok(_) => {
                metrics.resize("resized");
                Ok(true)
            }
            // The watch brings the newer pod, which starts another sweep if it is still due.
            Err(error) if has_code(&error, 409) || is_gone(&error) => Ok(false),
            Err(error) => {
                metrics.resize("failed");
                Err(error)
            }
        }
    }

    fn patch(&self, manifest: &PodManifest, circumstances: &Circumstances) -> Option<Patch<Value>> {
        let pod = pod::read_without_scripts(manifest)?;
        if pod.profile != self.scope.profile || !is_running(manifest) {
            return None;
        }
        let declared = as_declared(&pod, &manifest.metadata, Some(self.size.limit));
        let mut resources = json!({});
        for change in rescue::resize(&pod, &declared, circumstances)?.changes {
            let (side, to) = match change {
                Change::MemoryLimit(to) => ("limits", to),
                Change::MemoryRequest(to) => ("requests", to),
                _ => continue,
            };
            resources[side][Memory::KEY] = to.to_quantity().into();
        }
        let container =
            json!({"name": &*spark_container::of(manifest)?.name, "resources": resources});
        // The version keeps a replica that lags from lowering what another has raised.
        Some(Patch::Strategic(json!({
            "metadata": {"resourceVersion": &*manifest.metadata.resource_version},
            "spec": {"containers": [container]},
        })))
    }

    fn give_up(&self, error: &kube::Error) {
        let Rescuer { sweeps, events, .. } = &*self.rescuer;
        let (Scope { namespace, application, .. }, check) = (&self.scope, Cause::OomKilled.check());
        sweeps.resting.insert(&self.scope, ());
        events.post(&self.topic, check, "NotResized", || {
            let error = cause(error);
            warn!(namespace, job = self.job, application, error, "cannot resize running executors");
            format!("[{check}] Running executors keep their size, and only new ones grow: {error}")
        });
    }
}

/// A cluster that has no `pods/resize` answers 404 too, but names no object.
fn is_gone(error: &kube::Error) -> bool {
    let kube::Error::Api(status) = error else { return false };
    status.code == 404 && status.details.as_ref().is_some_and(|details| !details.name.is_empty())
}
