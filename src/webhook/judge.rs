//! Gathers what a review's decision depends on.

use std::sync::Arc;

use jiff::Timestamp;

use crate::cluster::{Facts, Lookups};
use crate::decision::{Circumstances, Decision, Phase, judge};
use crate::entrances::{NoCluster, Review, Subject};
use crate::manifest::lenient::Text;
use crate::policy::Mode;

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
    pub async fn judge(&self, review: &Review, phase: Phase) -> Option<Verdict> {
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
            phase,
            is_update: review.is_update,
            shows_advice: false,
            ..Circumstances::new(&review.namespace, &namespace, &policies, Timestamp::now())
        };
        Some(Verdict { decision: judge(&subject, &circumstances), application })
    }
}
