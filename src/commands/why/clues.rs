//! The findings that may explain a run, from its record or from its pods, and their order.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::jobs::{End, Note, Outcome, Record, Run};
use crate::manifest::status;
use crate::report::why::Cause;
use crate::report::{LOSSES, WAITS};
use crate::text::{if_stated, printable};

pub const OOM_KILLED: &str = status::Cause::OomKilled.check();
const HEAP_EXHAUSTED: &str = status::Cause::HeapExhausted.check();
const OF_A_LATER_RUN: &str = "This is as it was last seen, in a later run.";

pub struct Clue {
    pub kind: Kind,
    pub at: Timestamp,
    pub cause: Cause,
}

/// What explains most comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Refusal,
    /// It is waiting now.
    Wait,
    /// A pod ran out of memory or was evicted.
    Loss,
    /// It was waiting before it ended.
    PastWait,
    HeldBackRefusal,
    Repair,
    Warning,
}

impl Kind {
    /// That of a check about what became of pods.
    pub fn of_fate(check: &str) -> Option<Self> {
        if LOSSES.contains(&check) {
            return Some(Self::Loss);
        }
        WAITS.contains(&check).then_some(Self::PastWait)
    }
}

/// A record keeps only the last thing that each check said. These are of this run itself.
pub fn recorded(record: &Record, run: &Run) -> Vec<Clue> {
    // The whole fix comes first, and so replaces its finding's own part of it.
    let whole = record.fix.iter().filter(|note| Kind::of_fate(&note.check).is_none());
    let notes = whole.chain(&record.findings).filter(|note| note.is_about(run));
    notes.filter_map(|note| clue(note, run)).collect()
}

/// What the checks that found something in this run have said since.
pub fn borrowed(record: &Record, run: &Run) -> Vec<Clue> {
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
    clues.sort_by_key(|it| (it.kind, (it.kind == Kind::Loss).then_some(Reverse(it.at))));
    clues
}

/// `None` for what did not happen to this run. The webhook warns each run of its job's earlier
/// deaths, and a wait may have ended.
fn clue(note: &Note, run: &Run) -> Option<Clue> {
    let is_grown = run.rescued || (note.verdict == Outcome::Repaired && note.is_about(run));
    let fate = Kind::of_fate(&note.check);
    let happened = match &*note.check {
        OOM_KILLED => run.oom_kills > 0 || is_grown,
        HEAP_EXHAUSTED => run.heap_failures > 0,
        _ if fate == Some(Kind::PastWait) => run.end.is_some_and(|end| end != End::Succeeded),
        _ => true,
    };
    let has = |outcome| note.verdict == outcome && run.verdict <= Some(outcome);
    let kind = fate.unwrap_or(match Outcome::graver(note.would, Some(note.verdict)) {
        _ if has(Outcome::Refused) => Kind::Refusal,
        Some(Outcome::Refused) if run.holds_refusal() => Kind::HeldBackRefusal,
        _ if has(Outcome::Repaired) => Kind::Repair,
        _ => Kind::Warning,
    });
    let cause = Cause {
        check: if_stated(&note.check),
        message: printable(&note.message).into(),
        fix: if_stated(&note.fix),
        fix_note: if_stated(&note.fix_note),
    };
    happened.then_some(Clue { kind, at: note.at, cause })
}
