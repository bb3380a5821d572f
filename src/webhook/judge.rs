//! Gathers what a review's decision depends on.

use std::sync::Arc;

use jiff::Timestamp;

use crate::cluster::{Facts, Lookups};
use crate::decision::{Circumstances, Decision, judge};
use crate::entrances::{NoCluster, Object, Review, Subject};
use crate::manifest::lenient::Text;
use crate::policy::Mode;
use crate::workload::Role;

pub struct Judge {
    pub facts: Arc<Facts>,
    pub lookups: Option<Lookups>,
    pub mode: Mode,
}

pub struct Verdict {
    pub decision: Decision,
    /// Spark's id for the application, where the object itself does not carry it.
    pub application: Option<Text>,
}

impl Judge {
    /// `None` for an object that is not Spark's.
    pub async fn judge(&self, review: &Review) -> Option<Verdict> {
        let subject = match &self.lookups {
            Some(lookups) => {
                Subject::of(&review.object, &lookups.within(&review.namespace)).await?
            }
            None => Subject::of(&review.object, &NoCluster).await?,
        };
        let application = subject.driver_pod().map(|driver| driver.metadata.application().into());

        let (namespace, policies) =
            (self.facts.namespace(&review.namespace), self.facts.policies());
        let circumstances = Circumstances {
            mode: self.mode,
            shows_advice: false,
            ..Circumstances::new(&review.namespace, &namespace, &policies, Timestamp::now())
        };
        let mut decision = judge(&subject, &circumstances);
        if decision.intervenes()
            && circumstances.rules().policies().next().is_some()
            && let Some(started) = Box::pin(self.job_start(review)).await
            && circumstances.rules().before(started).is_some()
        {
            let earlier = Circumstances { policies_before: Some(started), ..circumstances };
            decision = decision.spare(judge(&subject, &earlier));
        }
        Some(Verdict { decision, application })
    }

    /// For an executor, when its job started. Applying a policy must not kill a running job, so
    /// one whose age cannot be read counts as older than every policy.
    async fn job_start(&self, review: &Review) -> Option<Timestamp> {
        let Object::Pod(pod) = &review.object else {
            return None;
        };
        let lookups =
            self.lookups.as_ref().filter(|_| pod.metadata.role() == Some(Role::Executor))?;
        lookups.job_start(&review.namespace, pod).await.unwrap_or(Some(Timestamp::MIN))
    }
}
