//! Events for an eviction, and for an application that has long waited for a node or a quota.
//!
//! A pod's event only notes that it may be waiting. Once it has waited long enough, its namespace's
//! pods are listed and judged as `why` judges them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use kube::api::ListParams;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tracing::{info, warn};

use super::queue::Next;
use super::{Case, Controller, REQUEST_DEADLINE, Recent, Topic, Work, off_the_runtime};
use crate::checks::{self, Census, Minimum};
use crate::cluster::{self, PatientLookup, SPARK_PODS, within};
use crate::decision::{Decision, judge, judge_running};
use crate::entrances::{Subject, gate};
use crate::jobs::{Bounded, Identity, JobName, Key, Part, Placed, PodId, Recalled};
use crate::manifest::{Metadata, PodManifest};
use crate::workload::{Cause, Pod, Role};

/// Long enough for an autoscaler to add a node, or for a short job to free a quota.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
/// How often a running driver's executors are counted, and a replica that does not act looks whether it has to.
const PERIOD: Duration = Duration::from_secs(15);
/// The least time between two lists of one namespace's pods.
const LIST_PAUSE: Duration = Duration::from_secs(5);
const LIST_DEADLINE: Duration = Duration::from_mins(1);

pub struct Troubles {
    waits: Mutex<Waits>,
    listed: Recent,
}

#[derive(Default)]
struct Waits {
    pods: HashMap<PodId, Wait>,
    /// The applications that have had their Event, with its check.
    told: Bounded<(Key, &'static str), (), 8000>,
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
    settings: Settings,
}

#[derive(Clone)]
enum Settings {
    NotAskedFor,
    Unreadable,
    Read(Arc<Minimum>),
}

pub struct Evicted {
    metadata: Metadata,
    pod: Pod,
    job: JobName,
    in_list: bool,
}

impl Troubles {
    pub fn new() -> Self {
        Self { waits: Mutex::default(), listed: Recent::new(LIST_PAUSE) }
    }

    pub fn forget(&self, pod: PodId) {
        self.waits().pods.remove(&pod);
    }

    fn update(&self, pod: PodId, change: impl FnOnce(&mut Wait)) -> Option<Wait> {
        let mut waits = self.waits();
        let Waits { pods, told } = &mut *waits;
        let wait =
            pods.get_mut(&pod).filter(|it| told.get(&(it.application, it.check)).is_none())?;
        change(wait);
        Some(wait.clone())
    }

