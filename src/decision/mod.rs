//! The one place where findings and actions meet: admit, repair or refuse.

mod repair;
mod ruling;
mod subject;

pub use self::repair::Repair;
pub use self::ruling::{Outcome, Ruling};
pub use self::subject::Subject;
use crate::checks::{self, Context, Finding};
use crate::input::Version;
use crate::policy::{Action, Strategy};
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
        self.count(Outcome::Refused) > 0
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

    fn count(&self, outcome: Outcome) -> usize {
        self.rulings.iter().filter(|ruling| ruling.outcome == outcome).count()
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
            unrepaired || ruling.outcome == Outcome::Refused
        });
    }

    /// Spares the executor of a job that was running before some policy came: `earlier` is the
    /// decision without that policy, and what only this one found becomes a warning.
    pub fn spare(self, mut earlier: Self) -> Self {
        if earlier.refuses() {
            return self;
        }
        for mut ruling in self.rulings.into_iter().filter(|ruling| ruling.outcome.intervenes()) {
            let said = |other: &Ruling| {
                other.finding.message == ruling.finding.message && other.outcome.is_reported()
            };
            if !earlier.rulings.iter().any(said) {
                ruling.outcome = Outcome::Warned;
                ruling.note = Some("Admitted because its driver is older than the policy.".into());
                earlier.rulings.push(ruling);
            }
        }
        earlier
    }
}

/// `excused` holds the findings that the object had before an update.
fn decide(
    workload: Workload,
    entrance: Entrance,
    excused: Option<&[Finding]>,
    context: Context,
) -> Decision {
    let judge = |workload: &Workload| -> Vec<Ruling> {
        let findings = checks::run_all(workload, context).into_iter();
        let mut rulings: Vec<Ruling> =
            findings.filter_map(|finding| Ruling::new(finding, context.rules)).collect();
        for ruling in rulings.iter_mut().filter(|ruling| ruling.outcome == Outcome::Refused) {
            if excused.is_some_and(|old| !ruling.finding.is_new_or_worse(old.iter())) {
                ruling.outcome = Outcome::Warned;
            }
        }
        rulings
    };
    let mut rulings = judge(&workload);
    let mut repairs = Vec::new();

    if let Some(repaired) = repair::attempt(&workload, &rulings, entrance, context, &judge) {
        let mut remaining = repaired.rulings;
        entrance.spare_the_slow(&mut remaining);
        if remaining.iter().all(|ruling| ruling.outcome != Outcome::Refused) {
            let applied_here = match entrance {
                Entrance::Gate => context.rules.strategy() == Strategy::ShrinkSpark,
                _ => entrance == Entrance::Pod,
            };
            rulings.retain(|old| {
                old.outcome == Outcome::Refused
                    && !remaining.iter().any(|new| new.finding.is_same_as(&old.finding))
            });
            for ruling in &mut rulings {
                ruling.outcome =
                    if applied_here { Outcome::Repaired } else { Outcome::RepairedLater };
                ruling.note = repair::note(&workload, &repaired.repairs, ruling, applied_here);
            }
            rulings.extend(remaining);
            repairs = if applied_here { repaired.repairs } else { Vec::new() };
        }
    }
    entrance.spare_the_slow(&mut rulings);
    Decision { workload, version: None, rulings, repairs }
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
        for ruling in rulings.iter_mut().filter(|ruling| ruling.outcome == Outcome::Refused) {
            ruling.outcome = self.without_repair(ruling);
        }
    }
}
