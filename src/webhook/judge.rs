//! Gathers what a review's decision depends on.

use std::sync::Arc;

use jiff::Timestamp;

use super::Settings;
use super::memory::About;
use crate::cluster::jobs::Jobs;
use crate::cluster::{Facts, Lookups, Rescuer};
use crate::decision::{Circumstances, Decision, Phase, judge};
use crate::entrances::{Review, Subject};
use crate::jobs::JobName;
use crate::manifest::Metadata;

pub struct Judge {
    pub facts: Arc<Facts>,
    /// `None` with no cluster, as are `jobs` and `rescuer`.
    pub lookups: Option<Lookups>,
    pub jobs: Option<Arc<Jobs>>,
    pub rescuer: Option<Arc<Rescuer>>,
    pub settings: Settings,
}

pub struct Verdict<'a> {
    pub decision: Decision,
    /// Spark's id for the application. Empty, and without a job, if the object could not be read.
    pub application: &'a str,
    pub job: Option<JobName>,
}

impl Judge {
    pub fn judge<'a>(&self, review: &'a Review, subject: &'a Subject, phase: Phase) -> Verdict<'a> {
        let about = About::of(review, subject);
        let recalled = about.as_ref().map(|about| about.recall(self.jobs.as_deref()));
        let (namespace, policies) =
            (self.facts.namespace(&review.namespace), self.facts.policies());
        let rescue = recalled.as_ref().and_then(|recalled| {
            let kills = recalled.kills.as_deref()?;
            let pod =
                subject.driver_pod().map(|pod| &*pod.metadata).or(review.object.metadata())?;
            Some(self.rescuer.as_ref()?.recall(kills, &review.namespace, pod))
        });
        let circumstances = Circumstances {
            nodes: &self.facts.nodes(),
            job: recalled.as_ref().map(|recalled| recalled.job.as_str()),
            mode: self.settings.mode,
            phase,
            precedent: recalled.as_ref().and_then(|recalled| recalled.precedent),
            rescue: rescue.unwrap_or_default(),
            is_update: review.is_update,
            fail_closed: self.settings.fail_closed,
            warns_only: review.object.metadata().is_some_and(Metadata::is_server),
            shows_advice: false,
            ..Circumstances::new(&review.namespace, &namespace, &policies, Timestamp::now())
        };
        let decision = judge(subject, &circumstances);

        let job = recalled.map(|recalled| recalled.job);
        if let (Some(jobs), Some(about), Some(job)) = (&self.jobs, &about, &job)
            && !review.dry_run
        {
            about.note(jobs, job, &review.user, &decision, phase);
        }
        Verdict { decision, application: about.map_or("", |about| about.identity.id), job }
    }
}
