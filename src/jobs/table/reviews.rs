//! What a review is told, and what its verdict adds.
//!
//! Anyone who reaches the port can send a review, so an admission is only a claim until the watch
//! or a look-up shows its pod. A refusal and an operator's object have no pod to show.

use jiff::Timestamp;

use super::application::{Application, DriverState};
use super::{Commitments, Fleet, Identity, Key, Table};
use crate::jobs::note::{merge_fix, merge_notes};
use crate::jobs::{JobName, Kills, Note, Outcome, Precedent, Run};
use crate::manifest::Metadata;

/// What is remembered of the job under review.
pub struct Recalled {
    pub job: JobName,
    pub precedent: Option<Precedent>,
    pub kills: Kills,
    /// Counted only for a job with kills.
    pub fleet: Fleet,
    /// Left for the caller to count, since that takes long and matters only under a quota.
    pub commitments: Commitments,
}

/// The verdict on one part of an application.
pub struct Claim {
    pub job: JobName,
    pub part: Part,
    /// It starts at the time of the review.
    pub run: Run,
    pub notes: Vec<Note>,
    /// The one fix for all that was refused or repaired, or would have been.
    pub fix: Option<Note>,
}

#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// A driver's settings.
    Gate {
        /// What its executors will be, if that is certain.
        forecast: Option<Precedent>,
        /// How many there will be, unless that varies.
        fixed: Option<u32>,
    },
    Executor {
        profile: u32,
        /// A later webhook may change the pod, so the stored one does not tell this.
        admitted: Option<Precedent>,
    },
    /// Nothing that bears on a precedent, such as a driver's pod or an operator's object.
    Other,
}

impl Recalled {
    pub fn nothing(job: JobName) -> Self {
        Self {
            job,
            precedent: None,
            kills: Kills::default(),
            fleet: Fleet::default(),
            commitments: Commitments::default(),
        }
    }
}

impl Table {
    /// `own` is the name that the object gives its job, and `profile` an executor's.
    pub fn recall(
        &self,
        identity: Identity,
        own: JobName,
        profile: Option<u32>,
        now: Timestamp,
    ) -> Recalled {
        let (job, application) = (self.job_name(identity, own), self.application(identity));
        let precedent = profile.and_then(|profile| application?.entitlement(profile));
        let kills = self.kills_in_force(identity.namespace, job.as_str(), application, now);
        let fleet = if kills.is_empty() { Fleet::default() } else { self.fleet(identity, profile) };
        Recalled { precedent, kills, fleet, ..Recalled::nothing(job) }
    }

    /// `None` unless some part of the application is known to have been reviewed.
    pub fn has_finding(&self, identity: Identity, check: &str) -> Option<bool> {
        let run = &self.application(identity)?.run;
        run.verdict.map(|_| run.checks.contains(check))
    }

    /// Whether this verdict would add nothing, as for all but an application's first executor.
    pub fn knows(&self, identity: Identity, part: Part, run: &Run) -> bool {
        let Part::Executor { profile, admitted } = part else { return false };
        let is_admitted = run.verdict != Some(Outcome::Refused);
        let covers = |application: &Application| {
            let knows_standing = match application.standing(profile) {
                Some(standing) => {
                    let known = standing.precedent().unwrap_or_default();
                    standing.knows(is_admitted) && admitted.is_none_or(|it| known.max(it) == known)
                }
                None => !application.takes_more_profiles(),
            };
            let known = &application.run;
            knows_standing
                && Outcome::graver(known.verdict, run.verdict) == known.verdict
                && Outcome::graver(known.would, run.would) == known.would
                && known.checks.is_superset(&run.checks)
                && !application.is_stale(run.started)
        };
        self.application(identity).is_some_and(covers)
    }

    /// Takes a review's verdict, once the pod with this name or uid has been seen. `None` if no
    /// pod need be waited for.
    pub fn note(&mut self, identity: Identity, pod: Option<&str>, mut claim: Claim) {
        // A gate's pod was stored before it, so the watch may have shown that already.
        let application = self.application(identity);
        let is_shown = matches!(claim.part, Part::Gate { .. })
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
            if let (Part::Executor { admitted, .. }, Part::Executor { admitted: earlier, .. }) =
                (&mut claim.part, first.part)
            {
                *admitted = admitted.iter().copied().chain(earlier).reduce(Precedent::max);
            }
            claim.run.merge(&first.run);
            merge_notes(&mut claim.notes, &first.notes);
            merge_fix(&mut claim.fix, first.fix.as_ref());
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
        let Claim { job, part, mut run, mut notes, mut fix } = claim;
        for note in notes.iter_mut().chain(&mut fix) {
            note.driver = identity.driver.into();
        }
        let (at, is_admitted) = (run.started, run.verdict != Some(Outcome::Refused));
        let application = self.open(identity, &job, at);
        // Unless pods come, this is all that there will be of it.
        run.ended = (!is_admitted && application.run.followed.is_none()).then_some(at);
        application.rename(&job);
        application.run.merge(&run);
        merge_notes(&mut application.notes, &notes);
        if let Some(fix) = fix {
            application.fix.get_or_insert_with(|| fix.clone().into()).merge(&fix);
        }
        let (profile, precedent, fixed) = match part {
            Part::Executor { profile, admitted } => (Some(profile), admitted, None),
            // Even with no forecast, its standing tells other replicas the name that Spark 3.2's
            // pods lack.
            Part::Gate { forecast, fixed } => (Some(0), forecast, fixed),
            Part::Other => (None, None, None),
        };
        let is_gate = matches!(part, Part::Gate { .. });
        if let Some(standing) = profile.and_then(|profile| application.standing_mut(profile)) {
            if !is_gate || !is_admitted {
                standing.judged(is_admitted, at);
            }
            if let Some(precedent) = precedent.filter(|_| is_admitted) {
                standing.establish(precedent, at);
            }
            standing.fixed = standing.fixed.max(fixed);
        }
        if is_gate {
            self.expect_driver(identity.driver, now);
        }
        self.changed(self.key(identity), now);
    }
}
