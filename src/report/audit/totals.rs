//! Jobs added up: by namespace or a label of it, by day, and by what they waste.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::successors;

use jiff::{SignedDuration, Timestamp};

use super::{Audit, Job};
use crate::decision::Outcome;
use crate::jobs::{MAX_DAYS, Reserved, Tally, start_of_day};

const MOST_WASTERS: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct JobTotals {
    pub jobs: u32,
    pub refused: u32,
    pub repaired: u32,
    pub warned: u32,
    /// By the pods that exist now. Jobs' peaks do not add up, since they come at different times.
    pub reserved: Reserved,
    pub tally: Tally,
}

/// A column of a table of totals: its title, and how to show its cell.
pub type TotalsColumn = (&'static str, fn(&JobTotals) -> String);

impl Audit {
    /// Each group's name, total and jobs, in order of name.
    pub(super) fn groups(&self) -> Vec<(&str, JobTotals, Vec<&Job>)> {
        let mut groups: BTreeMap<&str, Vec<&Job>> = BTreeMap::new();
        for job in &self.jobs {
            groups.entry(&job.group).or_default().push(job);
        }
        groups
            .into_iter()
            .map(|(name, jobs)| (name, JobTotals::of(jobs.iter().copied()), jobs))
            .collect()
    }

    /// Each day of the period that records can still tell of, the oldest first.
    pub(super) fn days(&self) -> BTreeMap<Timestamp, Tally> {
        let Some(since) = self.since else { return BTreeMap::new() };
        let day_before = |day: &Timestamp| day.checked_sub(SignedDuration::from_hours(24)).ok();
        let mut days: BTreeMap<_, _> = successors(Some(start_of_day(self.taken)), day_before)
            .take(MAX_DAYS)
            .take_while(|&day| day >= start_of_day(since))
            .map(|day| (day, Tally::default()))
            .collect();
        for (day, tally) in self.jobs.iter().flat_map(|job| &job.history).flat_map(|it| &it.days) {
            days.entry(*day).and_modify(|sum| *sum = sum.plus(*tally));
        }
        days
    }

    /// The jobs with the most unused core-hours, and then GiB-hours.
    pub(super) fn wasters(&self) -> Vec<&Job> {
        let mut jobs: Vec<_> = self.jobs.iter().filter(|job| !job.unused().is_zero()).collect();
        jobs.sort_by_cached_key(|job| {
            let unused = job.unused();
            Reverse((unused.millicore_seconds, unused.mib_seconds))
        });
        jobs.truncate(MOST_WASTERS);
        jobs
    }
}

impl JobTotals {
    pub fn of<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Self {
        let mut total = Self::default();
        for job in jobs {
            total.jobs += 1;
            match job.without_warn() {
                Some(Outcome::Refused) => total.refused += 1,
                Some(Outcome::Repaired | Outcome::RepairedLater) => total.repaired += 1,
                Some(Outcome::Warned) => total.warned += 1,
                _ => {}
            }
            total.reserved = total.reserved.plus(job.reserved_now());
            total.tally = total.tally.plus(job.tally());
        }
        total
    }
}
