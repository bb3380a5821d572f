//! The runs that have left a record's list, added up by day.
//!
//! Adding a run twice would count it twice, and any replica may write any run again. So the write
//! that adds a run also moves a watermark past it.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::{SAME_RUN_GAP, is_zero};
use super::{End, Hours, Outcome, Run, fingerprint};

pub const MAX_DAYS: usize = 15;
/// Runs are not written in the order of their ends. One may be this many places late.
const MAX_MARKS: usize = 200;
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// The runs that are no longer listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Earlier {
    /// By the day on which they ended, in UTC, the newest first.
    #[schemars(length(max = MAX_DAYS))]
    pub days: Vec<Day>,
    /// Every run that had ended by then has been added.
    #[serde(skip_serializing_if = "Option::is_none")]
    watermark: Option<Timestamp>,
    /// The later ones that have been added too.
    #[schemars(length(max = MAX_MARKS))]
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Day {
    /// When the first of them ended.
    pub first: Timestamp,
    /// When the last of them ended.
    pub last: Timestamp,
    #[serde(flatten)]
    pub tally: Tally,
}

/// What some runs add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Tally {
    pub runs: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub failed: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub refused: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub rescued: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub oom_kills: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub heap_failures: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub evictions: u32,
    #[serde(skip_serializing_if = "Hours::is_zero")]
    pub requested: Hours,
    /// The part of that during which use was measured.
    #[serde(skip_serializing_if = "Hours::is_zero")]
    pub measured: Hours,
    #[serde(skip_serializing_if = "Hours::is_zero")]
    pub used: Hours,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
struct Mark {
    ended: Timestamp,
    /// A hash of its id and its driver's uid, of 53 bits, which any reader of JSON keeps exact.
    run: u64,
}

impl Earlier {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn has(&self, run: &Run) -> bool {
        let own = Mark::of(run);
        let is_marked = |mark: &Mark| {
            mark.run == own.run
                && (!run.driver.is_empty()
                    || run.started.duration_since(mark.ended) <= SAME_RUN_GAP)
        };
        self.marks.iter().any(is_marked) || (!run.is_open() && Some(own.ended) <= self.watermark)
    }

    pub(super) fn add(&mut self, run: &Run) {
        let (mark, tally) = (Mark::of(run), Tally::of(run));
        let at = mark.ended;
        if let Some(day) = self.days.iter_mut().find(|day| day.start() == start_of_day(at)) {
            *day = Day {
                first: day.first.min(at),
                last: day.last.max(at),
                tally: day.tally.plus(tally),
            };
        } else {
            self.days.push(Day { first: at, last: at, tally });
            self.days.sort_by_key(|day| Reverse(day.last));
            self.days.truncate(MAX_DAYS);
        }
        self.marks.insert(self.marks.partition_point(|it| *it > mark), mark);
        if self.marks.len() > MAX_MARKS {
            self.watermark = self.watermark.max(self.marks.pop().map(|oldest| oldest.ended));
        }
    }
}

impl Day {
    pub fn start(&self) -> Timestamp {
        start_of_day(self.last)
    }
}

/// In UTC.
pub fn start_of_day(time: Timestamp) -> Timestamp {
    let second = time.as_second() - time.as_second().rem_euclid(DAY.as_secs());
    Timestamp::from_second(second).unwrap_or(time)
}

impl Tally {
    pub fn of(run: &Run) -> Self {
        let is_refused = run.verdict == Some(Outcome::Refused);
        Self {
            runs: (!run.is_prelude()).into(),
            failed: (run.end == Some(End::Failed) && !is_refused).into(),
            // Those that `warn` let through count too.
            refused: (run.holds_refusal() && !run.is_prelude()).into(),
            rescued: run.rescued.into(),
            oom_kills: run.oom_kills,
            heap_failures: run.heap_failures,
            evictions: run.evictions,
            requested: run.requested,
            measured: run.usage.as_ref().map(|usage| usage.requested).unwrap_or_default(),
            used: run.usage.as_ref().map(|usage| usage.used).unwrap_or_default(),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            runs: self.runs.saturating_add(other.runs),
            failed: self.failed.saturating_add(other.failed),
            refused: self.refused.saturating_add(other.refused),
            rescued: self.rescued.saturating_add(other.rescued),
            oom_kills: self.oom_kills.saturating_add(other.oom_kills),
            heap_failures: self.heap_failures.saturating_add(other.heap_failures),
            evictions: self.evictions.saturating_add(other.evictions),
            requested: self.requested.plus(other.requested),
            measured: self.measured.plus(other.measured),
            used: self.used.plus(other.used),
        }
    }
}

impl Mark {
    fn of(run: &Run) -> Self {
        Self { ended: run.last_seen(), run: fingerprint(&[&run.application, &run.driver]) >> 11 }
    }
}
