//! What comes of a finding, in the pure core.

mod certainty;
mod precedent;
mod promised_repairs;

use std::sync::Arc;

use futures::FutureExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::decision::{Circumstances, Decision, judge};
use sparkfit::entrances::{NoCluster, Object, Subject};
use sparkfit::namespace::{Namespace, Namespaces};
use sparkfit::policy::{Policies, Policy};

use crate::support::objects::policy;

/// A namespace's own rules, and the policies that apply in it.
#[derive(Default)]
pub struct World {
    namespace: Arc<Namespace>,
    policies: Policies,
}

impl World {
    pub fn of(manifests: &[Value]) -> Self {
        let (mut namespaces, mut policies) = (Namespaces::default(), Vec::new());
        for manifest in manifests {
            match Object::from_manifest(manifest.clone()).unwrap() {
                Object::Namespace { fact, .. } => namespaces.add("default", fact),
                _ => policies.push(Arc::new(Policy::from_manifest(manifest).unwrap())),
            }
        }
        Self { namespace: namespaces.get("default"), policies: policies.into_iter().collect() }
    }

    fn under(spec: &Value) -> Self {
        Self::of(&[policy("team", spec)])
    }

    pub fn circumstances(&self) -> Circumstances<'_> {
        Circumstances::new("default", &self.namespace, &self.policies, Timestamp::MIN)
    }

    fn judge(&self, manifest: &Value) -> Decision {
        judge(&subject(manifest), &self.circumstances())
    }
}

pub fn subject(manifest: &Value) -> Subject {
    let object = Object::from_manifest(manifest.clone()).unwrap();
    Subject::of(&object, &NoCluster).now_or_never().unwrap().unwrap()
}

fn limit_range(item: &Value) -> Value {
    json!({"kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": [item]}})
}

fn quota(hard: &Value) -> Value {
    json!({"kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": {"hard": hard}})
}
