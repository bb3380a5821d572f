//! The live Spark pods of one namespace, for the checks on applications that are waiting.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use jiff::Timestamp;

use crate::entrances::{Subject, pod};
use crate::jobs::JobName;
use crate::manifest::PodManifest;
use crate::namespace::Namespace;
use crate::spark::{Settings, Submission, spark_container};
use crate::text;
use crate::workload::{Crowd, Headcount, Pod, Role, Sourced};

#[derive(Default)]
pub struct Census {
    /// By id. A driver in client mode has none, so it is filed under its pod's name.
    applications: BTreeMap<String, Members>,
    /// The names of the pods that own an application filed under another name.
    owners: BTreeSet<String>,
    /// The applications with neither a driver nor an owner.
    unowned: BTreeSet<String>,
}

/// One application of a census.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub census: &'a Census,
    /// As `Metadata::application` gives it.
    pub application: &'a str,
    pub namespace: &'a Namespace,
    pub now: Timestamp,
}

pub(super) struct Members {
    pub job: JobName,
    pub driver: Option<LiveDriver>,
    /// The name of the pod that owns its executors.
    owner: Option<String>,
    /// One executor of each size, and how many there are.
    pub executors: Vec<(Pod, u64)>,
    pub unscheduled: Option<Unscheduled>,
    crowd: Crowd,
}

pub(super) struct LiveDriver {
    pub pod: Pod,
    is_running: bool,
    has_id: bool,
    is_in_cluster_mode: bool,
    /// `None` if its settings were not read.
    minimum: Option<Minimum>,
}

/// The pod that has waited longest for a node, and how many wait. One that is only queued comes last.
pub(super) struct Unscheduled {
    pub pod: Pod,
    pub since: Timestamp,
    pub reason: String,
    pub count: u64,
    pub is_queued: bool,
}

/// The executors that a driver keeps asking for, even when it has no task to run.
#[derive(Clone)]
pub struct Minimum(pub(super) Option<(Sourced<u64>, Pod)>);

static BY_DEFAULT: LazyLock<Minimum> =
    LazyLock::new(|| Minimum::of_settings(&Submission::new(Settings::default(), None)));

impl Minimum {
    /// `None` unless the subject is a driver whose settings were read, or that runs its tasks itself.
    pub fn of(driver: &Subject) -> Option<Self> {
        match driver {
            Subject::Pod(pod) => pod.local_threads.as_ref().map(|_| Self(None)),
            _ => driver.as_submission().map(Self::of_settings),
        }
    }

    pub fn by_default() -> &'static Self {
        &BY_DEFAULT
    }

    fn of_settings(submission: &Submission) -> Self {
        let workload = submission.forecast(submission.versions.likeliest(), &Namespace::default());
        Self(submission.min_executors().zip(workload.scheduled_pod(Role::Executor).cloned()))
    }

    pub fn count(&self) -> u64 {
        self.0.as_ref().map_or(0, |(count, _)| count.value)
    }
}

impl Census {
    /// `subject` is a driver's, with its settings. Without it, Spark's defaults count.
    pub fn add(&mut self, manifest: &PodManifest, subject: Option<&Subject>) {
        let job = match subject {
            Some(subject) => JobName::of_subject(&manifest.metadata, subject),
            None => JobName::of_pod(manifest),
        };
        self.add_as(manifest, job, subject.and_then(Minimum::of));
    }

