//! A job, with all that was seen of it. It has one state, however many sources tell of it.

use jiff::Timestamp;

use super::figures::{CORE_HOURS, minute};
use super::observation::{Observation, Observed, Pods};
use crate::decision::{Outcome, Remedy};
use crate::jobs::{Hours, Reserved, Tally};
use crate::report::{ShownFinding, WAITS, is_about_a_run};
use crate::text::{self, counted};

#[derive(Default)]
pub struct Job {
    pub namespace: String,
    pub name: String,
    /// The row of the totals in which it counts.
    pub group: String,
    pub observations: Vec<Observation>,
    pub history: Option<History>,
    /// What the check `oversized` advises.
    pub smaller_size: Option<ShownFinding>,
}

/// What a job's records say of the period.
pub struct History {
    pub tally: Tally,
    /// The tally of each day on which it ran, by the day's start.
    pub days: Vec<(Timestamp, Tally)>,
    pub last_run: Timestamp,
    /// What its last run alone adds up to.
    pub last: Tally,
    pub was_refused: bool,
    pub user: String,
    /// The most that any of its listed runs reserved.
    pub reserved: Reserved,
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobState {
    Refused,
    WouldBeRefused,
    Failed,
    Waiting,
    Rescued,
    Repaired,
    WouldBeRepaired,
    Warned,
    Admitted,
}

/// A finding, as a job's details show it.
pub struct ListedFinding<'a> {
    pub finding: &'a ShownFinding,
    /// The job's one fix does not cover it.
    pub needs_own_fix: bool,
}

impl JobState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::WouldBeRefused => "would be refused",
            Self::Failed => "failed",
            Self::Waiting => "waiting",
            Self::Rescued => "rescued",
            Self::Repaired => "repaired",
            Self::WouldBeRepaired => "would be repaired",
            Self::Warned => "warned",
            Self::Admitted => "admitted",
        }
    }

    /// The outcome whose colour it has.
    pub fn tone(self) -> Outcome {
        match self {
            Self::Refused | Self::WouldBeRefused => Outcome::Refused,
            Self::Rescued | Self::Repaired | Self::WouldBeRepaired => Outcome::Repaired,
            Self::Failed | Self::Waiting | Self::Warned => Outcome::Warned,
            Self::Admitted => Outcome::Admitted,
        }
    }
}

impl Job {
    /// The verdict on its submission once no action is `warn`.
    pub fn without_warn(&self) -> Option<Outcome> {
        self.observations.iter().filter_map(Observation::without_warn).min()
    }

    pub(super) fn state(&self) -> JobState {
        let last = self.history.as_ref().map(|history| history.last).unwrap_or_default();
        let was_refused = self.history.as_ref().is_some_and(|history| history.was_refused);
        let verdict = self.observations.iter().filter_map(|observation| observation.verdict).min();
        let is_waiting = self.applications().any(|it| it.pods > 0)
            && self
                .faults()
                .iter()
                .any(|it| it.finding.outcome.is_reported() && WAITS.contains(&it.finding.check));
        match self.without_warn() {
            Some(Outcome::Refused) if was_refused => JobState::Refused,
            Some(Outcome::Refused) => JobState::WouldBeRefused,
            _ if last.failed > 0 || self.applications().any(|it| it.driver_failed) => {
                JobState::Failed
            }
            _ if is_waiting => JobState::Waiting,
            _ if last.rescued > 0 || self.applications().any(|it| it.rescued_pods > 0) => {
                JobState::Rescued
            }
            _ if verdict.is_some_and(Outcome::intervenes) => JobState::Repaired,
            Some(Outcome::Repaired | Outcome::RepairedLater) => JobState::WouldBeRepaired,
            Some(_) => JobState::Warned,
            None => JobState::Admitted,
        }
    }

    pub(super) fn needs_attention(&self) -> bool {
        self.state() != JobState::Admitted
    }

    pub fn applications(&self) -> impl Iterator<Item = &Pods> {
        self.observations.iter().filter_map(Observation::application)
    }

    /// Its runs in the period. Dead pods that no record has counted yet count too.
    pub(super) fn tally(&self) -> Tally {
        let tally = self.history.as_ref().map(|history| history.tally).unwrap_or_default();
        let pods = |count: fn(&Pods) -> u64| {
            self.applications().map(count).sum::<u64>().try_into().unwrap_or(u32::MAX)
        };
        Tally {
            oom_kills: tally.oom_kills.max(pods(|it| it.oom_kills)),
            heap_failures: tally.heap_failures.max(pods(|it| it.heap_failures)),
            evictions: tally.evictions.max(pods(|it| it.evictions)),
            ..tally
        }
    }

