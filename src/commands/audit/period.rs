//! The period of `--since`, and what a job's runs add up to in it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::jobs::{Day, Hours, MAX_DAYS, Outcome, Record, Reserved, Run, Tally, start_of_day};
use crate::report::audit::History;

#[derive(Clone, Copy)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Period {
    /// A day's total cannot be split, so a period that would begin within one begins with that day.
    pub fn exact_for<'a>(self, mut days: impl Iterator<Item = &'a Day>) -> Self {
        let is_cut = days.any(|day| day.first < self.since && self.since <= day.last);
        Self { since: if is_cut { start_of_day(self.since) } else { self.since }, ..self }
    }

    /// `None` if the job was not seen in the period. A run counts if it was still going when the
    /// period began. `running` are the ids of the job's applications that have pods now.
    pub fn history(self, record: &Record, running: &[&str]) -> Option<History> {
        let newest = record.runs.first()?;
        // When a run was last known to be going. Its entry may be stale, and 0.2.0 stored no ends.
        let seen = |run: &Run| match run.ended {
            Some(ended) => ended,
            None if running.contains(&&*run.application) => self.until,
            None if run == newest => run.last_seen().max(record.last_seen),
            None => run.last_seen(),
        };
        let runs: Vec<_> = record.runs.iter().filter(|run| seen(run) >= self.since).collect();
        let first = *runs.first()?;
        let last = runs.iter().copied().find(|run| !run.is_prelude()).unwrap_or(first);

        let earlier = record.earlier.days.iter().filter(|day| day.last >= self.since);
        let listed = runs.iter().flat_map(|run| self.shares(run, seen(run)));
        let mut days: BTreeMap<Timestamp, Tally> = BTreeMap::new();
        for (at, tally) in earlier.map(|day| (day.last, day.tally)).chain(listed) {
            let day = days.entry(start_of_day(at.min(self.until))).or_default();
            *day = day.plus(tally);
        }
        Some(History {
            tally: days.values().copied().fold(Tally::default(), Tally::plus),
            days: days.into_iter().collect(),
            last_run: last.started,
            last: Tally::of(last),
            was_refused: first.verdict == Some(Outcome::Refused),
            user: runs
                .iter()
                .map(|run| &run.user)
                .find(|it| !it.is_empty())
                .cloned()
                .unwrap_or_default(),
            reserved: runs.iter().map(|run| run.reserved).fold(Reserved::default(), Reserved::max),
        })
    }

    /// A run is counted on the day it was last seen. Its hours are spread evenly over the days on which it
    /// ran, so a stream that has run for a month brings only the period's.
    fn shares(self, run: &Run, seen: Timestamp) -> Vec<(Timestamp, Tally)> {
        let (whole, end) = (Tally::of(run), run.last_seen());
        if run.started >= self.since.max(start_of_day(end)) {
            return vec![(seen, whole)];
        }
        let hours_by = |time: Timestamp| {
            let [part, all] =
                [time.min(end), end].map(|it| it.duration_since(run.started).as_secs());
            [whole.requested, whole.measured, whole.used].map(|hours| share(hours, part, all))
        };
        let [requested, measured, used] = [Hours::default(); 3];
        let mut shares = vec![(seen, Tally { requested, measured, used, ..whole })];
        let (start, mut to) = (run.started.max(self.since), end);
        while to > start {
            let day = start_of_day(to - SignedDuration::from_nanos(1));
            // Days before the first that a chart shows are kept together, which bounds this loop.
            let from = if shares.len() <= MAX_DAYS { day.max(start) } else { start };
            let (after, before) = (hours_by(to), hours_by(from));
            let [requested, measured, used] = [0, 1, 2].map(|at| after[at].minus(before[at]));
            shares.push((from, Tally { requested, measured, used, ..Tally::default() }));
            to = from;
        }
        shares
    }
}

fn share(hours: Hours, part: i64, all: i64) -> Hours {
    let of = |amount: u64| {
        let share = (i128::from(amount) * i128::from(part)).checked_div(all.into());
        share.and_then(|share| share.try_into().ok()).unwrap_or_default()
    };
    Hours { millicore_seconds: of(hours.millicore_seconds), mib_seconds: of(hours.mib_seconds) }
}
