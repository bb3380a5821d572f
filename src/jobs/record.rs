//! A job's record: what must outlive its pods and sparkfit's restarts.
//!
//! Merging the same thing twice changes nothing, so any replica may write a record at any time.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kills::KILL_LIFETIME;
use super::name::{MAX_NAME_BYTES, cut, record_name};
use super::standing::sort_by_importance;
use super::{Kills, Outcome, Standing};
use crate::amount::{Cpu, Memory};
use crate::manifest::crd::DateTime;

pub const MAX_RUNS: usize = 20;
pub const MAX_PRECEDENTS: usize = 100;
const MAX_CHECKS: usize = 32;
const MAX_TEXT_BYTES: usize = 1024;

const LIFETIME: SignedDuration = SignedDuration::from_hours(14 * 24);

/// What sparkfit remembers of one Spark job. Deleting it makes sparkfit forget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The job's name.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub job: String,
    /// When the job was last seen. While it runs, this may be 6 hours behind.
    #[schemars(with = "DateTime")]
    pub last_seen: Timestamp,
    /// Its last runs, the newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_RUNS))]
    pub runs: Vec<Run>,
    /// The last thing that each check said, the newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CHECKS))]
    pub findings: Vec<Note>,
    /// What the executors of applications that may still run were given, or that they were refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_PRECEDENTS))]
    pub precedents: Vec<Standing>,
    /// The job's OOM kills.
    #[serde(default, skip_serializing_if = "Kills::is_empty")]
    pub kills: Kills,
}

/// One application.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Spark's id for it, or else the object's name and the time of its review.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub application: String,
    /// When it was first seen.
    #[schemars(with = "DateTime")]
    pub started: Timestamp,
    /// Who submitted it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub user: String,
    /// The gravest verdict on any part of it. Absent if it was never judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Outcome>,
    /// The verdict that it would have had without `warn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub would: Option<Outcome>,
    /// The checks that found something.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>", length(max = MAX_CHECKS))]
    pub checks: BTreeSet<String>,
    /// The most that its pods requested at one time.
    #[serde(default)]
    pub reserved: Reserved,
    /// How many of its pods were seen to be OOM-killed.
    #[serde(default)]
    pub oom_kills: u32,
    /// When the last of its pods that was counted ran out of memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<DateTime>")]
    pub last_death: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reserved {
    pub executors: u32,
    pub cpu: Cpu,
    pub memory: Memory,
}

/// What one check said.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    #[schemars(with = "DateTime")]
    pub at: Timestamp,
    pub verdict: Outcome,
    /// What would have come of it without `warn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub would: Option<Outcome>,
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub check: String,
    /// The run that it was said of.
    #[serde(default)]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub application: String,
    #[schemars(length(max = MAX_TEXT_BYTES))]
    pub message: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MAX_TEXT_BYTES))]
    pub fix: String,
}

impl Record {
    pub fn new(job: &str, last_seen: Timestamp) -> Self {
        Self { job: job.into(), last_seen, ..Self::default() }
    }

    /// Why it cannot be what sparkfit stored under this name.
    pub fn fault(&self, name: &str) -> Option<&'static str> {
        let fits = self.runs.len() <= MAX_RUNS
            && self.findings.len() <= MAX_CHECKS
            && self.precedents.len() <= MAX_PRECEDENTS
            && self.job.len() <= MAX_NAME_BYTES;
        if !fits {
            return Some("it is over a record's limits");
        }
        (record_name(&self.job) != name).then_some("its name is not its job's")
    }

    /// Adds what `other` knows, and keeps the result within a record's limits.
    pub fn merge(&mut self, other: &Self) {
        self.last_seen = self.last_seen.max(other.last_seen);
        self.kills.merge(&other.kills);

        merge_by(&mut self.runs, &other.runs, |a, b| a.application == b.application, Run::merge);
        self.runs.sort_by_cached_key(|run| Reverse((run.started, run.application.clone())));
        self.runs.truncate(MAX_RUNS);

        merge_notes(&mut self.findings, &other.findings);

        merge_by(&mut self.precedents, &other.precedents, Standing::is_about, Standing::merge);
        sort_by_importance(&mut self.precedents);
        self.precedents.truncate(MAX_PRECEDENTS);
    }
}

/// Whether what is known of a job that was last seen then has outlived its use.
pub(super) fn has_expired(last_seen: Timestamp, has_kills: bool, now: Timestamp) -> bool {
    now.duration_since(last_seen) > if has_kills { KILL_LIFETIME } else { LIFETIME }
}

impl Run {
    pub fn new(application: &str, started: Timestamp) -> Self {
        Self { application: application.into(), started, ..Self::default() }
    }

    pub fn merge(&mut self, other: &Self) {
        self.started = self.started.min(other.started);
        if self.user.is_empty() {
            self.user = cut(&other.user, MAX_NAME_BYTES).into();
        }
        self.verdict = Outcome::graver(self.verdict, other.verdict);
        self.would = Outcome::graver(self.would, other.would);
        self.checks.extend(other.checks.iter().cloned());
        while self.checks.len() > MAX_CHECKS {
            self.checks.pop_last();
        }
        self.reserved = self.reserved.max(other.reserved);
        self.oom_kills = self.oom_kills.max(other.oom_kills);
        self.last_death = self.last_death.max(other.last_death);
    }
}

