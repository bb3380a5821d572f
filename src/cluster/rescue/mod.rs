//! Follows the watch of pods for deaths: remembers each, explains it, and resizes the survivors.
//!
//! Every replica does all of this. Kills merge and Events have fixed names, so none of it needs a leader.

mod deaths;
mod metrics;
mod survivors;
mod unschedulable;

use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use prometheus_client::registry::Registry;
use tokio::sync::Semaphore;

use self::metrics::Metrics;
use self::survivors::Sweeps;
use self::unschedulable::Waiting;
use super::jobs::{Jobs, Observation, Sighting};
use super::recent::Recent;
use super::{Events, Facts, Involved, Topic};
use crate::amount::Memory;
use crate::decision::Circumstances;
use crate::decision::rescue::Rescue;
use crate::jobs::{Census, Fleet, Kills, record_name};
use crate::manifest::{Metadata, PodManifest};
use crate::namespace::{Namespace, Nodes};
use crate::policy::{Mode, Policies};
use crate::spark::spark_container;
use crate::workload::{Pod, Role};

pub struct Rescuer {
    client: Client,
    facts: Arc<Facts>,
    events: Events,
    mode: Mode,
    by_default: bool,
    metrics: Metrics,
    census: RwLock<Census>,
    /// A dead pod is seen again at each step of its deletion.
    noted_deaths: Recent<()>,
    /// A new replica may list thousands of dead drivers at once.
    settings_reads: Semaphore,
    sweeps: Sweeps,
    waiting: Waiting,
}

/// One reading of all that a job's rescue depends on.
struct Situation {
    namespace: Arc<Namespace>,
    policies: Arc<Policies>,
    nodes: Arc<Nodes>,
    kills: Arc<Kills>,
}

impl Rescuer {
    /// With `by_default`, jobs are rescued unless a policy says otherwise.
    pub fn new(
        client: Client,
        facts: Arc<Facts>,
        events: Events,
        mode: Mode,
        by_default: bool,
        registry: &mut Registry,
    ) -> Arc<Self> {
        Arc::new(Self {
            client,
            facts,
            events,
            mode,
            by_default,
            metrics: Metrics::register(registry),
            census: RwLock::default(),
            noted_deaths: Recent::new(Duration::from_hours(24)),
            settings_reads: Semaphore::new(4),
            sweeps: Sweeps::new(),
            waiting: Waiting::default(),
        })
    }

    /// For a review of a job that has `kills`. `metadata` is that of the object under review, or
    /// at the gate the driver's.
    pub fn recall<'a>(&self, kills: &'a Kills, namespace: &str, metadata: &Metadata) -> Rescue<'a> {
        Rescue {
            by_default: self.by_default,
            kills,
            fleet: self.fleet(namespace, metadata),
            grown_from: metadata.rescued_from(),
        }
    }

    pub fn observe(self: &Arc<Self>, jobs: &Arc<Jobs>, observation: &Observation) {
        match observation {
            Observation::ListBegins => {
                self.census().begin_list();
                self.waiting.clear();
            }
            Observation::Pod(sighting) => self.see(jobs, sighting),
            Observation::ListEnds => self.census().end_list(),
        }
    }

    fn see(self: &Arc<Self>, jobs: &Arc<Jobs>, sighting: &Sighting) {
        let &Sighting { namespace, job, application, manifest, .. } = sighting;
        let Some(pod) = sighting.pod else { return };
        let is_live = !sighting.deleted && is_running(manifest);
        if is_live {
            self.census().add(namespace, application, &manifest.metadata.uid, pod);
        } else {
            self.census().remove(namespace, application, &manifest.metadata.uid);
        }
        self.waiting.cancel(&manifest.metadata.uid);
        if pod.deaths.is_empty() && jobs.kills(namespace, job).is_none() {
            return;
        }

        let given = sighting.declared.and_then(|amounts| amounts.memory_limit);
        let declared = as_declared(pod, &manifest.metadata, given);
        self.note_death(jobs, sighting, &declared);
        if is_live {
            self.note_fleet(jobs, sighting, &declared);
            self.time_scheduling(jobs, sighting, &declared);
        }
        // A namespace that the webhook is kept out of is left alone.
        let is_ours = sighting.judged || manifest.metadata.rescued_from().is_some();
        if is_ours && pod.role == Role::Executor {
            self.consider_resizes(jobs, sighting, &declared, is_live);
        }
    }

    fn fleet(&self, namespace: &str, metadata: &Metadata) -> Fleet {
        let profile = (metadata.role() == Some(Role::Executor)).then(|| metadata.profile());
        let census = self.census.read().unwrap_or_else(PoisonError::into_inner);
        census.fleet(namespace, metadata.application(), profile)
    }

    fn census(&self) -> RwLockWriteGuard<'_, Census> {
        self.census.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn situation(&self, jobs: &Jobs, namespace: &str, job: &str) -> Situation {
        Situation {
            namespace: self.facts.namespace(namespace),
            policies: self.facts.policies(),
            nodes: self.facts.nodes().clone(),
            kills: jobs.kills(namespace, job).unwrap_or_default(),
        }
    }

    fn circumstances<'a>(
        &self,
        situation: &'a Situation,
        namespace: &'a str,
        job: &'a str,
        fleet: Fleet,
    ) -> Circumstances<'a> {
        let Situation { policies, nodes, kills, .. } = situation;
        Circumstances {
            job: Some(job),
            nodes,
            mode: self.mode,
            rescue: Rescue { by_default: self.by_default, kills, fleet, grown_from: None },
            shows_advice: false,
            ..Circumstances::new(namespace, &situation.namespace, policies, Timestamp::now())
        }
    }
}

/// Whether Spark runs in it or is going to.
fn is_running(manifest: &PodManifest) -> bool {
    let spark = spark_container::of(manifest);
    manifest.metadata.deletion_timestamp.is_empty()
        && spark.is_some_and(|spark| !manifest.status.has_stopped(&spark.name))
}

/// The pod at the size that it had before any rescue, so that growth never compounds. A resize
/// leaves no annotation, so then the limit that its application was `given` tells.
fn as_declared(pod: &Pod, metadata: &Metadata, given: Option<Memory>) -> Pod {
    pod.as_it_was(None, metadata.rescued_from().or(given))
}

/// Events go on the driver's pod, or where there is none on the job's record.
fn topic(sighting: &Sighting) -> Topic {
    let metadata = &sighting.manifest.metadata;
    let driver = match metadata.role() {
        Some(Role::Driver) => Some((&metadata.name, &metadata.uid)),
        _ => metadata.owner_pod().map(|owner| (&owner.name, &owner.uid)),
    };
    let on = match driver {
        Some((name, uid)) => {
            Involved::Pod { name: name.to_string(), uid: uid.to_string(), is_driver: true }
        }
        None => Involved::Record { name: record_name(sighting.job).into(), uid: String::new() },
    };
    Topic {
        namespace: sighting.namespace.into(),
        application: sighting.application.into(),
        job: Some(sighting.job.into()),
        on,
    }
}
