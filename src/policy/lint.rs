//! Parts of valid policies that do not do what their authors meant.

use std::collections::HashSet;
use std::fmt;

use jiff::Timestamp;

use super::Mode::Enforce;
use super::field::Field;
use super::{Action, Policies, Policy};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lint {
    pub policy: String,
    /// One word for its kind, as a condition's reason.
    pub reason: &'static str,
    /// A sentence that starts with the field at fault.
    pub message: String,
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "policy {}: {}", self.policy, self.message)
    }
}

impl Policies {
    pub fn lint(&self, now: Timestamp) -> Vec<Lint> {
        let names: HashSet<&str> = self.iter().map(|policy| &*policy.name).collect();
        let mut lints = Vec::new();
        for (index, policy) in self.iter().enumerate() {
            let mut linter = Linter { all: self, index, policy, lints: &mut lints };
            linter.replaces(&names);
            linter.bounds();
            linter.exemptions(now);
        }
        lints
    }

    /// When the next exemption ends.
    pub fn next_expiry(&self, now: Timestamp) -> Option<Timestamp> {
        let exemptions = self.iter().flat_map(|policy| &policy.spec.exemptions);
        exemptions.filter_map(|exemption| exemption.expires).filter(|&end| end > now).min()
    }
}

struct Linter<'a> {
    all: &'a Policies,
    index: usize,
    policy: &'a Policy,
    lints: &'a mut Vec<Lint>,
}

impl<'a> Linter<'a> {
    fn report(&mut self, reason: &'static str, message: String) {
        self.lints.push(Lint { policy: self.policy.name.clone(), reason, message });
    }

    fn replaces(&mut self, names: &HashSet<&str>) {
        let spec = &self.policy.spec;
        for name in spec.replaces.iter().filter(|name| !names.contains(name.as_str())) {
            let message =
                format!("replaces names {}, and there is no such policy.", text::name(name));
            self.report("ReplacesMissingPolicy", message);
        }
        if self.all.replacements.is_in_cycle(self.index) {
            let message = "replaces leads back to this policy in a cycle, so it is ignored and every bound stays.";
            self.report("ReplacesCycle", message.into());
        } else if !spec.replaces.is_empty()
            && Field::all().all(|it| spec.enforced(it, Enforce).is_none())
        {
            let message = "replaces lifts nothing, since this policy enforces no bound of its own.";
            self.report("ReplacesNothing", message.into());
        }
    }

    fn bounds(&mut self) {
        let spec = &self.policy.spec;
        if !spec.namespace_selector.overlaps(&spec.namespace_selector) {
            let message = "namespaceSelector can match no namespace, so the policy never applies.";
            return self.report("SelectsNothing", message.into());
        }
        for field in Field::all() {
            let Some(value) = spec.stated(field) else { continue };
            let stated = format!("{field} of {}", field.show(value));
            if let Some(cause) = self.why_idle(field, value) {
                self.report("BoundNeverApplies", format!("{stated} can never apply: {cause}."));
            } else if let Some(cause) = self.conflict(field, value) {
                self.report("BoundsConflict", format!("{stated} can never be met: {cause}."));
            }
        }
    }

    fn why_idle(&self, field: Field, value: u64) -> Option<String> {
        let spec = &self.policy.spec;
        if spec.action_on(field, Enforce) == Action::Ignore {
            return Some("its action is ignore".into());
        }
        let covers =
            |other: &&Policy| other.spec.namespace_selector.covers(&spec.namespace_selector);
        if let Some(other) = self.replacers(self.index, field).find(covers) {
            return Some(format!("policy {} replaces it in every namespace", other.name));
        }
        // If this policy names the other in `replaces` but enforces nothing, `ReplacesNothing` says so.
        let (other, tighter) = self.enforced_throughout(field, |other, bound| {
            field.is_tighter(bound, value)
                && !(spec.replaces.contains(&other.name) && spec.enforced(field, Enforce).is_none())
        })?;
        let (name, tighter) = (&other.name, field.show(tighter));
        let remedy = if spec.replaces.contains(name) {
            String::new()
        } else {
            format!(". To lift that, add {name} to replaces")
        };
        Some(format!("policy {name} sets {tighter} in all of the same namespaces{remedy}"))
    }

    fn conflict(&self, field: Field, least: u64) -> Option<String> {
        let ceiling = field.ceiling()?;
        let (other, most) = self.enforced_throughout(ceiling, |_, most| most < least)?;
        Some(format!("policy {} sets {ceiling} to {}", other.name, ceiling.show(most)))
    }

    /// A policy that enforces a `wanted` bound in every namespace of this one.
    fn enforced_throughout(
        &self,
        field: Field,
        wanted: impl Fn(&Policy, u64) -> bool,
    ) -> Option<(&'a Policy, u64)> {
        let ours = &self.policy.spec.namespace_selector;
        self.all.iter().enumerate().find_map(|(index, other)| {
            let bound = other.spec.enforced(field, Enforce)?;
            let holds = wanted(other, bound)
                && other.spec.namespace_selector.covers(ours)
                && !self
                    .replacers(index, field)
                    .any(|it| it.spec.namespace_selector.overlaps(ours));
            holds.then_some((&**other, bound))
        })
    }

    fn replacers(&self, index: usize, field: Field) -> impl Iterator<Item = &'a Policy> {
        let all = self.all;
        let replacers = all.replacements.replacers_of(index).iter().map(|&it| &*all.ordered[it]);
        replacers.filter(move |replacer| replacer.spec.enforced(field, Enforce).is_some())
    }

    fn exemptions(&mut self, now: Timestamp) {
        for (index, exemption) in self.policy.spec.exemptions.iter().enumerate() {
            if let Some(end) = exemption.ended(now) {
                let message = format!("exemptions[{index}], for {exemption}, ended at {end}.");
                self.report("ExemptionEnded", message);
            }
        }
    }
}
