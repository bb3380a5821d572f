//! Each finding's log line, metric and Event.

use std::time::Duration;

use tracing::info;

use super::judge::Verdict;
use super::metrics::Metrics;
use crate::cluster::recent::Recent;
use crate::cluster::{Events, Target};
use crate::decision::{Outcome, Ruling};
use crate::entrances::{Object, Review};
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
        let metadata = review.object.metadata();
        let name = metadata.map_or("", Metadata::name_or_prefix);
        let application = verdict
            .application
            .as_deref()
            .or(metadata.map(Metadata::application))
            .unwrap_or_default();

        let rulings =
            verdict.decision.rulings.iter().filter(|ruling| ruling.outcome != Outcome::Advised);
        for ruling in rulings.clone().filter(|ruling| self.is_news(review, ruling)) {
            self.metrics.decision(ruling);
            info!(
                check = ruling.finding.check.id,
                outcome = ruling.outcome.name(),
                role = ruling.finding.role.map(Role::name),
                namespace = &*text::name(&review.namespace),
                application = &*text::name(application),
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
            && let Some(target) = target(review, application, verdict.decision.refuses())
        {
            for ruling in reported.clone() {
                let (check, outcome) = (ruling.finding.check.id, ruling.outcome);
                let alike = reported.clone().filter(|other| other.finding.check.id == check);
                events.record(&target, check, reason(outcome), || {
                    alike.map(|it| it.explain(" ")).collect::<Vec<_>>().join(" ")
                });
            }
        }
    }

    /// A refusal ends an object's reviews and a repair clears its finding. Only the rest can recur.
    fn is_news(&self, review: &Review, ruling: &Ruling) -> bool {
        let name = review.object.metadata().map_or("", |metadata| &metadata.name);
        let key = (
            &*review.namespace,
            name,
            review.dry_run,
            ruling.outcome,
            ruling.finding.key(),
            ruling.finding.excess,
        );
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

/// The driver pod, or where there is none the pod under review, if it is going to exist.
fn target(review: &Review, application: &str, refused: bool) -> Option<Target> {
    let metadata = review.object.metadata()?;
    let is_driver = metadata.role() == Some(Role::Driver);
    let (pod, uid, is_driver) = match (&review.object, metadata.owner_pod()) {
        // Whoever applies one of these sees its warnings.
        (Object::Application(_), _) => return None,
        (Object::ConfigMap(_), Some(owner)) => (&*owner.name, &*owner.uid, true),
        (_, Some(owner)) if !is_driver => (&*owner.name, &*owner.uid, true),
        _ if refused => return None,
        _ => (metadata.name_or_prefix(), &*metadata.uid, is_driver),
    };
    let fits = |text: &str| text.len() <= 253;
    [&*review.namespace, application, pod, uid].into_iter().all(fits).then(|| Target {
        namespace: review.namespace.to_string(),
        application: application.into(),
        pod: pod.into(),
        uid: uid.into(),
        is_driver,
    })
}
