//! How the policies that match a namespace combine.

use jiff::Timestamp;

use super::field::Field;
use super::scalars::CheckId;
use super::{Action, Exemption, Policies, Policy, Strategy};
use crate::amount::Ratio;
use crate::checks::{Check, CoresPerCpu, Finding, Severity, StatedBound};
use crate::jobs::without_stamps;
use crate::namespace::Labels;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Act as the policies say.
    #[default]
    Enforce,
    /// Never refuse or repair: cap every action at warn.
    Warn,
    /// As `Enforce`, and with `action: warn` read as `enforce`: what a policy that only warns would do if enforced.
    Rehearse,
}

/// The policies of one namespace at one moment.
pub struct Rules<'a> {
    all: &'a Policies,
    /// Positions in `all`.
    matching: Vec<usize>,
    bounds: Vec<StatedBound<'a>>,
    namespace: &'a str,
    job: Option<&'a str>,
    now: Timestamp,
    mode: Mode,
    shows_advice: bool,
}

impl Policies {
    /// With no labels, a selector is taken to match unless the namespace's name rules that out.
    pub fn rules<'a>(
        &'a self,
        namespace: &'a str,
        labels: Option<&Labels>,
        mode: Mode,
        now: Timestamp,
    ) -> Rules<'a> {
        let selects = |&position: &usize| {
            let selector = &self.ordered[position].spec.namespace_selector;
            labels.map_or_else(|| selector.may_match(namespace), |labels| selector.matches(labels))
        };
        let matching: Vec<usize> = (0..self.ordered.len()).filter(selects).collect();
        Rules {
            all: self,
            bounds: self.bounds(&matching, mode),
            matching,
            namespace,
            job: None,
            now,
            mode,
            shows_advice: true,
        }
    }

    /// The bounds of the policies at these positions, less those that one of them replaces.
    fn bounds(&self, positions: &[usize], mode: Mode) -> Vec<StatedBound<'_>> {
        let of_each = positions.iter().enumerate().flat_map(|(rank, &position)| {
            let Policy { name, spec } = &*self.ordered[position];
            Field::all().filter_map(move |field @ Field { role, bound }| {
                let value = spec.stated(field)?;
                let is_replaced = self.replacements.replacers_of(position).iter().any(|it| {
                    positions.binary_search(it).is_ok()
                        && self.ordered[*it].spec.enforced(field, mode).is_some()
                });
                (!is_replaced).then_some(StatedBound { policy: name, rank, role, bound, value })
            })
        });
        of_each.collect()
    }
}

impl<'a> Rules<'a> {
    /// In order of precedence.
    pub fn policies(&self) -> impl Iterator<Item = &'a Policy> {
        self.matching.iter().map(|&position| &*self.all.ordered[position])
    }

    /// Whether the mode or a policy's action is `warn`, which may let in what would be refused.
    pub fn may_hold_back(&self) -> bool {
        self.mode == Mode::Warn
            || self.policies().any(|policy| policy.spec.action == Some(Action::Warn))
    }

    /// With the exemptions of this job too, by its name as spelled or without a date.
    pub fn for_job(self, job: Option<&'a str>) -> Self {
        Self { job, ..self }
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
            let general = match finding.default {
                Severity::Enforce => policy.spec.general_action(self.mode),
                Severity::Warn | Severity::Advise => None,
            };
            policy.spec.checks.get(&CheckId(finding.check.id)).copied().or(general)
        };
        let policy = match finding.policy {
            Some(index) => self.matching.get(index).map(|&position| &*self.all.ordered[position]),
            None => self.policies().find(|policy| says(policy).is_some()),
        };
        let action = policy.and_then(says).unwrap_or(finding.default.into());
        let capped = (self.mode == Mode::Warn || finding.check.only_warns()) && action.blocks();
        (if capped { Action::Warn } else { action }, policy)
    }

    /// What lifts the check of this id. An exemption names its namespace, so its policy need not match.
    pub fn exemption(&self, check: &'static str) -> Option<(&'a Policy, &'a Exemption)> {
        self.exemptions(check).find(|(_, exemption)| exemption.ended(self.now).is_none())
    }

    /// A sentence for a refusal that an exemption would have prevented, had it not ended.
    pub fn ended_exemption(&self, finding: &Finding) -> Option<String> {
        let ends = self.exemptions(finding.check.id).filter_map(|(policy, exemption)| {
            Some((exemption.ended(self.now)?, policy, exemption))
        });
        let (end, policy, exemption) = ends.max_by_key(|&(end, ..)| end)?;
        Some(format!("The exemption for {exemption} in policy {} ended at {end}.", policy.name))
    }

    fn exemptions(&self, check: &'static str) -> impl Iterator<Item = (&'a Policy, &'a Exemption)> {
        let check = CheckId(check);
        let all = self
            .all
            .iter()
            .flat_map(|policy| policy.spec.exemptions.iter().map(|it| (&**policy, it)));
        all.filter(move |(_, exemption)| {
            exemption.namespace == self.namespace
                && exemption.job.as_deref().is_none_or(|job| {
                    self.job.is_some_and(|it| it == job || without_stamps(it) == job)
                })
                && exemption.checks.contains(&check)
        })
    }

    /// How many times its declared memory limit a rescued container may get.
    pub fn max_growth(&self) -> Ratio {
        let stated = self.policies().find_map(|policy| policy.spec.rescue.max_growth);
        stated.unwrap_or_default().0
    }

    /// The `help` of each policy, as printable lines.
    pub fn help(&self) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for help in self.policies().filter_map(|policy| policy.spec.help.as_deref()) {
            let line = text::printable(help.trim()).into_owned();
            if !line.is_empty() && !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }

    pub fn strategy(&self) -> Strategy {
        self.policies().find_map(|policy| policy.spec.repair).unwrap_or_default()
    }

    pub fn cores_per_cpu(&self) -> CoresPerCpu<'a> {
        let stated = self.policies().find_map(|policy| {
            Some(CoresPerCpu {
                ratio: policy.spec.max_cores_per_cpu?.0,
                policy: Some(&policy.name),
            })
        });
        stated.unwrap_or(CoresPerCpu { ratio: Ratio::ONE, policy: None })
    }

    pub fn bounds(&self) -> &[StatedBound<'a>] {
        &self.bounds
    }
}
