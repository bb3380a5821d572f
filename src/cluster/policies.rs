//! A stored policy, and the status that tells its author whether it applies.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;
use tokio::time::sleep;
use tracing::warn;

use super::{cause, has_code};
use crate::policy::{self, Policy, PolicyStatus};

const RETRY_SECONDS: [u64; 4] = [1, 5, 30, 120];

pub fn api_resource() -> ApiResource {
    let kind = GroupVersionKind::gvk(policy::GROUP, policy::VERSION, policy::KIND);
    ApiResource::from_gvk_with_plural(&kind, policy::PLURAL)
}

/// The policy, if it is usable. Its status is brought up to date in the background.
pub fn adopt(api: &Api<DynamicObject>, object: &DynamicObject) -> Option<Arc<Policy>> {
    let policy = Policy::from_stored(&json!(object));
    let old = PolicyStatus::of(&object.data);
    let new = status(object.metadata.generation, &policy, &old);
    // Replicas of two releases may disagree during an upgrade, and must not take turns for ever.
    // So for one generation, the only correction is from unusable to applied.
    let applied =
        |status: &PolicyStatus| status.conditions.iter().any(|ready| ready.status == "True");
    if new.observed_generation != old.observed_generation || (applied(&new) && !applied(&old)) {
        // The version keeps a slow replica from describing an older spec.
        let patch =
            json!({"metadata": {"resourceVersion": object.resource_version()}, "status": new});
        tokio::spawn(write(api.clone(), object.name_any(), Patch::Merge(patch)));
    }
    let report = |error: &String| warn!(policy = object.name_any(), error, "a policy is unusable");
    policy.inspect_err(report).ok().map(Arc::new)
}

fn status(
    generation: Option<i64>,
    policy: &Result<Policy, String>,
    old: &PolicyStatus,
) -> PolicyStatus {
    let (status, reason, message) = match policy {
        Ok(_) => ("True", "Applied", "The policy applies."),
        Err(cause) => ("False", "Invalid", cause.as_str()),
    };
    let unchanged = old.conditions.iter().find(|condition| condition.status == status);
    let ready = Condition {
        type_: "Ready".into(),
        status: status.into(),
        reason: reason.into(),
        message: message.into(),
        observed_generation: generation,
        last_transition_time: unchanged
            .map_or_else(|| Time(Timestamp::now()), |old| old.last_transition_time.clone()),
    };
    PolicyStatus { conditions: vec![ready], observed_generation: generation }
}

async fn write(api: Api<DynamicObject>, name: String, patch: Patch<serde_json::Value>) {
    for seconds in RETRY_SECONDS {
        match api.patch_status(&name, &PatchParams::default(), &patch).await {
            // After a conflict, the watch brings the newer object.
            Err(error) if !has_code(&error, 409) && !has_code(&error, 404) => {
                warn!(policy = name, error = cause(&error), "cannot write a policy's status");
                sleep(Duration::from_secs(seconds)).await;
            }
            _ => return,
        }
    }
}
