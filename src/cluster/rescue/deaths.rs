//! A death becomes a kill in its job's record, a metric, a log line and an Event.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;
use tracing::info;

use super::{Rescuer, topic};
use crate::cluster::jobs::{Jobs, Sighting};
use crate::cluster::{PatientLookup, Topic};
use crate::decision::rescue::{self, Cap, Growth};
use crate::decision::{Circumstances, judge};
use crate::entrances::{Subject, gate};
use crate::jobs::{Declared, Fleet, Kill};
use crate::manifest::status::{Cause, Death};
use crate::manifest::{Metadata, PodManifest};
use crate::namespace::Namespace;
use crate::workload::{Pod, Role};

/// A new replica lists pods that died long ago. One that the record knows is not announced again.
const NEWS: SignedDuration = SignedDuration::from_mins(10);
/// For reading a dead driver's settings.
const DEADLINE: Duration = Duration::from_secs(2);

struct Dead {
    /// At its declared size.
    pod: Pod,
    death: Death,
    metadata: Metadata,
    job: String,
    topic: Topic,
    fleet: Fleet,
}

impl Rescuer {
    /// Takes note of the pod's death, once. `declared` is the pod before any rescue.
    pub(super) fn note_death(
        self: &Arc<Self>,
        jobs: &Arc<Jobs>,
        sighting: &Sighting,
        declared: &Pod,
    ) {
        let (Some(&death), metadata) = (declared.deaths.first(), &*sighting.manifest.metadata)
        else {
            return;
        };
        if !self.noted_deaths.insert((&*metadata.uid, death.at), ()) {
            return;
        }
        let mut dead = Dead {
            pod: declared.clone(),
            death,
            metadata: metadata.clone(),
            job: sighting.job.into(),
            topic: topic(sighting),
            fleet: self.fleet(sighting.namespace, metadata),
        };
        // An executor's replacement may be reviewed within milliseconds, so its kill cannot wait.
        if declared.role == Role::Executor || declared.heap.is_some() {
            return self.remember(jobs, &dead);
        }
        let (rescuer, jobs, manifest) = (self.clone(), jobs.clone(), sighting.manifest.clone());
        tokio::spawn(async move {
            if let Some(Pod { heap, off_heap, sizing, .. }) = rescuer.with_settings(&manifest).await
            {
                dead.pod = Pod { heap, off_heap, sizing, ..dead.pod };
            }
            rescuer.remember(&jobs, &dead);
        });
    }

    /// A driver in cluster mode shows its heap only in its ConfigMap.
    async fn with_settings(&self, driver: &PodManifest) -> Option<Pod> {
        let _turn = self.settings_reads.acquire().await;
        let lookup = PatientLookup { client: &self.client, namespace: &driver.metadata.namespace };
        let subject = timeout(DEADLINE, gate::of_stored_pod(driver, &lookup)).await.ok()??;
        let Subject::Gate(submission) = subject else { return None };
        let forecast = submission.forecast(submission.versions.likeliest(), &Namespace::default());
        forecast.pods.into_iter().find(|pod| pod.role == Role::Driver)
    }

    fn remember(&self, jobs: &Jobs, dead: &Dead) {
        let Dead { pod, death, metadata, job, topic, fleet } = dead;
        let (namespace, now) = (&topic.namespace, Timestamp::now());
        // A node's clock may be ahead.
        let at = death.at.or(metadata.created()).map_or(now, |at| at.min(now));
        let is_new = Declared::of(pod).is_some_and(|size| {
            let kill = Kill::new(death.cause, size, death.limit.unwrap_or(size.limit), at);
            jobs.add_kills(namespace, job, &kill.among(*fleet).into())
        });
        if !is_new && now.duration_since(at) > NEWS {
            return;
        }

        let situation = self.situation(jobs, namespace, job);
        let circumstances = self.circumstances(&situation, namespace, job, *fleet);
        self.explain(jobs, dead, &circumstances);
        if death.cause == Cause::OomKilled
            && let Some(Growth { to, cap: Some(cap), .. }) =
                rescue::replacement(pod, &circumstances)
        {
            self.report_cap(topic, &format!("New {}s get no more than {to}", pod.role), &cap);
        }
        self.metrics.kill(death.cause.check(), pod.role);
    }

    fn explain(&self, jobs: &Jobs, dead: &Dead, circumstances: &Circumstances) {
        let Dead { pod, death, metadata, job, topic, .. } = dead;
        let (check, decision) =
            (death.cause.check(), judge(&Subject::Pod(pod.clone().into()), circumstances));
        let mut reported = decision.rulings.iter().filter(|it| it.outcome.is_reported());
        let Some(ruling) = reported.find(|it| it.finding.check.id == check) else { return };
        let (Topic { namespace, application, .. }, detail) = (topic, decision.explain([ruling]));
        info!(
            check,
            namespace,
            job,
            application,
            name = &*metadata.name,
            detail,
            "a pod ran out of memory"
        );
        jobs.note_on_pod(metadata, &decision, ruling);
        // A warning on the replacement is the same Event, so users get it once.
        self.events.post(topic, check, "Warned", || detail);
    }

    /// A later run starts with few pods, so the kill keeps how many this one came to have.
    pub(super) fn note_fleet(
        &self,
        jobs: &Jobs,
        sighting: &Sighting,
        declared: &Pod,
    ) -> Option<()> {
        let kills = jobs.kills(sighting.namespace, sighting.job)?;
        let kill = kills.find(Cause::OomKilled, Declared::of(declared)?)?;
        let fleet = self.fleet(sighting.namespace, &sighting.manifest.metadata);
        if fleet.most > kill.peers {
            jobs.add_kills(sighting.namespace, sighting.job, &kill.among(fleet).into());
        }
        Some(())
    }

    pub(super) fn report_cap(&self, topic: &Topic, outlook: &str, cap: &Cap) {
        self.metrics.cap(cap);
        let check = Cause::OomKilled.check();
        self.events.post(topic, check, "Capped", || format!("[{check}] {outlook}, because {cap}."));
    }
}
