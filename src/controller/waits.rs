//! Events for an application that has long waited for a node or a quota.
//!
//! A pod's event only notes that it may be waiting. Once it has waited long enough, its namespace's
//! pods are listed and judged as `why` judges them.

use std::collections::{BTreeMap, HashMap};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use kube::api::ListParams;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tracing::warn;

use super::queue::Next;
use super::{Controller, REQUEST_DEADLINE, Recent, Work, off_the_runtime};
use crate::checks::{self, Census, Minimum};
use crate::cluster::{self, PatientLookup, SPARK_PODS, within};
use crate::decision::{Circumstances, judge_running};
use crate::entrances::{Subject, gate};
use crate::jobs::{Address, JobName, Key, PodId, Recalled};
use crate::manifest::PodManifest;
use crate::workload::{Obstacle, Pod, Role};

/// Long enough for an autoscaler to add a node, or for a short job to free a quota.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
/// How often a running driver's executors are counted, and a replica that does not act looks whether it has to.
const PERIOD: Duration = Duration::from_secs(15);
/// The least time between two lists of one namespace's pods.
const LIST_PAUSE: Duration = Duration::from_secs(5);
const LIST_DEADLINE: Duration = Duration::from_mins(1);

pub struct Waits {
    pods: Mutex<HashMap<PodId, Wait>>,
    /// The applications that have had their Event, with its check.
    told: Recent,
    listed: Recent,
}

/// A pod with no node, or a running driver, which may lack executors.
#[derive(Clone)]
struct Wait {
    check: &'static str,
    application: Key,
    namespace: String,
    name: String,
    /// As the pod's status has it.
    since: Timestamp,
    /// It then lost an executor, or was judged and found well, so its wait began anew.
    restarted: Timestamp,
    /// It has waited long enough, and its namespace is about to be judged.
    is_due: bool,
    executors: u64,
    settings: KnownMinimum,
}

#[derive(Clone)]
enum KnownMinimum {
    NotAskedFor,
    Unreadable,
    Read(Arc<Minimum>),
}

impl Waits {
    pub fn new() -> Self {
        Self {
            pods: Mutex::default(),
            told: Recent::new(Duration::MAX),
            listed: Recent::new(LIST_PAUSE),
        }
    }

    pub fn forget(&self, pod: PodId) {
        self.pods().remove(&pod);
    }

    fn update(&self, pod: PodId, change: impl FnOnce(&mut Wait)) -> Option<Wait> {
        let mut pods = self.pods();
        let wait =
            pods.get_mut(&pod).filter(|it| !self.told.contains((it.application, it.check)))?;
        change(wait);
        Some(wait.clone())
    }

