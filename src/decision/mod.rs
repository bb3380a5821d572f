//! The one place where findings and actions meet: admit, repair or refuse.

mod assessment;
mod bisect;
mod circumstances;
mod fix;
mod judge;
mod outcome;
mod precedent;
mod refusal;
mod repair;
pub mod rescue;
mod ruling;

pub use self::circumstances::{Circumstances, Phase};
pub use self::fix::Remedy;
pub use self::judge::judge;
pub use self::outcome::Outcome;
pub use self::repair::Repair;
pub use self::ruling::Ruling;
use crate::jobs::Precedent;
use crate::spark::Version;
use crate::workload::{Amounts, Role, Workload};

#[derive(Debug)]
pub struct Decision {
    /// As it was given, before any repair.
    pub workload: Workload,
    /// The version for which it was forecast.
    pub version: Option<Version>,
    pub rulings: Vec<Ruling>,
    /// For a refusal or a repair: the one change that makes the job pass.
    pub remedy: Option<Remedy>,
    /// What must be changed in the object under review.
    pub repairs: Vec<Repair>,
    /// How those repairs rescue the pod, or why they do not.
    pub growth: Option<rescue::Growth>,
    /// What executors have after all repairs, now and later, if that was judged with certainty.
    executors_get: Option<Amounts>,
}

/// Where a workload is judged, which decides what can be repaired and who would see a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Entrance {
    Pod,
    Resize,
    /// The driver pod exists, and its settings can still be rewritten.
    Gate,
    /// A command or a settings file. It passes if its driver pod and its gate would let it.
    Submission,
    /// The same, from an operator's object.
    Application,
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

    /// The refusal or the repair that `warn` is holding back.
    pub fn would(&self) -> Option<Outcome> {
        self.rulings.iter().filter_map(|ruling| ruling.would).min()
    }

    /// What admitting this executor, or this forecast of executors, promises their application.
    pub fn precedent(&self) -> Option<Precedent> {
        if self.refuses() {
            return None;
        }
        let asked = self.workload.pod(Role::Executor)?.amounts();
        Some(Precedent { asked, given: self.executors_get? })
    }

    fn refused(&self) -> impl Iterator<Item = &Ruling> {
        self.rulings.iter().filter(|ruling| ruling.refuses())
    }
}
