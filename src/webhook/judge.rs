//! Gathers what a review's decision depends on.

use jiff::Timestamp;

use super::Admission;
use super::about::{About, Leeway};
use crate::decision::rescue::Rescue;
use crate::decision::{Circumstances, Decision, Phase, judge};
use crate::entrances::{Review, Subject};
use crate::jobs::{JobName, Key};
use crate::manifest::Metadata;

pub struct Reviewed<'a> {
    pub decision: Decision,
    /// Spark's id for the application. Empty, and without a job, if the object could not be read.
    pub application: &'a str,
    pub job: Option<JobName>,
}

impl Admission {
    /// An error names an earlier change whose fate must be known first.
    pub(super) fn judge<'a>(
        &self,
        review: &'a Review,
        subject: &'a Subject,
        phase: Phase,
        may_wait: bool,
    ) -> Result<Reviewed<'a>, Key> {
        let about = About::of(review, subject);
        let recalled = about.as_ref().map(|about| about.recall(self.controller.as_deref()));
        let pod = subject.driver_pod().map(|pod| &*pod.metadata).or(review.object.metadata());
        let rescue = recalled.as_ref().map(|recalled| Rescue {
            grown_from: pod.and_then(Metadata::rescued_from),
            ..Rescue::new(self.settings.rescue, recalled)
        });
        let (namespace, policies) =
            (self.facts.namespace(&review.namespace), self.facts.policies());
        let circumstances = Circumstances {
            nodes: &self.facts.nodes(),
            job: recalled.as_ref().map(|recalled| recalled.job.spelled()),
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
        let mut decision = judge(subject, &circumstances);

        if let (Some(controller), Some(about), Some(recalled)) =
            (&self.controller, &about, &recalled)
        {
            let leeway = Leeway { is_dry_run: review.dry_run, may_wait };
            about.follow_up(controller, recalled, &mut decision, leeway)?;
            decision.is_held = self.settings.hold_executors
                && about.must_hold(controller, review, &decision, &circumstances) == Some(true);
            if !review.dry_run {
                about.note(controller, &recalled.job, &review.user, &decision, phase);
            }
        }
        let application = about.map_or("", |about| about.identity.id);
        Ok(Reviewed { decision, application, job: recalled.map(|recalled| recalled.job) })
    }
}
