//! What a review is told, and what its verdict adds.

use std::sync::Arc;

use jiff::Timestamp;

use super::application::Application;
use super::{Identity, Ledger};
use crate::jobs::record::merge_notes;
use crate::jobs::{JobName, Kills, Note, Precedent, Run, Verdict};

/// What is remembered of the job under review.
pub struct Recalled {
    pub job: JobName,
    pub precedent: Option<Precedent>,
    pub kills: Option<Arc<Kills>>,
}

/// The verdict on one part of an application.
pub struct Judged<'a, Checks> {
    pub identity: Identity<'a>,
    pub job: &'a JobName,
    pub part: Part,
    pub user: &'a str,
    pub verdict: Verdict,
    pub would: Option<Verdict>,
    /// The ids of the checks that found something.
    pub checks: Checks,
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
        Self { job, precedent: None, kills: None }
    }
}

impl<Checks> Judged<'_, Checks> {
    /// The profile of the executors that it admits or refuses, and which of the two.
    fn on_executors(&self) -> Option<(u32, bool)> {
        let admitted = self.verdict != Verdict::Refused;
        match self.part {
            Part::Executor { profile } => Some((profile, admitted)),
            Part::Gate(_) if !admitted => Some((0, false)),
            Part::Gate(_) | Part::Other => None,
        }
    }
}

impl Ledger {
    /// `own` is the name that the object gives its job, and `profile` an executor's.
    pub fn recall(&self, identity: Identity, own: JobName, profile: Option<u32>) -> Recalled {
        let job = self.job_name(identity, own);
        let precedent = profile
            .and_then(|profile| self.applications.get(&self.key(identity))?.precedent(profile));
        Recalled { kills: self.kills(identity.namespace, job.as_str()), precedent, job }
    }

    /// Whether any part of the application is known to have been reviewed.
    pub fn was_judged(&self, identity: Identity) -> bool {
        self.applications.get(&self.key(identity)).is_some_and(|it| it.run.verdict.is_some())
    }

    /// Whether [`Self::note`] would add nothing, as for all but an application's first executor.
    pub fn knows<'a>(
        &self,
        judged: &Judged<impl Iterator<Item = &'a str> + Clone>,
        now: Timestamp,
    ) -> bool {
        let covers = |application: &Application| {
            let run = &application.run;
            let knows_standing = |(profile, admitted)| match application.standing(profile) {
                Some(standing) => standing.knows(admitted),
                None => !application.takes_more_profiles(),
            };
            matches!(judged.part, Part::Executor { .. })
                && run.verdict >= Some(judged.verdict)
                && run.would >= judged.would
                && judged.checks.clone().all(|check| run.checks.contains(check))
                && judged.on_executors().is_none_or(knows_standing)
                && !application.is_stale(now)
        };
        self.applications.get(&self.key(judged.identity)).is_some_and(covers)
    }

    pub fn note<'a>(
        &mut self,
        judged: &Judged<impl Iterator<Item = &'a str> + Clone>,
        notes: &[Note],
        now: Timestamp,
    ) {
        let Judged { identity, job, part, verdict, would, .. } = *judged;
        if !identity.is_valid() {
            return;
        }
        let application = self.open(identity, job, now);
        application.rename(job);
        application.run.merge(&Run {
            user: judged.user.into(),
            verdict: Some(verdict),
            would,
            checks: judged.checks.clone().map(String::from).collect(),
            ..Run::new(identity.id, now)
        });
        merge_notes(&mut application.notes, notes);
        if let Some((profile, admitted)) = judged.on_executors()
            && let Some(standing) = application.standing_mut(profile)
        {
            standing.judged(admitted, now);
        }
        if let Part::Gate(forecast) = part {
            // Even with no forecast, this tells other replicas the name that Spark 3.2's pods lack.
            if let Some((standing, forecast)) = application.standing_mut(0).zip(forecast) {
                standing.establish(forecast, now);
            }
            self.expect_driver(identity.driver);
        }
        self.changed(self.key(identity), now);
    }
}
