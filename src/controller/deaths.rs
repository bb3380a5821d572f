//! A death becomes a kill in its job's record, a metric, a log line and an Event.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;
use tracing::info;

use super::queue::Next;
use super::{Case, Controller, Topic, Work, off_the_runtime, this_second};
use crate::cluster::PatientLookup;
use crate::decision::rescue::{self, Cap, Growth};
use crate::decision::{Circumstances, judge};
use crate::entrances::{Lookup, Subject, gate};
use crate::jobs::{Declared, Fleet, Identity, JobName, Kill, Part, Placed};
use crate::manifest::PodManifest;
use crate::manifest::status::{Cause, Death};
use crate::namespace::Namespace;
use crate::spark::{Submission, spark_container};
use crate::workload::{Pod, Role};

/// A new replica lists pods that died long ago. One that the record knows is not announced again.
const NEWS: SignedDuration = SignedDuration::from_mins(10);
/// For reading a dead driver's settings.
const DEADLINE: Duration = Duration::from_secs(2);

pub struct Dead {
    manifest: PodManifest,
    /// At its declared size.
    pod: Arc<Pod>,
    death: Death,
    job: JobName,
    fleet: Fleet,
    /// No pod of the job was known to have died at this size.
    is_new_size: bool,
}

impl Controller {
    /// For a pod that has died, or whose job has kills.
    pub(super) fn note_kills(&self, manifest: PodManifest, placed: &Placed) -> Option<()> {
        let (pod, job) = (placed.declared.clone()?, placed.job.clone());
        let namespace = &*manifest.metadata.namespace;
        let identity = Identity::of(namespace, &manifest.metadata);
        let fleet = self.table().fleet(identity, pod.executor_profile());
        if !placed.has_just_died {
            // A later run starts with few pods, so the kill keeps how many this one came to have.
            let kills = self.table().kills(namespace, job.as_str())?;
            let kill = kills.find(Cause::OomKilled, Declared::of(&pod)?)?.among(fleet);
            self.table_mut().add_kills(namespace, job.as_str(), &kill.into(), this_second());
            return None;
        }
        let death = *pod.deaths.first()?;
        let mut dead = Dead { manifest, pod, death, job, fleet, is_new_size: false };
        // An executor's replacement may be reviewed within milliseconds, so its kill cannot wait.
        dead.is_new_size = dead.pod.role == Role::Executor && self.remember(&dead, &dead.pod);
        self.queue.add(Work::Explain(dead.into()));
        Some(())
    }

    /// Says whether no pod of the job was known to have died at this size.
    fn remember(&self, dead: &Dead, pod: &Pod) -> bool {
        let Some(size) = Declared::of(pod) else { return false };
        let limit = dead.death.limit.unwrap_or(size.limit);
        let kill = Kill::new(dead.death.cause, size, limit, dead.at()).among(dead.fleet);
        let namespace = &dead.manifest.metadata.namespace;
        self.table_mut().add_kills(namespace, dead.job.as_str(), &kill.into(), this_second())
    }

    pub(super) async fn explain(&self, dead: &Dead) -> Next {
        let mut pod = Pod::clone(&dead.pod);
        if let Some(Pod { heap, off_heap, sizing, .. }) = self.with_settings(&dead.manifest).await {
            pod = Pod { heap, off_heap, sizing, ..pod };
        }
        let is_new_size = self.remember(dead, &pod) || dead.is_new_size;
        if !is_new_size && Timestamp::now().duration_since(dead.at()) > NEWS {
            return Next::Done;
        }
        let (topic, cause) = (dead.topic(), dead.death.cause);
        let kills = self.table().kills(&topic.namespace, &topic.job).unwrap_or_default();
        self.in_circumstances(&topic, &kills, dead.fleet, |circumstances| {
            self.announce(dead, &pod, circumstances);
            if cause == Cause::OomKilled
                && let Some(Growth { to, cap: Some(cap), .. }) =
                    rescue::replacement(&pod, circumstances)
            {
                self.report_cap(&topic, &format!("New {}s get no more than {to}", pod.role), &cap);
            }
        });
        self.metrics.kill(cause.check(), pod.role);
        Next::Done
    }

    /// A driver in cluster mode shows its heap only in its ConfigMap.
    async fn with_settings(&self, manifest: &PodManifest) -> Option<Pod> {
        spark_container::of(manifest).filter(|it| spark_container::is_cluster_mode(it))?;
        let lookup =
            PatientLookup { client: &self.client, namespace: &manifest.metadata.namespace };
        let config_map = lookup.config_map(gate::settings_config_map(manifest)?);
        let properties = timeout(DEADLINE, config_map).await.ok()?.ok()?.data.0.properties?;
        let version = manifest.metadata.labels.spark_version.clone();
        off_the_runtime(move || {
            let submission = Submission::new(gate::parse(&properties).ok()?, version.as_deref());
            let forecast =
                submission.forecast(submission.versions.likeliest(), &Namespace::default());
            forecast.pods.into_iter().find(|pod| pod.role == Role::Driver)
        })
        .await
    }

    fn announce(&self, dead: &Dead, pod: &Pod, circumstances: &Circumstances) {
        let check = dead.death.cause.check();
        let decision = judge(&Subject::Pod(pod.clone().into()), circumstances);
        let mut reported = decision.rulings.iter().filter(|it| it.outcome.is_reported());
        let Some(ruling) = reported.find(|it| it.finding.check.id == check) else { return };
        let (topic, detail) = (dead.topic(), decision.explain([ruling]));
        let (Topic { namespace, application, job, .. }, pod) = (&topic, &*dead.manifest.metadata);
        let name = &*pod.name;
        info!(check, namespace, job, application, name, detail, "a pod ran out of memory");

        let identity = Identity::of(namespace, pod);
        if self.table().was_judged(identity) {
            let case = Case { identity, job: &dead.job, part: Part::Other, pod: None, user: "" };
            self.note(case, &decision, [ruling].into_iter());
        }
        // A warning on the replacement is the same Event, so users get it once.
        self.events.post(&topic, check, "Warned", || detail);
    }

    pub(super) fn report_cap(&self, topic: &Topic, outlook: &str, cap: &Cap) {
        self.metrics.cap(cap);
        let check = Cause::OomKilled.check();
        self.events.post(topic, check, "Capped", || format!("[{check}] {outlook}, because {cap}."));
    }
}

impl Dead {
    /// A node's clock may be ahead.
    fn at(&self) -> Timestamp {
        let now = Timestamp::now();
        self.death.at.or(self.manifest.metadata.created()).map_or(now, |at| at.min(now))
    }

    fn topic(&self) -> Topic {
        let pod = &*self.manifest.metadata;
        Topic::new(&pod.namespace, pod.application(), self.job.as_str(), pod.driver())
    }

    fn key(&self) -> (&str, Option<Timestamp>) {
        (&self.manifest.metadata.uid, self.death.at)
    }
}

impl PartialEq for Dead {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Dead {}

impl Hash for Dead {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