    fn pods(&self) -> MutexGuard<'_, HashMap<PodId, Wait>> {
        self.pods.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Controller {
    pub(super) fn note_wait(&self, manifest: &PodManifest, pod: &Pod, application: Key) {
        let (metadata, id) = (&*manifest.metadata, PodId::of(&manifest.metadata.uid));
        let Some((check, since)) = waits_for(manifest, pod) else {
            return self.waits.forget(id);
        };
        let mut waits = self.waits.pods();
        if waits.get(&id).is_none_or(|known| (known.check, known.since) != (check, since)) {
            let wait = Wait {
                check,
                application,
                namespace: metadata.namespace.to_string(),
                name: metadata.name.to_string(),
                since,
                restarted: Timestamp::MIN,
                is_due: false,
                executors: 0,
                settings: KnownMinimum::NotAskedFor,
            };
            waits.insert(id, wait);
            self.queue.add(Work::TimeWait(id));
        }
    }

    pub(super) async fn time_wait(&self, pod: PodId) -> Next {
        let (executors, now) = (self.table().executors_of(pod), Timestamp::now());
        let count = |wait: &mut Wait| {
            if executors < wait.executors {
                wait.restarted = now;
            }
            wait.executors = executors;
        };
        let Some(wait) = self.waits.update(pod, count) else { return Next::Done };
        let left = PATIENCE.saturating_sub(now.duration_since(wait.since.max(wait.restarted)));
        if let Ok(left) = Duration::try_from(left) {
            self.waits.update(pod, |wait| wait.is_due = false);
            return Next::After(left.min(PERIOD));
        }
        let is_due = self.lease.is_held()
            && self.is_in_scope(&wait.namespace)
            && (wait.check == checks::STUCK_PENDING.id || self.may_be_starved(pod, &wait).await);
        self.waits.update(pod, |wait| wait.is_due = is_due);
        if is_due {
            self.queue.add(Work::JudgeWaits(wait.namespace.into()));
        }
        Next::After(PERIOD)
    }

    /// Most drivers have all their executors, and must cost no list of pods.
    async fn may_be_starved(&self, driver: PodId, wait: &Wait) -> bool {
        if self.facts.namespace(&wait.namespace).quotas.is_empty() {
            return false;
        }
        let settings = match &wait.settings {
            KnownMinimum::NotAskedFor => self.read_settings(wait).await,
            known => known.clone(),
        };
        self.waits.update(driver, |wait| wait.settings = settings.clone());
        let minimum = match &settings {
            KnownMinimum::NotAskedFor => return false,
            KnownMinimum::Unreadable => Minimum::by_default(),
            KnownMinimum::Read(minimum) => minimum,
        };
        // Without settings, only its executors tell their size.
        let is_size_in_doubt = matches!(settings, KnownMinimum::Unreadable) && wait.executors > 0;
        wait.executors < minimum.count()
            && (is_size_in_doubt || minimum.is_out_of_room(&self.facts.namespace(&wait.namespace)))
    }

    /// After a failure they are asked for again.
    async fn read_settings(&self, driver: &Wait) -> KnownMinimum {
        let (client, Wait { namespace, name, .. }) = (self.client.clone(), driver.clone());
        let read = async move {
            let manifest = cluster::get(&client, "pods", &namespace, &name).await.ok()??;
            let lookup = PatientLookup { client: &client, namespace: &namespace };
            let subject = gate::of_stored_pod(&manifest, &lookup).await?;
            if let Subject::Pod(pod) = &subject
                && pod.problems.unreadable.iter().any(|it| it.cause == Obstacle::FailedLookup)
            {
                return None;
            }
            Some(
                Minimum::of(&subject)
                    .map_or(KnownMinimum::Unreadable, |it| KnownMinimum::Read(it.into())),
            )
        };
        // It parses scripts and templates between its requests.
        let read = off_the_runtime(|| Handle::current().block_on(timeout(REQUEST_DEADLINE, read)));
        read.await.ok().flatten().unwrap_or(KnownMinimum::NotAskedFor)
    }

    pub(super) async fn judge_waits(&self, namespace: &str) -> Next {
        let own =
            |(&id, wait): (_, &Wait)| (wait.namespace == namespace).then(|| (id, wait.clone()));
        let waits: HashMap<PodId, Wait> = self.waits.pods().iter().filter_map(own).collect();
        if !waits.values().any(|wait| wait.is_due) {
            return Next::Done;
        } else if !self.waits.listed.insert(namespace) {
            return Next::After(LIST_PAUSE);
        }
        let (census, due) = match within(LIST_DEADLINE, self.take_census(namespace, &waits)).await {
            Ok(taken) => taken,
            Err(failure) => {
                warn!(namespace, error = failure.cause, "cannot list the pods that wait");
                return Next::Retry;
            }
        };
        for ((_, check), (mut address, key)) in due {
            address.job = self.recall(address.identity(), address.job.clone(), None).job;
            let judge = |it: &Circumstances| judge_running(&census, &address.application, it);
            let decision =
                self.in_circumstances(namespace, &Recalled::nothing(address.job.clone()), judge);
            if let Some(ruling) = decision.reported(check) {
                self.warn(&address, &decision, ruling, false);
                self.waits.told.insert((key, check));
            }
            tokio::task::yield_now().await;
        }
        for (&pod, _) in waits.iter().filter(|(_, wait)| wait.is_due) {
            self.waits
                .update(pod, |wait| (wait.is_due, wait.restarted) = (false, Timestamp::now()));
        }
        Next::Done
    }

    /// With one pod of each application that is due for a check.
    async fn take_census(
        &self,
        namespace: &str,
        waits: &HashMap<PodId, Wait>,
    ) -> kube::Result<(Census, DueApplications)> {
        let selector = ListParams::default()
            .labels(SPARK_PODS)
            .fields("status.phase!=Succeeded,status.phase!=Failed");
        let mut pods = pin!(cluster::list::<PodManifest>(
            &self.client,
            cluster::path(Some(namespace), "pods"),
            selector
        ));
        let (mut census, mut due) = (Census::default(), DueApplications::new());
        while let Some(pod) = pods.try_next().await? {
            let (metadata, job) = (&*pod.metadata, JobName::of_pod(&pod));
            let own = waits.get(&PodId::of(&metadata.uid));
            // In client mode, only a driver's executors bear the id of its application.
            let owners = metadata.owner_pod().and_then(|owner| waits.get(&PodId::of(&owner.uid)));
            for wait in own.into_iter().chain(owners).filter(|wait| wait.is_due) {
                let entry = due.entry((metadata.application().into(), wait.check));
                entry.or_insert_with(|| (Address::of(namespace, metadata, &job), wait.application));
            }
            let minimum = match own.map(|wait| &wait.settings) {
                Some(KnownMinimum::Read(minimum)) => Some(Minimum::clone(minimum)),
                _ => None,
            };
            census.add_as(&pod, job, minimum);
            tokio::task::coop::consume_budget().await;
        }
        Ok((census, due))
    }
}

/// By application and check: its address, and its key in the table.
type DueApplications = BTreeMap<(String, &'static str), (Address, Key)>;

/// The check that may come to fire for this pod, and since when it has been as it is.
fn waits_for(manifest: &PodManifest, pod: &Pod) -> Option<(&'static str, Timestamp)> {
    let status = &manifest.status;
    if status.has_ended() || !manifest.metadata.deletion_timestamp.is_empty() {
        return None;
    }
    if let Some((since, _)) = status.unschedulable() {
        return (!status.is_queued()).then_some((checks::STUCK_PENDING.id, since));
    }
    let container =
        manifest.spec.containers.get(pod.container).filter(|_| pod.role == Role::Driver)?;
    let since = status.running_since(&container.name).or(manifest.metadata.created());
    Some((checks::QUOTA_FULL.id, since.filter(|_| &*status.phase == "Running")?))
}
