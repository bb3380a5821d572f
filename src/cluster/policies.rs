//! Policies as the API server stores them.

use std::sync::Arc;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tracing::warn;

use crate::policy::{self, Policy, PolicyStatus};

pub struct StoredPolicy {
    pub name: String,
    pub version: Option<String>,
    pub generation: Option<i64>,
    pub status: PolicyStatus,
    /// Or why it is unusable.
    pub policy: Result<Arc<Policy>, String>,
}

pub(super) fn api_resource() -> ApiResource {
    let kind = GroupVersionKind::gvk(policy::GROUP, policy::VERSION, policy::KIND);
    ApiResource::from_gvk_with_plural(&kind, policy::PLURAL)
}

pub fn api(client: &Client) -> Api<DynamicObject> {
    Api::all_with(client.clone(), &api_resource())
}

impl StoredPolicy {
    pub(super) fn read(object: &DynamicObject) -> Self {
        let (name, policy) = (object.name_any(), Policy::from_stored(&json!(object)));
        if let Err(error) = &policy {
            warn!(policy = name, error, "a policy is unusable");
        }
        Self {
            name,
            version: object.resource_version(),
            generation: object.metadata.generation,
            status: PolicyStatus::of(&object.data),
            policy: policy.map(Arc::new),
        }
    }
}
