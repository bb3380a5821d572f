//! `SparkResourcePolicy`: what each finding leads to, and bounds on pods and applications.

mod crd;
mod field;
mod lint;
mod load;
mod replaces;
mod rules;
mod scalars;
mod selector;
mod spec;
mod unknown_labels;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::crd::{GROUP, KIND, PLURAL, PolicyStatus, VERSION, definition};
pub use self::lint::Lint;
use self::replaces::Replacements;
pub use self::rules::{Mode, Rules};
use self::scalars::CheckId;
pub use self::selector::Selector;
pub use self::spec::{Action, Exemption, PolicySpec, Strategy};
pub use self::unknown_labels::Undecided;

/// A policy that has been validated.
#[derive(Debug)]
pub struct Policy {
    pub name: String,
    pub spec: PolicySpec,
}

/// Policies in order of precedence: the highest priority, then the first name.
#[derive(Clone, Debug, Default)]
pub struct Policies {
    ordered: Vec<Arc<Policy>>,
    /// The checks to which any of them gives an action.
    named_checks: BTreeSet<CheckId>,
    replacements: Replacements,
}

impl FromIterator<Arc<Policy>> for Policies {
    fn from_iter<I: IntoIterator<Item = Arc<Policy>>>(policies: I) -> Self {
        let mut policies: Vec<_> = policies.into_iter().collect();
        policies.sort_by(|a, b| {
            b.spec.priority.cmp(&a.spec.priority).then_with(|| a.name.cmp(&b.name))
        });
        let named_checks =
            policies.iter().flat_map(|policy| policy.spec.checks.keys().copied()).collect();
        Self { replacements: Replacements::among(&policies), ordered: policies, named_checks }
    }
}

impl Policies {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Policy>> {
        self.ordered.iter()
    }

    /// Whether any of them makes a check refuse or repair, where its default is only a warning.
    pub fn may_enforce(&self, check: &'static str) -> bool {
        self.iter().any(|it| it.spec.checks.get(&CheckId(check)).is_some_and(|it| it.blocks()))
    }
}
