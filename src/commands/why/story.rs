//! From a run and its clues to what happened, in words.

use super::clues::{self, Clue, ClueKind, OOM_KILLED};
use super::jobs::{SeenJob, SeenRun};
use super::pods::Examiner;
use crate::jobs::{End, Hours, Outcome, Run};
use crate::report::why::{Explanation, PastRun, RunState, Story};
use crate::text::{self, printable};

/// The story of the first of `runs` that is in trouble, or else of the first. With `in_full`, the
/// sizes of that run's healthy pods are judged too.
pub async fn tell(
    job: &SeenJob<'_>,
    runs: &[&SeenRun<'_>],
    examiner: &Examiner<'_>,
    in_full: bool,
) -> Story {
    let first = runs.first().copied().unwrap_or(&job.runs[0]);
    let mut told = of_run(job, first, examiner, in_full).await;
    for seen in runs.iter().skip(1) {
        if told.state.is_trouble() {
            break;
        }
        let other = of_run(job, seen, examiner, false).await;
        if other.state.is_trouble() {
            told = other;
        }
    }
    told
}

async fn of_run(
    job: &SeenJob<'_>,
    seen: &SeenRun<'_>,
    examiner: &Examiner<'_>,
    in_full: bool,
) -> Story {
    let (record, run) = (&job.record, &seen.run);
    // The webhook judged with policies that this user may not be able to read, so its notes come first.
    let mut known = examiner.waits(&record.job, seen);
    known.extend(clues::recorded(record, run));
    let shown = examiner.clues(&record.job, seen, &known, in_full && run.verdict.is_none()).await;
    let clues =
        clues::ranked(known.into_iter().chain(shown).chain(clues::from_later_runs(record, run)));

    let past = past_run(seen);
    let state = state(run, &past, clues.first());
    let summary = summary(state, &past, clues.first());
    // A warning is not to be taken for the cause of harm that nothing explains.
    let is_harmed =
        matches!(state, RunState::Refused | RunState::Failed | RunState::Hurt | RunState::Rescued);
    let is_explained = clues.first().is_some_and(|it| it.kind <= ClueKind::PastWait);
    let mut causes = clues.into_iter().map(|clue| clue.cause);
    let cause = if is_harmed && !is_explained {
        Some(unexplained(state, seen, &past, examiner.namespace))
    } else {
        causes.next()
    };
    Story {
        job: text::name(&record.job).into(),
        application: past.application,
        at: run.ended.unwrap_or(run.started),
        state,
        summary,
        cause,
        also: causes.collect(),
        advice: None,
        runs: job.runs.iter().map(past_run).collect(),
    }
}

fn past_run(seen: &SeenRun) -> PastRun {
    let run = &seen.run;
    let is_pending =
        || !seen.pods.is_empty() && seen.pods.iter().all(|pod| &*pod.status.phase == "Pending");
    let requested = Some(run.requested).filter(|hours| !hours.is_zero());
    PastRun {
        application: printable(&run.application).into(),
        started: run.started,
        ended: run.ended,
        outcome: match run.end {
            _ if run.verdict == Some(Outcome::Refused) => "refused",
            _ if run.is_prelude() => "admitted",
            _ if seen.is_live() && is_pending() => "pending",
            _ if seen.is_live() => "running",
            None | Some(End::Unknown) => "ended",
            Some(end) => end.name(),
        },
        rescued: run.rescued,
        oom_kills: run.oom_kills,
        heap_failures: run.heap_failures,
        evictions: run.evictions,
        core_hours: requested.map(Hours::core_hours),
        gib_hours: requested.map(Hours::gib_hours),
        usage: run.usage.clone(),
    }
}

fn state(run: &Run, past: &PastRun, first: Option<&Clue>) -> RunState {
    let is_kill = |clue: &Clue| clue.cause.check.as_deref() == Some(OOM_KILLED);
    // A run with a clue about a kill, and no kill of its own, was started at a grown size.
    let is_rescued =
        first.map_or(run.rescued, |it| is_kill(it) && (run.rescued || run.oom_kills == 0));
    match first.map(|clue| clue.kind) {
        _ if run.verdict == Some(Outcome::Refused) => RunState::Refused,
        _ if run.end == Some(End::Failed) => RunState::Failed,
        Some(ClueKind::Wait | ClueKind::PastWait) => RunState::Stuck,
        _ if is_rescued => RunState::Rescued,
        Some(ClueKind::Loss) => RunState::Hurt,
        _ if past.losses().is_some() => RunState::Hurt,
        Some(ClueKind::HeldBackRefusal) => RunState::WouldBeRefused,
        Some(_) => RunState::Warned,
        None => RunState::Healthy,
    }
}

fn summary(state: RunState, past: &PastRun, first: Option<&Clue>) -> String {
    let outcome = match past.outcome {
        "running" | "pending" => format!("is {}", past.outcome),
        "refused" | "admitted" | "stopped" => format!("was {}", past.outcome),
        other => other.into(),
    };
    let after = past.losses().map(|losses| format!(" after {losses}")).unwrap_or_default();
    match (state, first.map(|clue| clue.kind)) {
        (RunState::Refused | RunState::Healthy, _) => outcome,
        (RunState::Failed, _) if past.rescued => {
            format!("failed{after}, although its pods were grown")
        }
        (RunState::Failed | RunState::Hurt, _) => format!("{outcome}{after}"),
        (RunState::Stuck, Some(ClueKind::Wait)) => "is stuck".into(),
        (RunState::Stuck, _) => format!("was stuck, and {outcome}"),
        (RunState::Rescued, _) => format!("was rescued{after}, and {outcome}"),
        (RunState::WouldBeRefused, _) => format!("{outcome}, but would be refused without warn"),
        (RunState::Warned, Some(ClueKind::Repair)) => {
            format!("{outcome}, with a repair by sparkfit")
        }
        (RunState::Warned, _) => format!("{outcome}, with a warning"),
    }
}

fn unexplained(state: RunState, seen: &SeenRun, past: &PastRun, namespace: &str) -> Explanation {
    let driver = seen.pods.iter().find(|pod| *pod.metadata.name == seen.run.driver_name);
    let log = driver.map_or("read the driver's log".into(), |pod| {
        format!(
            "read the driver's log: kubectl logs -n {namespace} {}",
            text::name(&pod.metadata.name)
        )
    });
    let (message, fix) = match state {
        RunState::Refused => {
            ("The record no longer says why.", "submit it again, and read the refusal".into())
        }
        RunState::Failed if past.losses().is_none() => (
            "sparkfit saw no pod run out of memory, get evicted or wait for room, so the cause is likely in the job itself.",
            log,
        ),
        _ => ("The pods are gone, and the record has no details of them.", log),
    };
    Explanation { check: None, message: message.into(), fix: Some(fix), fix_note: None }
}
