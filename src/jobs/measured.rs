//! What a job's record shows of its executors' use, where that is enough to advise a smaller size.

use jiff::{SignedDuration, Timestamp};

use super::{Hours, Named, Peaks, Record, Run, Tally, Usage};
use crate::amount::{Cpu, Memory};
use crate::spark::Language;
use crate::workload::Amounts;

const LEAST_RUNS: u64 = 3;
const LEAST_SAMPLES: u32 = 10;
const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug)]
pub struct Measured {
    /// As declared in the last run that was measured.
    pub size: Amounts,
    /// Those that were measured well at that size.
    pub runs: u64,
    /// About how long their executors were measured for, added up.
    pub pod_time: SignedDuration,
    /// The highest peak of any listed run, whatever its size and however short.
    pub memory: Memory,
    /// The highest percentile, likewise.
    pub cpu: Cpu,
    /// Python or R if any run was. `None` if no run told.
    pub language: Option<Language>,
}

impl Measured {
    pub fn of(record: &Record, now: Timestamp) -> Option<Self> {
        let had_trouble = |run: &Run| {
            let Tally { failed, rescued, oom_kills, heap_failures, evictions, .. } = Tally::of(run);
            [failed, rescued, oom_kills, heap_failures, evictions] != [0; 5]
        };
        if record.named == Some(Named::ByGuess)
            || record.runs.iter().any(had_trouble)
            || !record.kills.in_force([].into_iter(), now).is_empty()
        {
            return None;
        }
        let all = || {
            record.runs.iter().filter_map(|run| {
                let usage = run.usage.as_deref()?;
                Some((run, usage, usage.executor?))
            })
        };
        let size = all().next()?.2.size;
        let alike = || all().filter(|(.., it)| it.size == size && it.samples >= LEAST_SAMPLES);
        let is_long = |(run, usage, peaks): (&Run, &Usage, Peaks)| {
            time(peaks).min(usage.until.duration_since(run.started)) >= DAY
        };
        let runs = alike().count() as u64;
        if runs < LEAST_RUNS && !alike().any(is_long) {
            return None;
        }
        let pod_times = alike().map(|(_, usage, peaks)| pod_time(usage, peaks));
        let languages = record.runs.iter().filter_map(|run| run.language);
        Some(Self {
            size,
            runs,
            pod_time: pod_times.fold(SignedDuration::ZERO, SignedDuration::saturating_add),
            memory: all().map(|(.., peaks)| peaks.memory).max()?,
            cpu: all().map(|(.., peaks)| peaks.cpu).max()?,
            language: languages.max_by_key(|&language| language != Language::Jvm),
        })
    }

    /// Whether an executor is of the size that was measured. A repair may have raised its CPU limit.
    pub fn is_of(&self, executor: Amounts) -> bool {
        Amounts { cpu_limit: self.size.cpu_limit, ..executor } == self.size
    }
}

/// A record holds only what all of a run's pods requested, so the driver's part is taken out.
fn pod_time(usage: &Usage, executor: Peaks) -> SignedDuration {
    let request = |peaks: Peaks| peaks.size.memory_request.unwrap_or_default();
    let driver = usage.driver.map(|it| Hours::of(Cpu::default(), request(it), time(it)));
    let requested = usage.requested.minus(driver.unwrap_or_default()).mib_seconds;
    let seconds = requested.checked_div(request(executor).whole_mib()).unwrap_or(0);
    SignedDuration::from_secs(seconds.try_into().unwrap_or(i64::MAX)).max(time(executor))
}

fn time(peaks: Peaks) -> SignedDuration {
    SignedDuration::from_secs(peaks.seconds.into())
}
