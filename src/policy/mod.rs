//! `SparkResourcePolicy`: what each finding leads to, and bounds on pods and applications.

mod crd;
mod load;
mod rules;
mod scalars;
mod selector;
mod spec;

use std::sync::Arc;

use jiff::Timestamp;

pub use self::crd::{GROUP, KIND, PolicyStatus, api_resource, definition};
pub use self::load::read_file;
pub use self::rules::{Mode, Rules};
pub use self::spec::{Action, ApplicationBounds, Exemption, PodBounds, PolicySpec, Strategy};

/// A policy that has been validated.
#[derive(Debug)]
pub struct Policy {
    pub name: String,
    pub spec: PolicySpec,
    /// When it took its present form.
    pub since: Timestamp,
}

/// Policies in order of precedence: the highest priority, then the first name.
#[derive(Clone, Debug, Default)]
pub struct Policies(Vec<Arc<Policy>>);

impl FromIterator<Arc<Policy>> for Policies {
    fn from_iter<I: IntoIterator<Item = Arc<Policy>>>(policies: I) -> Self {
        let mut policies: Vec<_> = policies.into_iter().collect();
        policies.sort_by(|a, b| {
            b.spec
                .priority
                .cmp(&a.spec.priority)
                .then_with(|| a.name.cmp(&b.name))
        });
        Self(policies)
    }
}

impl Policies {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Policy>> {
        self.0.iter()
    }
}
