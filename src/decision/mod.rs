//! The one place where findings and actions meet: admit, repair or refuse.

mod judge;
mod repair;
mod ruling;

use self::judge::Judge;
pub use self::judge::{Circumstances, judge};
pub use self::repair::Repair;
use self::repair::Repaired;
pub use self::ruling::{Outcome, Ruling};
use crate::checks::Finding;
use crate::policy::{Action, Strategy};
use crate::spark::Version;
use crate::workload::{Role, Workload};

#[derive(Debug)]
pub struct Decision {
    /// As it was given, before any repair.
    pub workload: Workload,
    /// The version for which it was forecast.
    pub version: Option<Version>,
    pub rulings: Vec<Ruling>,
    /// What must be changed in the object under review.
    pub repairs: Vec<Repair>,
}

/// Where a workload is judged, which decides what can be repaired and who would see a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Entrance {
    Pod,
    Resize,
    /// The driver pod exists, and its settings can still be rewritten.
    Gate,
    /// Before submission. It passes if its driver pod and its gate would let it.
    Forecast,
}

impl Decision {
    pub fn refuses(&self) -> bool {
        self.refused().next().is_some()
    }

    /// Whether anything is refused, or repaired now or later.
    pub fn intervenes(&self) -> bool {
        self.rulings.iter().any(|ruling| ruling.outcome.intervenes())
    }

    pub fn gravest(&self) -> Option<Outcome> {
        Outcome::gravest(self.rulings.iter().map(|ruling| ruling.outcome))
    }

    pub fn verdict(&self) -> &'static str {
        Outcome::verdict(self.gravest())
    }

    /// Every reason for the refusal, and then the warnings, since Spark prints none by itself.
    pub fn refusal(&self) -> String {
        let explained = |outcome| {
            let rulings = self.rulings.iter().filter(move |ruling| ruling.outcome == outcome);
            rulings.map(|ruling| ruling.explain("\n"))
        };
        let warnings = explained(Outcome::Warned).map(|warning| format!("Warning: {warning}"));
        explained(Outcome::Refused).chain(warnings).collect::<Vec<_>>().join("\n")
    }

    fn refused(&self) -> impl Iterator<Item = &Ruling> {
        self.rulings.iter().filter(|ruling| ruling.refuses())
    }

    /// The decision of a validating webhook, which cannot repair. It keeps only what the mutating
    /// one cannot have said already.
    pub fn forgo_repairs(&mut self) {
        self.repairs.clear();
        self.rulings.retain_mut(|ruling| {
            let unrepaired = ruling.outcome == Outcome::Repaired;
            if unrepaired {
                let entrance = if self.workload.whole { Entrance::Gate } else { Entrance::Pod };
                ruling.outcome = entrance.without_repair(ruling);
                ruling.note = None;
            }
            unrepaired || ruling.refuses()
        });
    }

    /// Spares the executor of a job that was running before some policy came or changed: `earlier`
    /// is the decision without that policy, and what only this one found becomes a warning.
    pub fn spare(self, mut earlier: Self) -> Self {
        let alike = |a: &Ruling, b: &Ruling| a.finding.message == b.finding.message;
        // Where the policy has a say, its older form may have let the executor through.
        let stands =
            |old: &Ruling| self.refused().any(|new| alike(old, new) && old.policy == new.policy);
        if earlier.refuses() && (!self.refuses() || earlier.refused().any(stands)) {
            return self;
        }
        for mut ruling in self.rulings.into_iter().filter(|ruling| ruling.outcome.intervenes()) {
            if !earlier.rulings.iter().any(|old| alike(old, &ruling) && old.outcome.is_reported()) {
                ruling.outcome = Outcome::Refused;
                earlier.rulings.push(ruling);
            }
        }
        for ruling in earlier.rulings.iter_mut().filter(|ruling| ruling.refuses()) {
            ruling.outcome = Outcome::Warned;
            ruling.note = Some("Admitted because its driver is older than the policy.".into());
        }
        earlier
    }

    /// Takes the repairs, unless the workload would be refused even with them.
    fn adopt(&mut self, repaired: Repaired, entrance: Entrance, strategy: Strategy) {
        let Repaired { repairs, rulings: mut remaining, .. } = repaired;
        entrance.spare_the_slow(&mut remaining);
        if remaining.iter().any(Ruling::refuses) {
            return;
        }
        let here = entrance == Entrance::Pod
            || (entrance == Entrance::Gate && strategy == Strategy::ShrinkSpark);
        let remains =
            |old: &Ruling| remaining.iter().any(|new| new.finding.is_same_as(&old.finding));
        self.rulings.retain(|old| old.refuses() && !remains(old));
        for ruling in &mut self.rulings {
            ruling.outcome = if here { Outcome::Repaired } else { Outcome::RepairedLater };
            ruling.note = repair::note(&self.workload, &repairs, ruling);
        }
        self.rulings.extend(remaining);
        if here {
            self.repairs = repairs;
        }
    }
}

/// `excused` holds the findings that the object had before an update.
fn decide(
    workload: Workload,
    entrance: Entrance,
    excused: Option<&[Finding]>,
    judge: Judge,
) -> Decision {
    let rule = |finding| {
        let mut ruling = Ruling::new(finding, judge.rules)?;
        if ruling.refuses()
            && excused.is_some_and(|old| !ruling.finding.is_new_or_worse(old.iter()))
        {
            ruling.outcome = Outcome::Warned;
        }
        Some(ruling)
    };
    let rule_on = |workload: &Workload| -> Vec<Ruling> {
        judge.findings(workload).into_iter().filter_map(rule).collect()
    };
    let rulings = rule_on(&workload);
    let repaired = repair::attempt(&workload, &rulings, entrance, judge, &rule_on);

    let mut decision = Decision { workload, version: None, rulings, repairs: Vec::new() };
    if let Some(repaired) = repaired {
        decision.adopt(repaired, entrance, judge.rules.strategy());
    }
    entrance.spare_the_slow(&mut decision.rulings);
    decision
}

impl Entrance {
    /// Never stop a job that was only slow: nobody sees an executor's refusal.
    fn without_repair(self, ruling: &Ruling) -> Outcome {
        let slow_executor = self == Self::Pod
            && ruling.finding.role == Some(Role::Executor)
            && ruling.finding.only_slow;
        if slow_executor && ruling.action != Action::Deny {
            Outcome::Warned
        } else {
            Outcome::Refused
        }
    }

    fn spare_the_slow(self, rulings: &mut [Ruling]) {
        for ruling in rulings.iter_mut().filter(|ruling| ruling.refuses()) {
            ruling.outcome = self.without_repair(ruling);
        }
    }
}