    fn waits(&self) -> MutexGuard<'_, Waits> {
        self.waits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Controller {
    pub(super) fn look_for_trouble(
        &self,
        manifest: &PodManifest,
        pod: &Pod,
        placed: &Placed,
        in_list: bool,
    ) {
        let (metadata, id) = (&*manifest.metadata, PodId::of(&manifest.metadata.uid));
        if pod.eviction.is_some() {
            let evicted = Evicted {
                metadata: metadata.clone(),
                pod: pod.clone(),
                job: placed.job.clone(),
                in_list,
            };
            self.queue.add(Work::ExplainEviction(evicted.into()));
        }
        let Some((check, since)) = waits_for(manifest, pod) else {
            return self.troubles.forget(id);
        };
        let mut waits = self.troubles.waits();
        if waits.pods.get(&id).is_none_or(|known| (known.check, known.since) != (check, since)) {
            let wait = Wait {
                check,
                application: placed.application,
                namespace: metadata.namespace.to_string(),
                name: metadata.name.to_string(),
                since,
                restarted: Timestamp::MIN,
                is_due: false,
                executors: 0,
                settings: Settings::NotAskedFor,
            };
            waits.pods.insert(id, wait);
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
        let Some(wait) = self.troubles.update(pod, count) else { return Next::Done };
        let left = PATIENCE.saturating_sub(now.duration_since(wait.since.max(wait.restarted)));
        if let Ok(left) = Duration::try_from(left) {
            self.troubles.update(pod, |wait| wait.is_due = false);
            return Next::After(left.min(PERIOD));
        }
        let is_due = self.lease.is_held()
            && self.is_in_scope(&wait.namespace)
            && (wait.check == checks::STUCK_PENDING.id || self.may_be_starved(pod, &wait).await);
        self.troubles.update(pod, |wait| wait.is_due = is_due);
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
            Settings::NotAskedFor => self.read_settings(wait).await,
            known => known.clone(),
        };
        self.troubles.update(driver, |wait| wait.settings = settings.clone());
        let minimum = match &settings {
            Settings::NotAskedFor => return false,
            Settings::Unreadable => Minimum::by_default(),
            Settings::Read(minimum) => minimum,
        };
        // Without settings, only its executors tell their size.
        let is_size_in_doubt = matches!(settings, Settings::Unreadable) && wait.executors > 0;
        wait.executors < minimum.count()
            && (is_size_in_doubt || minimum.is_out_of_room(&self.facts.namespace(&wait.namespace)))
    }

    /// After a failure they are asked for again.
    async fn read_settings(&self, driver: &Wait) -> Settings {
        let (client, Wait { namespace, name, .. }) = (self.client.clone(), driver.clone());
        let read = async move {
            let manifest = cluster::get(&client, "pods", &namespace, &name).await.ok()??;
            let lookup = PatientLookup { client: &client, namespace: &namespace };
            let subject = gate::of_stored_pod(&manifest, &lookup).await?;
            if let Subject::Pod(pod) = &subject
                && pod.problems.unreadable.iter().any(|it| it.cause == Cause::FailedLookup)
            {
                return None;
            }
            Some(Minimum::of(&subject).map_or(Settings::Unreadable, |it| Settings::Read(it.into())))
        };
        // It parses scripts and templates between its requests.
        let read = off_the_runtime(|| Handle::current().block_on(timeout(REQUEST_DEADLINE, read)));
        read.await.ok().flatten().unwrap_or(Settings::NotAskedFor)
    }

    pub(super) async fn judge_waits(&self, namespace: &str) -> Next {
        let waits: HashMap<PodId, Wait> = {
            let all = &self.troubles.waits().pods;
            all.iter()
                .filter(|it| it.1.namespace == namespace)
                .map(|(&id, it)| (id, it.clone()))
                .collect()
        };
        if !waits.values().any(|wait| wait.is_due) {
            return Next::Done;
        } else if !self.troubles.listed.insert(namespace) {
            return Next::After(LIST_PAUSE);
        }
        let (census, due) = match within(LIST_DEADLINE, self.take_census(namespace, &waits)).await {
            Ok(taken) => taken,
            Err(failure) => {
                warn!(namespace, error = failure.cause, "cannot list the pods that wait");
                return Next::Retry;
            }
        };
        for ((application, check), (pod, job, key)) in due {
            let recalled = Recalled::nothing(
                self.table().recall(Identity::of(namespace, &pod), job, None, Timestamp::now()).job,
            );
            let topic = Topic::of(&pod, &recalled.job);
            let decision = self
                .in_circumstances(&topic, &recalled, |it| judge_running(&census, &application, it));
            if self.warn(&topic, &decision, check) {
                self.troubles.waits().told.insert((key, check), ());
            }
            tokio::task::yield_now().await;
        }
        for (&pod, _) in waits.iter().filter(|(_, wait)| wait.is_due) {
            self.troubles
                .update(pod, |wait| (wait.is_due, wait.restarted) = (false, Timestamp::now()));
        }
        Next::Done
    }

    /// With one pod of each application that is due for a check.
    async fn take_census(
        &self,
        namespace: &str,
        waits: &HashMap<PodId, Wait>,
    ) -> kube::Result<(Census, Due)> {
        let selector = ListParams::default()
            .labels(SPARK_PODS)
            .fields("status.phase!=Succeeded,status.phase!=Failed");
        let mut pods = pin!(cluster::list::<PodManifest>(
            &self.client,
            cluster::path(Some(namespace), "pods"),
            selector
        ));
        let (mut census, mut due) = (Census::default(), Due::new());
        while let Some(pod) = pods.try_next().await? {
            let (metadata, job) = (&*pod.metadata, JobName::of_pod(&pod));
            let own = waits.get(&PodId::of(&metadata.uid));
            // In client mode, only a driver's executors bear the id of its application.
            let owners = metadata.owner_pod().and_then(|owner| waits.get(&PodId::of(&owner.uid)));
            for wait in own.into_iter().chain(owners).filter(|wait| wait.is_due) {
                let entry = due.entry((metadata.application().into(), wait.check));
                entry.or_insert_with(|| (metadata.clone(), job.clone(), wait.application));
            }
            let minimum = match own.map(|wait| &wait.settings) {
                Some(Settings::Read(minimum)) => Some(Minimum::clone(minimum)),
                _ => None,
            };
            census.add_as(&pod, job, minimum);
            tokio::task::coop::consume_budget().await;
        }
        Ok((census, due))
    }

    pub(super) fn explain_eviction(
        &self,
        Evicted { metadata, pod, job, in_list }: &Evicted,
    ) -> Next {
        let (topic, check) = (Topic::of(metadata, job), checks::EVICTED.id);
        let identity = Identity::of(&topic.namespace, metadata);
        let is_unrecorded = self.table().has_finding(identity, check) == Some(false);
        // A new replica lists pods that were evicted long ago.
        if !self.is_in_scope(&topic.namespace) || (*in_list && !is_unrecorded) {
            return Next::Done;
        }
        let decision = self.in_circumstances(&topic, &Recalled::nothing(job.clone()), |it| {
            judge(&Subject::Pod(pod.clone().into()), it)
        });
        if self.warn(&topic, &decision, check) && is_unrecorded {
            let case = Case { identity, job, part: Part::Other, pod: None, user: "" };
            self.note(
                case,
                &decision,
                decision.rulings.iter().filter(|it| it.finding.check.id == check),
            );
        }
        Next::Done
    }

    /// Says whether the decision has a warning of this check.
    fn warn(&self, topic: &Topic, decision: &Decision, check: &'static str) -> bool {
        let mut reported = decision.rulings.iter().filter(|it| it.outcome.is_reported());
        let Some(ruling) = reported.find(|it| it.finding.check.id == check) else { return false };
        self.events.post(topic, check, "Warned", || {
            let (Topic { namespace, application, job, .. }, detail) =
                (topic, decision.explain([ruling]));
            info!(check, namespace, job, application, detail, "an application is in trouble");
            detail
        });
        true
    }
}

/// By application and check: one of its pods, its job, and its key in the table.
type Due = BTreeMap<(String, &'static str), (Metadata, JobName, Key)>;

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

impl PartialEq for Evicted {
    fn eq(&self, other: &Self) -> bool {
        *self.metadata.uid == *other.metadata.uid
    }
}

impl Eq for Evicted {}

impl Hash for Evicted {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.metadata.uid.hash(state);
    }
}
