//! The findings that may explain a run, from its record or from its pods, and their order.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::jobs::{End, Note, Outcome, Record, Run};
use crate::manifest::status::Cause;
use crate::report::why::Explanation;
use crate::report::{LOSSES, WAITS};
use crate::text::{if_stated, printable};

pub const OOM_KILLED: &str = Cause::OomKilled.check();
const HEAP_EXHAUSTED: &str = Cause::HeapExhausted.check();
const OF_A_LATER_RUN: &str = "This is as it was last seen, in a later run.";

pub struct Clue {
    pub kind: ClueKind,
    pub at: Timestamp,
    pub cause: Explanation,
}

/// What explains most comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClueKind {
    Refusal,
    /// It is waiting now.
    Wait,
    /// A pod ran out of memory or was evicted.
    Loss,
    /// It was waiting before it ended.
    PastWait,
    /// Only `warn` let it in.
    HeldBackRefusal,
    Repair,
    Warning,
}

impl ClueKind {
    /// `None` unless the check tells what became of a run's pods.
    pub fn of_run_check(check: &str) -> Option<Self> {
        if LOSSES.contains(&check) {
            return Some(Self::Loss);
        }
        WAITS.contains(&check).then_some(Self::PastWait)
    }
}

/// The record's notes on this run. It keeps only each check's latest note, so some may be gone.
pub fn recorded(record: &Record, run: &Run) -> Vec<Clue> {
    // The note with the job's whole fix goes first, since `ranked` keeps the first of each check.
    let whole = record.fix.iter().filter(|note| ClueKind::of_run_check(&note.check).is_none());
    let notes = whole.chain(&record.findings).filter(|note| note.is_about(run));
    notes.filter_map(|note| clue(note, run)).collect()
}

/// For each check that found something in this run, its latest note, whichever run that is about.
pub fn from_later_runs(record: &Record, run: &Run) -> Vec<Clue> {
    let notes = record.findings.iter().filter(|note| run.checks.contains(&note.check));
    let of_note = |note: &Note| {
        let mut clue = clue(note, run)?;
        if note.at > run.last_seen() && !note.application.is_empty() {
            clue.cause.message = format!("{} {OF_A_LATER_RUN}", clue.cause.message);
        }
        Some(clue)
    };
    notes.filter_map(of_note).collect()
}

/// The first clue of each check, with the one that explains most at the front.
pub fn ranked(all: impl IntoIterator<Item = Clue>) -> Vec<Clue> {
    let mut clues: Vec<Clue> = Vec::new();
    for clue in all {
        if clues.iter().all(|known| known.cause.check != clue.cause.check) {
            clues.push(clue);
        }
    }
    clues.sort_by_key(|it| (it.kind, (it.kind == ClueKind::Loss).then_some(Reverse(it.at))));
    clues
}

/// `None` for what did not happen to this run. The webhook warns each run of its job's earlier
/// deaths, and a wait may have ended.
fn clue(note: &Note, run: &Run) -> Option<Clue> {
    let is_grown = run.rescued || (note.verdict == Outcome::Repaired && note.is_about(run));
    let fate = ClueKind::of_run_check(&note.check);
    let happened = match &*note.check {
        OOM_KILLED => run.oom_kills > 0 || is_grown,
        HEAP_EXHAUSTED => run.heap_failures > 0,
        _ if fate == Some(ClueKind::PastWait) => run.end.is_some_and(|end| end != End::Succeeded),
        _ => true,
    };
    let has = |outcome| note.verdict == outcome && run.verdict <= Some(outcome);
    let kind = fate.unwrap_or(match Outcome::graver(note.would, Some(note.verdict)) {
        _ if has(Outcome::Refused) => ClueKind::Refusal,
        Some(Outcome::Refused) if run.holds_refusal() => ClueKind::HeldBackRefusal,
        _ if has(Outcome::Repaired) => ClueKind::Repair,
        _ => ClueKind::Warning,
    });
    let cause = Explanation {
        check: if_stated(&note.check),
        message: printable(&note.message).into(),
        fix: if_stated(&note.fix),
        fix_note: if_stated(&note.fix_note),
    };
    happened.then_some(Clue { kind, at: note.at, cause })
}
