//! A death becomes a kill in its job's record, a metric, a log line and an Event.

use jiff::{SignedDuration, Timestamp};
use tracing::info;

use super::{Rescuer, topic};
use crate::cluster::Topic;
use crate::cluster::jobs::{Jobs, Sighting};
use crate::decision::rescue::{self, Cap};
use crate::decision::{Circumstances, judge};
use crate::entrances::Subject;
use crate::jobs::{Declared, Kill};
use crate::manifest::status::{Cause, Death};
use crate::workload::Pod;

/// A new replica lists pods that died long ago. One that the record knows is not announced again.
const NEWS: SignedDuration = SignedDuration::from_mins(10);

impl Rescuer {
    /// Takes note of the pod's death, once. `declared` is the pod before any rescue.
    pub(super) fn mourn(&self, jobs: &Jobs, sighting: &Sighting, declared: &Pod) -> Option<()> {
        let &Sighting { namespace, job, manifest, .. } = sighting;
        let death = *declared.deaths.first()?;
        if !self.mourned.insert((&*manifest.metadata.uid, death.at), ()) {
            return None;
        }
        let limit = death.limit.or(sighting.pod?.memory.binding_limit().map(|limit| limit.value));
        let (fleet, now) = (self.fleet(namespace, &manifest.metadata), Timestamp::now());
        // A node's clock may be ahead.
        let at = death.at.or(manifest.metadata.created()).map_or(now, |at| at.min(now));
        let kill = Declared::of(declared).zip(limit);
        let kill = kill.map(|(size, limit)| Kill::new(death.cause, size, limit, at).among(fleet));
        let is_new = kill.is_some_and(|kill| jobs.add_kills(namespace, job, &kill.into()));
        if !is_new && now.duration_since(at) > NEWS {
            return None;
        }
        self.metrics.kill(death.cause.check(), declared.role);

        let situation = self.situation(jobs, namespace, job);
        let circumstances = self.circumstances(&situation, namespace, job, fleet);
        let dead = Pod { deaths: vec![Death { limit, ..death }], ..declared.clone() };
        let topic = topic(sighting);
        self.explain(&topic, &manifest.metadata.name, dead, &circumstances);
        if death.cause == Cause::OomKilled {
            let growth = rescue::replacement(declared, &circumstances)?;
            let outlook = format!("New {}s get no more than {}", declared.role, growth.to);
            self.report_cap(&topic, &outlook, &growth.cap?);
        }
        Some(())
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

    fn explain(&self, topic: &Topic, name: &str, dead: Pod, circumstances: &Circumstances) {
        let check = dead.deaths[0].cause.check();
        let decision = judge(&Subject::Pod(dead.into()), circumstances);
        let mut reported = decision.rulings.iter().filter(|it| it.outcome.is_reported());
        if let Some(ruling) = reported.find(|it| it.finding.check.id == check) {
            let (Topic { namespace, application, job, .. }, detail) =
                (topic, decision.explain([ruling]));
            info!(check, namespace, job, application, name, detail, "a pod ran out of memory");
            // A warning on the replacement is the same Event, so users get it once.
            self.events.post(topic, check, "Warned", || detail);
        }
    }

    pub(super) fn report_cap(&self, topic: &Topic, outlook: &str, cap: &Cap) {
        self.metrics.cap(cap);
        let check = Cause::OomKilled.check();
        self.events.post(topic, check, "Capped", || format!("[{check}] {outlook}, because {cap}."));
    }
}