impl Reserved {
    pub(super) fn max(self, other: Self) -> Self {
        Self {
            executors: self.executors.max(other.executors),
            cpu: self.cpu.max(other.cpu),
            memory: self.memory.max(other.memory),
        }
    }
}

pub(super) fn merge_notes(notes: &mut Vec<Note>, others: &[Note]) {
    let keep_telling = |note: &mut Note, other: &Note| {
        // Of one run, the refusal of its settings says more than the repair of a pod that followed.
        let one_run = note.application == other.application;
        let gravity =
            |it: &Note| one_run.then(|| Reverse(Outcome::graver(it.would, Some(it.verdict))));
        if (gravity(other), other) > (gravity(note), &*note) {
            note.clone_from(other);
        }
    };
    merge_by(notes, others, |a, b| a.check == b.check, keep_telling);
    for note in notes.iter_mut() {
        note.message.truncate(cut(&note.message, MAX_TEXT_BYTES).len());
        // Half a fix is worse than none.
        if note.fix.len() > MAX_TEXT_BYTES {
            note.fix.clear();
        }
    }
    notes.sort_by(|a, b| b.cmp(a));
    notes.truncate(MAX_CHECKS);
}

fn merge_by<T: Clone>(
    items: &mut Vec<T>,
    others: &[T],
    same: impl Fn(&T, &T) -> bool,
    merge: impl Fn(&mut T, &T),
) {
    for other in others {
        match items.iter_mut().find(|item| same(item, other)) {
            Some(item) => merge(item, other),
            None => items.push(other.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn merged(mut record: Record, other: &Record) -> Record {
        record.merge(other);
        record
    }

    fn note(check: &str, second: i64, verdict: Outcome, text: &str) -> Note {
        let (check, message, fix) = (check.into(), text.into(), text.into());
        Note {
            at: at(second),
            verdict,
            would: None,
            check,
            application: second.to_string(),
            message,
            fix,
        }
    }

    /// Few names and times, so that two records often speak of the same thing.
    fn records() -> impl Strategy<Value = Record> {
        let verdict = || prop::sample::select(&[Outcome::Admitted, Outcome::Refused][..]);
        let run = ("[a-d]", 0..4_i64, prop::option::of(verdict()), 0..4_u32).prop_map(
            |(id, second, verdict, executors)| Run {
                verdict,
                reserved: Reserved { executors, ..Reserved::default() },
                ..Run::new(&id, at(second))
            },
        );
        let notes = ("[a-c]", 0..4_i64, verdict(), "[xy]")
            .prop_map(|(check, second, verdict, text)| note(&check, second, verdict, &text));
        (0..4_i64, prop::collection::vec(run, 0..5), prop::collection::vec(notes, 0..5)).prop_map(
            |(second, runs, findings)| {
                let empty = Record::new("job", at(second));
                merged(empty.clone(), &Record { runs, findings, ..empty })
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn replicas_agree_whatever_the_order_and_however_often_they_merge(
            a in records(), b in records(), c in records(),
        ) {
            let all = merged(merged(a.clone(), &b), &c);
            prop_assert_eq!(&merged(merged(c, &a), &b), &all);
            prop_assert_eq!(&merged(all.clone(), &b), &all);
            let json = serde_json::to_string(&all).unwrap();
            prop_assert_eq!(serde_json::from_str::<Record>(&json).unwrap(), all);
        }
    }

    #[test]
    fn a_record_keeps_the_newest_of_everything_and_has_a_largest_size() {
        let long = "é".repeat(5000);
        let mut record = Record::new("job", at(0));
        for index in 0..300 {
            let id = format!("{index:0>253}");
            let mut run = Run::new(&id, at(index));
            run.merge(&Run { user: long.clone(), ..run.clone() });
            record.merge(&Record {
                runs: vec![run],
                findings: vec![note(&format!("check-{index}"), index, Outcome::Warned, &long)],
                precedents: vec![Standing::new(&id, "driver", 0, at(index))],
                ..Record::new("job", at(index))
            });
        }
        let sizes = [record.runs.len(), record.findings.len(), record.precedents.len()];
        assert_eq!(sizes, [MAX_RUNS, MAX_CHECKS, MAX_PRECEDENTS]);
        let newest =
            [record.runs[0].started, record.findings[0].at, record.precedents[0].last_seen];
        assert_eq!(newest, [at(299); 3]);
        assert_eq!(record.findings[0].fix, "");
        assert!(serde_json::to_string(&record).unwrap().len() < 100_000);
    }

    #[test]
    fn a_check_keeps_its_gravest_word_on_its_last_run() {
        let mut notes = vec![note("check", 0, Outcome::Refused, "gate")];
        let same_run = Note { at: at(1), ..note("check", 0, Outcome::Repaired, "executor") };
        merge_notes(&mut notes, &[same_run]);
        assert_eq!(notes[0].message, "gate");
        merge_notes(&mut notes, &[note("check", 2, Outcome::Warned, "next run")]);
        assert_eq!(notes[0].message, "next run");
    }

    #[test]
    fn it_expires_after_14_days_or_45_with_a_kill() {
        let expired = |days: i64, has_kills| has_expired(at(0), has_kills, at(days * 86_400));
        assert_eq!([expired(14, false), expired(15, false)], [false, true]);
        assert_eq!([expired(45, true), expired(46, true)], [false, true]);
    }
}
