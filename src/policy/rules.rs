//! How the policies that match a namespace combine.

use jiff::Timestamp;

use super::scalars::CheckId;
use super::{Action, Exemption, Policies, Policy, Strategy};
use crate::amount::Ratio;
use crate::checks::{Bounds, Check, Context, CoresPerCpu, Finding, Severity};
use crate::namespace::{Labels, Namespace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Act as the policies say.
    #[default]
    Enforce,
    /// Never refuse or repair: cap every action at warn.
    Warn,
}

/// The policies of one namespace at one moment.
pub struct Rules<'a> {
    all: &'a Policies,
    matching: Vec<&'a Policy>,
    bounds: Vec<Bounds<'a>>,
    namespace: &'a str,
    now: Timestamp,
    mode: Mode,
    shows_advice: bool,
}

impl Policies {
    /// With no labels, every selector is taken to match.
    pub fn rules<'a>(
        &'a self,
        namespace: &'a str,
        labels: Option<&Labels>,
        mode: Mode,
        now: Timestamp,
    ) -> Rules<'a> {
        let selects = |policy: &&Policy| {
            labels.is_none_or(|labels| policy.spec.namespace_selector.matches(labels))
        };
        let matching: Vec<_> = self.iter().map(AsRef::as_ref).filter(selects).collect();
        Rules {
            all: self,
            bounds: bounds(&matching),
            matching,
            namespace,
            now,
            mode,
            shows_advice: true,
        }
    }
}

impl<'a> Rules<'a> {
    /// In order of precedence.
    pub fn policies(&self) -> impl Iterator<Item = &'a Policy> {
        self.matching.iter().copied()
    }

    /// Without the policies that came into force at or after `moment`. Exemptions stay.
    /// `None` if that leaves them all.
    pub fn before(&self, moment: Timestamp) -> Option<Self> {
        // Kubernetes keeps whole seconds, and a tie must not stop a running job.
        let older = self.policies().filter(|policy| policy.since.as_second() < moment.as_second());
        let matching: Vec<_> = older.collect();
        (matching.len() < self.matching.len()).then_some(Self {
            bounds: bounds(&matching),
            matching,
            ..*self
        })
    }

    /// For the webhook, which shows no advice and so need not compose any.
    pub fn without_advice(self) -> Self {
        Self { shows_advice: false, ..self }
    }

    pub fn may_report(&self, check: &Check) -> bool {
        self.shows_advice
            || check.default != Severity::Advise
            || self.all.named_checks.contains(&CheckId(check.id))
    }

    /// A finding's action, and the policy that chose it or that states its bound.
    pub fn action(&self, finding: &Finding) -> (Action, Option<&'a Policy>) {
        let says = |policy: &Policy| {
            let general =
                if finding.default == Severity::Enforce { policy.spec.action } else { None };
            policy.spec.checks.get(&CheckId(finding.check.id)).copied().or(general)
        };
        let policy = match finding.policy {
            Some(index) => self.matching.get(index).copied(),
            None => self.policies().find(|policy| says(policy).is_some()),
        };
        let action = policy.and_then(says).unwrap_or(finding.default.into());
        let capped = self.mode == Mode::Warn && action.blocks();
        (if capped { Action::Warn } else { action }, policy)
    }

    /// An exemption names its own namespace, so its policy need not match.
    pub fn exemption(&self, finding: &Finding) -> Option<(&'a Policy, &'a Exemption)> {
        let lifts = |exemption: &&Exemption| {
            exemption.namespace == self.namespace
                && exemption.checks.contains(&CheckId(finding.check.id))
                && exemption.expires.is_none_or(|end| self.now < end)
        };
        self.all
            .iter()
            .find_map(|policy| Some((&**policy, policy.spec.exemptions.iter().find(lifts)?)))
    }

    pub fn strategy(&self) -> Strategy {
        self.policies().find_map(|policy| policy.spec.repair).unwrap_or_default()
    }

    /// What the checks may know of these rules.
    pub fn context<'c>(&'c self, namespace: &'c Namespace) -> Context<'c> {
        let stated = self
            .policies()
            .find_map(|policy| Some((policy.spec.max_cores_per_cpu?.0, Some(&*policy.name))));
        let (ratio, policy) = stated.unwrap_or((Ratio::ONE, None));
        Context { namespace, cores_per_cpu: CoresPerCpu { ratio, policy }, bounds: &self.bounds }
    }
}

fn bounds<'a>(matching: &[&'a Policy]) -> Vec<Bounds<'a>> {
    let of_each = matching.iter().enumerate().map(|(rank, policy)| Bounds {
        policy: &policy.name,
        rank,
        driver: policy.spec.driver.into(),
        executor: policy.spec.executor.into(),
        application: policy.spec.application.into(),
    });
    of_each.filter(|bounds| !bounds.is_empty()).collect()
}