    pub fn add_as(&mut self, manifest: &PodManifest, job: JobName, minimum: Option<Minimum>) {
        let (metadata, status) = (&*manifest.metadata, &*manifest.status);
        let Some(pod) = pod::read_without_scripts(manifest).filter(|_| !status.has_ended()) else {
            return;
        };
        let id = metadata.application();
        let members = self.applications.entry(id.into()).or_insert_with(|| Members::new(&job));
        members.job = members.job.clone().or(job);

        let is_leaving = !metadata.deletion_timestamp.is_empty();
        if let Some((since, reason)) = status.unschedulable().filter(|_| !is_leaving) {
            members.add_unscheduled(&pod, since, reason, status.is_queued());
        }
        if pod.role == Role::Driver {
            let container = manifest.spec.containers.get(pod.container);
            let has_stopped = container.is_some_and(|it| status.has_stopped(&it.name));
            members.driver = Some(LiveDriver {
                pod,
                is_running: &*status.phase == "Running" && !has_stopped && !is_leaving,
                has_id: metadata.has_application_id(),
                is_in_cluster_mode: container.is_some_and(spark_container::is_cluster_mode),
                minimum,
            });
            self.unowned.remove(id);
            return;
        }
        if let Some(owner) = metadata.owner_pod().filter(|owner| &*owner.name != id) {
            members.owner = Some(owner.name.to_string());
            self.owners.insert(owner.name.to_string());
        }
        if spark_container::is_live(manifest) {
            let declared = pod.as_it_was(None, metadata.rescued_from());
            members.crowd.add(Headcount::of(declared.amounts()), manifest.is_held());
        }
        if members.driver.is_none() && members.owner.is_none() {
            self.unowned.insert(id.into());
        } else {
            self.unowned.remove(id);
        }
        members.add_executor(pod);
    }

    /// Their ids.
    pub fn applications(&self) -> impl Iterator<Item = &str> {
        self.applications.keys().map(String::as_str)
    }

    /// The executors of an application that passed no submit gate.
    pub fn crowd(&self, id: &str) -> Option<Crowd> {
        let is_gated =
            |it: &&Members| it.driver.as_ref().is_some_and(|driver| driver.is_in_cluster_mode);
        self.get(id).filter(|members| !is_gated(members)).map(|members| members.crowd)
    }

    pub(super) fn get(&self, id: &str) -> Option<&Members> {
        self.applications.get(id)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &Members)> {
        self.applications.iter().map(|(id, members)| (id.as_str(), members))
    }

    /// The running driver that asks for this application's executors, if all of them can be told.
    pub(super) fn running_driver(&self, id: &str) -> Option<&LiveDriver> {
        let members = self.get(id)?;
        let driver = match &members.driver {
            None => self.get(members.owner.as_ref()?)?.driver.as_ref()?,
            Some(driver) if driver.has_id || !members.executors.is_empty() => driver,
            // Its executors are filed under their own id, or may be.
            Some(_) if self.owners.contains(id) || !self.unowned.is_empty() => {
                return None;
            }
            Some(driver) => driver,
        };
        driver.is_running.then_some(driver)
    }
}

impl LiveDriver {
    pub fn minimum(&self) -> &Minimum {
        self.minimum.as_ref().unwrap_or(&BY_DEFAULT)
    }

    pub fn has_settings(&self) -> bool {
        self.minimum.is_some()
    }
}

impl Members {
    fn new(job: &JobName) -> Self {
        Self {
            job: job.clone(),
            driver: None,
            owner: None,
            executors: Vec::new(),
            unscheduled: None,
            crowd: Crowd::default(),
        }
    }

    pub fn executor_count(&self) -> u64 {
        self.executors.iter().map(|(_, count)| count).sum()
    }

    pub fn pods(&self) -> impl Iterator<Item = (&Pod, u64)> {
        let driver = self.driver.iter().map(|driver| (&driver.pod, 1));
        driver.chain(self.executors.iter().map(|(pod, count)| (pod, *count)))
    }

    fn add_executor(&mut self, pod: Pod) {
        let size = (pod.profile, pod.whole_amounts());
        match self.executors.iter_mut().find(|(it, _)| (it.profile, it.whole_amounts()) == size) {
            Some((_, count)) => *count += 1,
            None => self.executors.push((pod, 1)),
        }
    }

    fn add_unscheduled(&mut self, pod: &Pod, since: Timestamp, reason: &str, is_queued: bool) {
        let count = self.unscheduled.as_ref().map_or(0, |it| it.count) + 1;
        match &mut self.unscheduled {
            Some(oldest) if (oldest.is_queued, oldest.since) <= (is_queued, since) => {
                oldest.count = count;
            }
            slot => {
                // The rest tells why the scheduler could not make room for it.
                let ends = [" no new claims to deallocate", " preemption: "];
                let end = ends.into_iter().filter_map(|words| reason.find(words)).min();
                let reason = &reason[..end.unwrap_or(reason.len())];
                let reason = text::sentence(reason).into();
                *slot = Some(Unscheduled { pod: pod.clone(), since, reason, count, is_queued });
            }
        }
    }
}
