//! Each finding's log line, metric and Event.

use tracing::info;

use super::Admission;
use super::judge::Reviewed;
use super::response::held_back;
use crate::controller::{EventTarget, Involved};
use crate::decision::{Outcome, Ruling};
use crate::entrances::{Object, Review};
use crate::manifest::Metadata;
use crate::text;
use crate::workload::Role;

impl Admission {
    pub(super) fn report(&self, review: &Review, judged: &Reviewed) {
        let name = review.object.metadata().map_or("", Metadata::name_or_prefix);
        let rulings =
            judged.decision.rulings.iter().filter(|ruling| ruling.outcome != Outcome::Advised);
        for ruling in rulings.clone().filter(|ruling| self.is_news(review, ruling)) {
            self.metrics.decision(ruling);
            info!(
                check = ruling.finding.check.id,
                outcome = ruling.outcome.name(),
                would = ruling.would.map(Outcome::name),
                role = ruling.finding.role.map(Role::name),
                namespace = &*text::name(&review.namespace),
                job = judged.job.as_ref().map(|job| text::printable(job.as_str())).as_deref(),
                application = &*text::name(judged.application),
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
        if let Some(controller) = &self.controller
            && !review.dry_run
            && reported.clone().next().is_some()
            && let Some(target) = target(review, judged)
        {
            for ruling in reported.clone() {
                let check = ruling.finding.check.id;
                let alike = reported.clone().filter(|other| other.finding.check.id == check);
                controller.events.post(&target, check, reason(ruling.outcome), || {
                    let explained = judged.decision.explain(alike);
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
            || self.logged.insert(key)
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
fn target(review: &Review, judged: &Reviewed) -> Option<EventTarget> {
    let (metadata, job) = (review.object.metadata()?, judged.job.as_ref()?.as_str());
    let (role, refused) = (metadata.role(), judged.decision.refuses());
    let (name, uid, is_driver) = match (&review.object, metadata.owner_pod()) {
        // Whoever applies one of these sees its warnings.
        (Object::Application(_), _) => return None,
        (Object::ConfigMap(_), Some(owner)) => (&*owner.name, &owner.uid, true),
        (_, Some(owner)) if role != Some(Role::Driver) => (&*owner.name, &owner.uid, true),
        (Object::Pod(_), _) if refused && role == Some(Role::Executor) => {
            return Some(EventTarget::on_record(&review.namespace, judged.application, job));
        }
        _ if refused => return None,
        _ => (metadata.name_or_prefix(), &metadata.uid, role == Some(Role::Driver)),
    };
    let fits = [name, uid, judged.application].iter().all(|text| text.len() <= 253);
    let on = Involved::Pod { name: name.into(), uid: uid.to_string(), is_driver };
    fits.then(|| EventTarget {
        on,
        ..EventTarget::on_record(&review.namespace, judged.application, job)
    })
}
