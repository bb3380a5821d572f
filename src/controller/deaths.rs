//! A death becomes a kill in its job's record, a metric, a log line and an Event.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;
use tracing::info;

use super::queue::Next;
use super::{Case, Controller, Topic, off_the_runtime, this_second};
use crate::cluster::PatientLookup;
use crate::decision::rescue::{self, Cap, Growth};
use crate::decision::{Circumstances, judge};
use crate::entrances::{Lookup, Subject, gate};
use crate::jobs::{Declared, Died, Identity, JobName, Kill, Part};
use crate::manifest::PodManifest;
use crate::manifest::status::{Cause, Certainty};
use crate::namespace::Namespace;
use crate::spark::{Submission, spark_container};
use crate::workload::{Pod, Role};

/// A new replica lists pods that died long ago. One that the record knows is not announced again.
const NEWS: SignedDuration = SignedDuration::from_mins(10);
/// For reading a dead driver's settings.
const DEADLINE: Duration = Duration::from_secs(2);

pub struct Dead {
    pub manifest: PodManifest,
    /// At its declared size.
    pub pod: Pod,
    pub died: Died,
    pub job: JobName,
}

impl Controller {
    pub(super) async fn explain(&self, dead: &Dead) -> Next {
        if !self.is_in_scope(&dead.manifest.metadata.namespace) {
            return Next::Done;
        }
        let (mut pod, Died { death, kill, mut is_new_size }) = (dead.pod.clone(), dead.died);
        if let Some(Pod { heap, off_heap, sizing, .. }) = self.with_settings(&dead.manifest).await {
            pod = Pod { heap, off_heap, sizing, ..pod };
        }
        let (topic, now) = (Topic::of(&dead.manifest.metadata, &dead.job), this_second());
        if let (Role::Driver, Certainty::Reported) = (pod.role, death.certainty)
            && let Some((kill, declared)) = kill.zip(Declared::of(&pod))
        {
            let kill = Kill { declared, ..kill }.into();
            is_new_size = self.table_mut().add_kills(&topic.namespace, &topic.job, &kill, now);
        }
        let at = death.at.or(dead.manifest.metadata.created()).unwrap_or(now);
        if !is_new_size && now.duration_since(at) > NEWS {
            return Next::Done;
        }

        let identity = Identity::of(&topic.namespace, &dead.manifest.metadata);
        let recalled = self.recall(identity, dead.job.clone(), pod.executor_profile());
        self.in_circumstances(&topic, &recalled, |circumstances| {
            self.announce(dead, &pod, circumstances);
            if death.cause == Cause::OomKilled
                && let Some(Growth { to, cap: Some(cap), .. }) =
                    rescue::replacement(&pod, circumstances)
            {
                self.report_cap(&topic, &format!("New {}s get no more than {to}", pod.role), &cap);
            }
        });
        self.metrics.kill(death.cause.check(), pod.role);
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
        let check = dead.died.death.cause.check();
        let decision = judge(&Subject::Pod(pod.clone().into()), circumstances);
        let mut reported = decision.rulings.iter().filter(|it| it.outcome.is_reported());
        let Some(ruling) = reported.find(|it| it.finding.check.id == check) else { return };
        let (topic, detail) =
            (Topic::of(&dead.manifest.metadata, &dead.job), decision.explain([ruling]));
        let (Topic { namespace, application, job, .. }, pod) = (&topic, &*dead.manifest.metadata);
        let name = &*pod.name;
        info!(check, namespace, job, application, name, detail, "a pod ran out of memory");

        let identity = Identity::of(namespace, pod);
        let has_finding = self.table().has_finding(identity, check);
        if has_finding.is_some_and(|has_finding| !has_finding || dead.died.is_new_size) {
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
    fn key(&self) -> (&str, Option<Timestamp>) {
        (&self.manifest.metadata.uid, self.died.death.at)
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
