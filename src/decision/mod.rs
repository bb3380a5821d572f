//! The one place where findings and actions meet: admit, repair or refuse.

mod assessor;
mod circumstances;
mod fallback;
mod fix;
mod growth;
mod judge;
mod notebook;
mod precedent;
mod refusal;
mod remedy;
mod repair;
pub mod rescue;
mod ruling;
mod trial;

use self::assessor::{Assessment, Entrance};
pub use self::circumstances::{Circumstances, Phase};
pub use self::fix::oversized::Oversized;
pub use self::judge::{judge, judge_running, oversized};
pub use self::notebook::{enforced_cap, judge_crowd};
pub use self::remedy::Remedy;
pub use self::ruling::Ruling;
pub use self::trial::Repair;
use self::trial::Trial;
pub use crate::jobs::Outcome;
use crate::jobs::Precedent;
use crate::policy::Action;
use crate::spark::Version;
use crate::workload::{Amounts, Pod, Role, Workload};

#[derive(Debug)]
pub struct Decision {
    /// As it was given, before any repair.
    pub workload: Workload,
    /// The version for which it was forecast.
    pub version: Option<Version>,
    pub rulings: Vec<Ruling>,
    /// For a refusal or a repair: the one change that makes the job pass.
    pub remedy: Option<Remedy>,
    /// The same for what would be refused or repaired, but for `warn` or a doubt.
    held_back: Option<Remedy>,
    /// For a refusal: what the namespace's policies add to it, a line each.
    pub help: Vec<String>,
    /// What must be changed in the object under review.
    pub repairs: Vec<Repair>,
    /// How those repairs rescue the pod, or why they do not.
    pub growth: Option<growth::Growth>,
    /// The executor must wait behind a scheduling gate until its application has room for it.
    pub is_held: bool,
    /// What executors have after all repairs, now and later, if that was judged with certainty.
    executors_get: Option<Amounts>,
}

impl Decision {
    /// Rules on each finding: first those that the repairs clear, then those that are left.
    fn new(asked: Trial, repaired: Option<Trial>) -> Self {
        let Trial { assessor, workload, found, .. } = asked;
        let given = repaired.as_ref().map_or(&workload, |repaired| &repaired.workload);
        let executors_get = given.pod(Role::Executor).map(Pod::amounts);
        let (before, left, repairs) = match repaired {
            Some(repaired) => (found, repaired.found, repaired.repairs),
            None => (Vec::new(), found, Vec::new()),
        };
        let is_cleared = |old: &Assessment| {
            (old.blocks() || assessor.keeps_precedent)
                && old.action != Action::Advise
                && !left.iter().any(|new| new.finding.is_same_as(&old.finding))
        };
        let cleared = before.into_iter().filter(is_cleared).map(|it| {
            let changes = repair::describe(&workload, &repairs, &it.finding);
            Ruling::repaired(it, &changes, assessor.repairs_at_once())
        });
        let mut rulings: Vec<Ruling> = cleared.collect();
        // /validate repeats nothing that /mutate has said, but does tell of an executor that another
        // webhook has spoiled since.
        let is_news = |it: &Assessment| {
            let is_executor =
                assessor.entrance == Entrance::Pod && it.finding.role == Some(Role::Executor);
            it.refuses() || (is_executor && it.blocks())
        };
        let is_validating = assessor.circumstances.phase == Phase::Validate;
        rulings.retain(|_| !is_validating);
        let left = left.into_iter().filter(|it| !is_validating || is_news(it));
        rulings.extend(left.map(|it| Ruling::unrepaired(it, assessor.rules)));
        Self {
            workload,
            version: None,
            rulings,
            remedy: None,
            held_back: None,
            help: Vec::new(),
            repairs: if assessor.repairs_at_once() { repairs } else { Vec::new() },
            growth: None,
            is_held: false,
            executors_get,
        }
    }

    pub fn refuses(&self) -> bool {
        self.rulings.iter().any(Ruling::refuses)
    }

    /// Whether anything is refused, or repaired now or later.
    pub fn intervenes(&self) -> bool {
        self.rulings.iter().any(|ruling| ruling.outcome.intervenes())
    }

    /// The ruling of this check that the webhook would report.
    pub fn reported(&self, check: &str) -> Option<&Ruling> {
        self.rulings.iter().find(|it| it.outcome.is_reported() && it.finding.check.id == check)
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

    /// The one change that mends the gravest findings, whether they are enforced or held back.
    pub fn whole_fix(&self) -> Option<&Remedy> {
        let is_held_back = !self.refuses() && self.would() == Some(Outcome::Refused);
        let [first, second] = if is_held_back {
            [&self.held_back, &self.remedy]
        } else {
            [&self.remedy, &self.held_back]
        };
        first.as_ref().or(second.as_ref())
    }

    /// What admitting this executor, or this forecast of executors, promises their application.
    pub fn precedent(&self) -> Option<Precedent> {
        if self.refuses() {
            return None;
        }
        let asked = self.workload.pod(Role::Executor)?.amounts();
        Some(Precedent { asked, given: self.executors_get? })
    }
}
