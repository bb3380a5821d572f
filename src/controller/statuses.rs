//! The statuses that tell policies' authors whether they apply.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::api::{Patch, PatchParams};
use serde_json::json;
use tracing::warn;

use super::queue::Next;
use super::{Controller, REQUEST_DEADLINE, off_the_runtime};
use crate::cluster::policies::{self, StoredPolicy};
use crate::cluster::within;
use crate::policy::{Lint, PolicyStatus};

/// Between two rounds that write. During an upgrade, a replica of an older release may write other
/// words, and the two must not take turns as fast as they can.
const PAUSE: Duration = Duration::from_millis(500);
const MOST_LINTS_SHOWN: usize = 10;

impl Controller {
    /// A status depends on the other policies and on the time, so all are reconsidered together,
    /// and again when an exemption ends.
    pub(super) async fn write_statuses(&self) -> Next {
        let stored = self.facts.stored_policies().borrow().clone();
        let (policies, now) = (self.facts.policies(), Timestamp::now());
        let expiry = policies.next_expiry(now);
        let mut next = expiry.map_or(Next::Done, Next::at);
        // Linting compares every pair of policies.
        let lints = off_the_runtime(move || policies.lint(now)).await;

        let (api, params) = (policies::api(&self.client), PatchParams::default());
        let statuses = stored.iter().map(|policy| (policy, status(policy, &lints, now)));
        let outdated: Vec<_> = statuses.filter(|(policy, new)| *new != policy.status).collect();
        for (policy, status) in &outdated {
            // The version keeps us from describing a spec that has changed since.
            let patch = json!({"metadata": {"resourceVersion": policy.version}, "status": status});
            let patch = Patch::Merge(patch);
            match within(REQUEST_DEADLINE, api.patch_status(&policy.name, &params, &patch)).await {
                Err(failure) if !matches!(failure.code, Some(404 | 409)) => {
                    let error = failure.cause;
                    warn!(policy = policy.name, error, "cannot write a policy's status");
                    next = Next::Retry;
                }
                _ => {}
            }
        }
        if !outdated.is_empty() {
            tokio::time::sleep(PAUSE).await;
        }
        next
    }
}

fn status(stored: &StoredPolicy, lints: &[Lint], now: Timestamp) -> PolicyStatus {
    let condition = |kind: &str, holds: bool, reason: &str, message: String| {
        let status = if holds { "True" } else { "False" };
        let unchanged =
            stored.status.conditions.iter().find(|it| it.type_ == kind && it.status == status);
        Condition {
            type_: kind.into(),
            status: status.into(),
            reason: reason.into(),
            message,
            observed_generation: stored.generation,
            last_transition_time: unchanged.map_or(Time(now), |it| it.last_transition_time.clone()),
        }
    };
    let conditions = match &stored.policy {
        Err(cause) => vec![condition("Ready", false, "Invalid", cause.clone())],
        Ok(policy) => {
            let own: Vec<&Lint> = lints.iter().filter(|lint| lint.policy == policy.name).collect();
            let effective = match own.first() {
                Some(first) => condition("Effective", false, first.reason, summary(&own)),
                None => {
                    condition("Effective", true, "NoLint", "Every part of it can apply.".into())
                }
            };
            vec![condition("Ready", true, "Applied", "The policy applies.".into()), effective]
        }
    };
    PolicyStatus { conditions, observed_generation: stored.generation }
}

fn summary(lints: &[&Lint]) -> String {
    let mut sentences: Vec<_> =
        lints.iter().take(MOST_LINTS_SHOWN).map(|it| it.message.clone()).collect();
    if lints.len() > MOST_LINTS_SHOWN {
        sentences.push(format!("And {} more.", lints.len() - MOST_LINTS_SHOWN));
    }
    sentences.join(" ")
}
