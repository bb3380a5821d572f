//! The watch of stored policies, and the statuses that tell their authors whether they apply.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::sync::watch::{Receiver, channel};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tracing::warn;

use super::mirror::Mirror;
use super::{Reads, Watch, cause, has_code};
use crate::policy::{self, Lint, Policies, Policy, PolicyStatus};

/// How long a replica leaves alone a status that another has overwritten. Replicas of two releases
/// may disagree during an upgrade, and must not take turns as fast as they can.
const TRUCE: Duration = Duration::from_mins(1);
const RETRY_PERIOD: Duration = Duration::from_secs(5);
const MOST_LINTS_SHOWN: usize = 10;

struct Stored {
    name: String,
    uid: String,
    version: Option<String>,
    generation: Option<i64>,
    status: PolicyStatus,
    policy: Result<Arc<Policy>, String>,
}

#[derive(Clone, Default)]
struct Snapshot {
    policies: Arc<Policies>,
    stored: Vec<Arc<Stored>>,
}

pub fn api_resource() -> ApiResource {
    let kind = GroupVersionKind::gvk(policy::GROUP, policy::VERSION, policy::KIND);
    ApiResource::from_gvk_with_plural(&kind, policy::PLURAL)
}

/// Publishes the usable stored policies together with those `from_file`, after every change.
pub fn watch(
    client: &Client,
    from_file: Policies,
    reads: &Reads,
    publish: impl Fn(Arc<Policies>) + Send + 'static,
) {
    let api = Api::all_with(client.clone(), &api_resource());
    let (snapshots, receiver) = channel(Snapshot::default());
    tokio::spawn(keep_statuses(api.clone(), receiver));
    let mirror = Mirror {
        watch: Watch { absent_on: &[404], ..Watch::all(policy::PLURAL, api) },
        group: |_| String::new(),
        digest: |object| Arc::new(Stored::read(&object)),
        publish: move |_: &str, stored: Vec<Arc<Stored>>| {
            let usable = stored.iter().filter_map(|it| it.policy.as_ref().ok());
            let policies: Arc<Policies> =
                Arc::new(from_file.iter().chain(usable).cloned().collect());
            publish(policies.clone());
            snapshots.send_replace(Snapshot { policies, stored });
        },
    };
    mirror.start(reads);
}

/// A status depends on the other policies and on the time, so each is reconsidered after any
/// change, and when an exemption ends.
async fn keep_statuses(api: Api<DynamicObject>, mut snapshots: Receiver<Snapshot>) {
    let mut written: HashMap<String, (PolicyStatus, Timestamp)> = HashMap::new();
    loop {
        let Snapshot { policies, stored } = snapshots.borrow_and_update().clone();
        let now = Timestamp::now();
        let expiry = policies.next_expiry(now).map(|end| end.duration_since(now).unsigned_abs());
        let mut pause = expiry.map_or(TRUCE, |expiry| expiry.min(TRUCE));
        // Linting compares every pair of policies.
        let lints = spawn_blocking(move || policies.lint(now)).await.unwrap_or_default();
        written.retain(|_, (_, at)| now.duration_since(*at).unsigned_abs() < TRUCE);

        for policy in stored {
            let status = policy.status(&lints, now);
            let is_repeat =
                written.get(&policy.uid).is_some_and(|(last, _)| says_the_same(last, &status));
            if is_repeat || status == policy.status {
                continue;
            }
            // The version keeps a slow replica from describing an older spec.
            let patch = json!({"metadata": {"resourceVersion": policy.version}, "status": status});
            match api
                .patch_status(&policy.name, &PatchParams::default(), &Patch::Merge(patch))
                .await
            {
                Ok(_) => drop(written.insert(policy.uid.clone(), (status, now))),
                // The watch brings the newer object.
                Err(error) if has_code(&error, 409) || has_code(&error, 404) => {}
                Err(error) => {
                    warn!(
                        policy = policy.name,
                        error = cause(&error),
                        "cannot write a policy's status"
                    );
                    pause = pause.min(RETRY_PERIOD);
                }
            }
        }
        if let Ok(Err(_closed)) = timeout(pause, snapshots.changed()).await {
            return;
        }
    }
}

fn says_the_same(a: &PolicyStatus, b: &PolicyStatus) -> bool {
    let messages = |status: &PolicyStatus| -> Vec<String> {
        status.conditions.iter().map(|condition| condition.message.clone()).collect()
    };
    a.observed_generation == b.observed_generation && messages(a) == messages(b)
}

impl Stored {
    fn read(object: &DynamicObject) -> Self {
        let (name, policy) = (object.name_any(), Policy::from_stored(&json!(object)));
        if let Err(error) = &policy {
            warn!(policy = name, error, "a policy is unusable");
        }
        Self {
            name,
            uid: object.uid().unwrap_or_default(),
            version: object.resource_version(),
            generation: object.metadata.generation,
            status: PolicyStatus::of(&object.data),
            policy: policy.map(Arc::new),
        }
    }

    fn status(&self, lints: &[Lint], now: Timestamp) -> PolicyStatus {
        let condition = |kind: &str, holds: bool, reason: &str, message: String| {
            let status = if holds { "True" } else { "False" };
            let unchanged =
                self.status.conditions.iter().find(|it| it.type_ == kind && it.status == status);
            Condition {
                type_: kind.into(),
                status: status.into(),
                reason: reason.into(),
                message,
                observed_generation: self.generation,
                last_transition_time: unchanged
                    .map_or(Time(now), |it| it.last_transition_time.clone()),
            }
        };
        let conditions = match &self.policy {
            Err(cause) => vec![condition("Ready", false, "Invalid", cause.clone())],
            Ok(policy) => {
                let own: Vec<&Lint> =
                    lints.iter().filter(|lint| lint.policy == policy.name).collect();
                let effective = match own.first() {
                    Some(first) => condition("Effective", false, first.reason, summary(&own)),
                    None => {
                        condition("Effective", true, "NoLint", "Every part of it can apply.".into())
                    }
                };
                vec![condition("Ready", true, "Applied", "The policy applies.".into()), effective]
            }
        };
        PolicyStatus { conditions, observed_generation: self.generation }
    }
}

fn summary(lints: &[&Lint]) -> String {
    let mut sentences: Vec<_> =
        lints.iter().take(MOST_LINTS_SHOWN).map(|it| it.message.clone()).collect();
    if lints.len() > MOST_LINTS_SHOWN {
        sentences.push(format!("And {} more.", lints.len() - MOST_LINTS_SHOWN));
    }
    sentences.join(" ")
}