    /// What it requested and did not use, while it was measured.
    pub fn unused(&self) -> Hours {
        let tally = self.tally();
        tally.measured.minus(tally.used)
    }

    pub(super) fn reserved_now(&self) -> Reserved {
        let running =
            self.observations.iter().filter(|observation| observation.application().is_some());
        running.map(|observation| observation.reserved).fold(Reserved::default(), Reserved::plus)
    }

    /// The gravest first. Among equals an object leads, since its fix names the fields to edit.
    fn by_gravity(&self) -> Vec<&Observation> {
        let mut observations: Vec<_> = self.observations.iter().collect();
        observations.sort_by_key(|observation| {
            let is_object = matches!(observation.source, Observed::Object { .. });
            (observation.without_warn().unwrap_or(Outcome::Admitted), !is_object)
        });
        observations
    }

    pub(super) fn fix(&self) -> Option<&Remedy> {
        self.by_gravity().first()?.fix.as_ref()
    }

    /// The findings of its gravest observation, and what other checks found in the rest.
    pub(super) fn findings(&self) -> Vec<ListedFinding<'_>> {
        let mut faults: Vec<ListedFinding> = Vec::new();
        for (rank, observation) in self.by_gravity().into_iter().enumerate() {
            let told: Vec<_> = faults.iter().map(|fault| fault.finding.check).collect();
            let new = observation.findings.iter().filter(|finding| !told.contains(&finding.check));
            faults.extend(new.map(|finding| ListedFinding {
                finding,
                needs_own_fix: rank > 0
                    || observation.fix.is_none()
                    || is_about_a_run(finding.check),
            }));
        }
        faults
    }

    /// Advice is left out, since most jobs get some.
    pub(super) fn faults(&self) -> Vec<ListedFinding<'_>> {
        let mut faults = self.findings();
        faults.retain(|fault| fault.finding.outcome != Outcome::Advised);
        faults
    }

    /// A sentence on the repairs that its pods carry, unless a finding tells of them.
    pub(super) fn repairs(&self) -> Option<String> {
        if self.faults().iter().any(|fault| fault.finding.outcome.intervenes()) {
            return None;
        }
        let application = self.applications().find(|it| it.repair.is_some())?;
        let verb = if application.rescued_pods > 0 { "Changed" } else { "Repaired" };
        Some(format!("{verb}: {}.", text::printable(application.repair.as_ref()?)))
    }

    pub(super) fn title(&self) -> String {
        format!("{}/{}", text::name(&self.namespace), text::name(&self.name))
    }

    /// What was seen of it, in short and printable phrases.
    pub(super) fn facts(&self) -> Vec<String> {
        let count = |count, noun, rest| (count > 0).then(|| counted(count, noun) + rest);
        let sum = |count: fn(&Pods) -> u64| self.applications().map(count).sum();
        let mut facts = Vec::new();
        for observation in &self.observations {
            if let Observed::Object { kind, name, .. } = &observation.source {
                facts.push(format!("{kind} {}", text::name(name)));
            }
        }
        facts.extend(match self.applications().collect::<Vec<_>>()[..] {
            [only] => Some(format!("application {}", text::name(&only.id))),
            ref all => count(all.len() as u64, "application", ""),
        });
        facts.extend(count(sum(|it| it.pods), "pod", ""));
        facts.extend(count(sum(|it| it.repaired_pods), "pod", " changed at admission"));
        facts.extend(count(sum(|it| it.rescued_pods), "pod", " rescued"));

        let tally = self.tally();
        if let Some(history) = &self.history {
            let by = if history.user.is_empty() { "" } else { " by " };
            let (runs, last) = (counted(tally.runs.into(), "run"), minute(history.last_run));
            let when = if tally.runs > 0 { "the last" } else { "submitted" };
            facts.push(format!("{runs}, {when} at {last}{by}{}", text::name(&history.user)));
        }
        let shares = [
            (tally.refused, "refused, or saved by warn"),
            (tally.failed, "failed"),
            (tally.rescued, "rescued"),
        ];
        let shares = shares.into_iter().filter(|&(count, _)| count > 0 && tally.runs > 1);
        facts.extend(shares.map(|(count, what)| format!("{count} {what}")));
        facts.extend(count(tally.oom_kills.into(), "OOM kill", ""));
        facts.extend(count(tally.heap_failures.into(), "heap failure", ""));
        facts.extend(count(tally.evictions.into(), "eviction", ""));
        if self.unused().millicore_seconds > 0 {
            facts.push(format!("{} core-hours unused", CORE_HOURS.show(self.unused())));
        }
        if self.by_gravity().first().is_some_and(|it| it.without_warn() != it.verdict) {
            facts.push("only warned, for now".into());
        }
        facts
    }
}
