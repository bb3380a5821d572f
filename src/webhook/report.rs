//! Each finding's log line, metric and Event.

use std::time::Duration;

use tracing::info;

use super::judge::Verdict;
use super::metrics::Metrics;
use super::response::held_back;
use crate::cluster::recent::Recent;
use crate::cluster::{Events, Involved, Topic};
use crate::decision::{Outcome, Ruling};
use crate::entrances::{Object, Review};
use crate::jobs::record_name;
use crate::manifest::Metadata;
use crate::text;
use crate::workload::Role;

pub struct Reporter {
    metrics: Metrics,
    events: Option<Events>,
    /// The API server calls again when another webhook has changed the object.
    said: Recent<()>,
}

impl Reporter {
    pub fn new(metrics: Metrics, events: Option<Events>) -> Self {
        Self { metrics, events, said: Recent::new(Duration::from_secs(10)) }
    }

    pub fn report(&self, review: &Review, verdict: &Verdict) {
        let name = review.object.metadata().map_or("", Metadata::name_or_prefix);
        let rulings =
            verdict.decision.rulings.iter().filter(|ruling| ruling.outcome != Outcome::Advised);
        for ruling in rulings.clone().filter(|ruling| self.is_news(review, ruling)) {
            self.metrics.decision(ruling);
            info!(
                check = ruling.finding.check.id,
                outcome = ruling.outcome.name(),
                would = ruling.would.map(Outcome::name),
                role = ruling.finding.role.map(Role::name),
                namespace = &*text::name(&review.namespace),
                job = verdict.job.as_ref().map(|job| text::printable(job.as_str())).as_deref(),
                application = &*text::name(verdict.application),
                name = &*text::name(name),
                user = &*text::name(&review.user),
                policy = ruling.policy,
                dry_run = review.dry_run,
                detail = ruling.finding.message,
                note = ruling.note,
                "finding"
            );
        }

        let reported = rulings.filter(|ruling| ruling.outcome.is_reported());
        if let Some(events) = &self.events
            && !review.dry_run
            && reported.clone().next().is_some()
            && let Some(topic) = topic(review, verdict)
        {
            for ruling in reported.clone() {
                let check = ruling.finding.check.id;
                let alike = reported.clone().filter(|other| other.finding.check.id == check);
                events.post(&topic, check, reason(ruling.outcome), || {
                    let explained = verdict.decision.explain(alike);
                    match held_back(ruling) {
                        Some(held_back) => format!("{held_back} {explained}"),
                        None => explained,
                    }
                });
            }
        }
    }

    /// A refusal ends an object's reviews and a repair clears its finding. Only the rest can recur.
    fn is_news(&self, review: &Review, ruling: &Ruling) -> bool {
        let name = review.object.metadata().map_or("", |metadata| &metadata.name);
        let finding = (ruling.finding.key(), ruling.finding.excess);
        let key = (&*review.namespace, name, review.dry_run, ruling.outcome, finding);
        matches!(ruling.outcome, Outcome::Refused | Outcome::Repaired)
            || name.is_empty()
            || self.said.insert(key, ())
    }
}

fn reason(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Refused => "Refused",
        Outcome::Repaired => "Repaired",
        _ => "Warned",
    }
}

/// The driver pod. Where there is none, the pod under review, or if that is refused the job's record.
fn topic(review: &Review, verdict: &Verdict) -> Option<Topic> {
    let (metadata, job) = (review.object.metadata()?, verdict.job.as_ref()?.as_str());
    let pod = |name: &str, uid: &str, is_driver| {
        let fits = [name, uid, verdict.application].iter().all(|text| text.len() <= 253);
        fits.then(|| Involved::Pod { name: name.into(), uid: uid.into(), is_driver })
    };
    let (role, refused) = (metadata.role(), verdict.decision.refuses());
    let on = match (&review.object, metadata.owner_pod()) {
        // Whoever applies one of these sees its warnings.
        (Object::Application(_), _) => return None,
        (Object::ConfigMap(_), Some(owner)) => pod(&owner.name, &owner.uid, true)?,
        (_, Some(owner)) if role != Some(Role::Driver) => pod(&owner.name, &owner.uid, true)?,
        (Object::Pod(_), _) if refused && role == Some(Role::Executor) => {
            Involved::Record { name: record_name(job).into(), uid: String::new() }
        }
        _ if refused => return None,
        _ => pod(metadata.name_or_prefix(), &metadata.uid, role == Some(Role::Driver))?,
    };
    Some(Topic {
        namespace: review.namespace.to_string(),
        application: verdict.application.into(),
        job: Some(job.into()),
        on,
    })
}
