//! Gathers what a review's decision depends on.

use std::sync::Arc;

use jiff::Timestamp;

use crate::checks::Context;
use crate::cluster::{Facts, Lookups};
use crate::decision::{Decision, Subject};
use crate::entrances::gate::{self, Related};
use crate::entrances::{Object, Review};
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
        let mut application = None;
        let subject = match &review.object {
            Object::ConfigMap(config_map) => {
                let owner = gate::owner(config_map)?;
                let related = match &self.lookups {
                    // Boxed, or every review's future would be as large as a request to the cluster.
                    Some(lookups) => Box::pin(lookups.related(&review.namespace, owner)).await,
                    None => Related::unread("sparkfit is running without a cluster"),
                };
                application =
                    related.driver.as_ref().ok().map(|driver| driver.metadata.application().into());
                Subject::at_gate(config_map, related)?
            }
            object => Subject::of(object)?,
        };

        let (namespace, policies) =
            (self.facts.namespace(&review.namespace), self.facts.policies());
        let rules = policies
            .rules(&review.namespace, namespace.labels.as_deref(), self.mode, Timestamp::now())
            .without_advice();
        let context = Context { namespace: &namespace, rules: &rules };
        let mut decision = subject.decide(context);

        if decision.intervenes()
            && rules.policies().next().is_some()
            && let Some(started) = Box::pin(self.job_start(review)).await
            && let Some(earlier) = rules.before(started)
        {
            decision = decision.spare(subject.decide(Context { rules: &earlier, ..context }));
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
