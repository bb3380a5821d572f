//! What a review is told, and what its verdict adds.
//!
//! Anyone who reaches the port can send a review, so an admission is only a claim until the watch
//! or a look-up shows its pod. A refusal and an operator's object have no pod to show.

use std::sync::Arc;

use jiff::Timestamp;

use super::application::{Application, DriverState};
use super::{Fleet, Identity, Key, Table};
use crate::jobs::record::merge_notes;
use crate::jobs::{JobName, Kills, Note, Outcome, Precedent, Run};
use crate::manifest::Metadata;

/// What is remembered of the job under review.
pub struct Recalled {
    pub job: JobName,
    pub precedent: Option<Precedent>,
    pub kills: Option<Arc<Kills>>,
    /// Counted only for a job with kills.
    pub fleet: Fleet,
}

/// The verdict on one part of an application.
pub struct Claim {
    pub job: JobName,
    pub part: Part,
    /// It starts at the time of the review.
    pub run: Run,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// A driver's settings, and what its executors will be if that is certain.
    Gate(Option<Precedent>),
    Executor {
        profile: u32,
    },
    /// Nothing that bears on a precedent, such as a driver's pod or an operator's object.
    Other,
}

impl Recalled {
    pub fn nothing(job: JobName) -> Self {
        Self { job, precedent: None, kills: None, fleet: Fleet::default() }
    }
}

impl Table {
    /// `own` is the name that the object gives its job, and `profile` an executor's.
    pub fn recall(&self, identity: Identity, own: JobName, profile: Option<u32>) -> Recalled {
        let job = self.job_name(identity, own);
        let precedent = profile
            .and_then(|profile| self.applications.get(&self.key(identity))?.precedent(profile));
        let kills = self.kills(identity.namespace, job.as_str());
        let fleet = kills.as_ref().map(|_| self.fleet(identity, profile)).unwrap_or_default();
        Recalled { job, precedent, kills, fleet }
    }

    /// Whether any part of the application is known to have been reviewed.
    pub fn was_judged(&self, identity: Identity) -> bool {
        self.applications.get(&self.key(identity)).is_some_and(|it| it.run.verdict.is_some())
    }

    /// Whether this verdict on an executor would add nothing, as for all but an application's first.
    pub fn knows(&self, identity: Identity, profile: u32, run: &Run) -> bool {
        let is_admitted = run.verdict != Some(Outcome::Refused);
        let covers = |application: &Application| {
            let knows_standing = match application.standing(profile) {
                Some(standing) => standing.knows(is_admitted),
                None => !application.takes_more_profiles(),
            };
            let known = &application.run;
            knows_standing
                && Outcome::graver(known.verdict, run.verdict) == known.verdict
                && Outcome::graver(known.would, run.would) == known.would
                && known.checks.is_superset(&run.checks)
                && !application.is_stale(run.started)
        };
        self.applications.get(&self.key(identity)).is_some_and(covers)
    }

    /// Takes a review's verdict, once the pod with this name or uid has been seen. `None` if no
    /// pod need be waited for.
    pub fn note(&mut self, identity: Identity, pod: Option<&str>, mut claim: Claim) {
        // A gate's pod was stored before it, so the watch may have shown that already.
        let application = self.applications.get(&self.key(identity));
        let is_shown = matches!(claim.part, Part::Gate(_))
            && application.is_some_and(|it| matches!(it.driver_state, DriverState::Running(_)));
        let awaited = pod.filter(|_| !is_shown && claim.run.verdict != Some(Outcome::Refused));
        let Some(pod) = awaited else {
            let now = claim.run.started;
            return self.accept(identity, claim, now);
        };
        let key = self.claim_key(identity.namespace, pod);
        // The API server calls again when another webhook has changed the pod.
        if let Some(first) = self.claims.remove(&key)
            && first.run.application == claim.run.application
        {
            claim.run.merge(&first.run);
            merge_notes(&mut claim.notes, &first.notes);
        }
        self.claims.insert(key, claim);
    }

    pub(super) fn confirm_claims(&mut self, identity: Identity, pod: &Metadata, now: Timestamp) {
        for name in [&pod.name, &pod.generate_name, &pod.uid] {
            let Some(claim) = self.claims.remove(&self.claim_key(identity.namespace, name)) else {
                continue;
            };
            let id = claim.run.application.clone();
            if id == identity.id {
                self.accept(identity, claim, now);
            } else if !pod.has_application_id() {
                self.accept(Identity { id: &id, driver: "", ..identity }, claim, now);
            }
        }
    }

    fn claim_key(&self, namespace: &str, pod: &str) -> Key {
        self.key((namespace, pod))
    }

    fn accept(&mut self, identity: Identity, claim: Claim, now: Timestamp) {
        if !identity.is_valid() {
            return;
        }
        let Claim { job, part, run, notes } = claim;
        let (at, is_admitted) = (run.started, run.verdict != Some(Outcome::Refused));
        let application = self.open(identity, &job, at);
        application.rename(&job);
        application.run.merge(&run);
        merge_notes(&mut application.notes, &notes);
        match part {
            Part::Executor { profile } => {
                if let Some(standing) = application.standing_mut(profile) {
                    standing.judged(is_admitted, at);
                }
            }
            // Even with no forecast, the standing tells other replicas the name that Spark 3.2's
            // pods lack.
            Part::Gate(forecast) => {
                match (application.standing_mut(0), forecast) {
                    (Some(standing), _) if !is_admitted => standing.judged(false, at),
                    (Some(standing), Some(forecast)) => _ = standing.establish(forecast, at),
                    _ => {}
                }
                self.expect_driver(identity.driver);
            }
            Part::Other => {}
        }
        self.changed(self.key(identity), now);
    }
}
