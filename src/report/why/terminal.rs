//! What happened, why, one fix, and then as many of the last runs as fit on a small screen.

use std::io::{self, Write};

use anstyle::Style;
use jiff::{SignedDuration, Timestamp};

use super::{Answer, Body, Explanation, PastRun, RunState, Story};
use crate::amount::Amount;
use crate::jobs::{Hours, Outcome, Peaks};
use crate::report::terminal::{BOLD, DIM, align, style};
use crate::text::counted;

const ROWS: usize = 24;
const COLUMNS: usize = 100;
const MOST_RUNS: usize = 5;
/// With a heading and a summary, these fill the screen.
const ROWS_OF_JOBS: usize = 16;

/// Lines are left for the terminal to wrap, so that a fix is copied whole.
type Line = (Style, String);

pub fn write(out: &mut dyn Write, answer: &Answer) -> io::Result<()> {
    let notes: Vec<Line> = answer.notes.iter().map(|note| (DIM, note.clone())).collect();
    let lines = match &answer.body {
        Body::Job(story) => of_job(story, answer.taken, ROWS.saturating_sub(rows(&notes))),
        Body::Troubles { jobs, total_jobs } => of_namespace(answer, jobs, *total_jobs),
    };
    lines.iter().chain(&notes).try_for_each(|(style, line)| writeln!(out, "{style}{line}{style:#}"))
}

fn of_job(story: &Story, now: Timestamp, room: usize) -> Vec<Line> {
    let Story { job, application, summary, .. } = story;
    let run = story.runs.iter().find(|run| run.application == *application);
    let verdict = match run.map(|run| run.outcome) {
        _ if story.state != RunState::Healthy => "",
        Some("succeeded" | "running") => " Nothing is wrong.",
        _ => " Nothing is wrong, as far as sparkfit saw.",
    };
    let mut lines = vec![
        (colour(story.state), format!("{job} {summary}.{verdict}")),
        (DIM, format!("Run {application}, {} ago", roughly(now.duration_since(story.at)))),
    ];
    if let Some(cause) = &story.cause {
        let is_rescue = story.state == RunState::Rescued;
        let label = if is_rescue { "Fix, to make the size permanent" } else { "Fix" };
        lines.extend(explain(cause, "Why", label));
    }
    if !story.also.is_empty() {
        lines.push(plain(format!(
            "Also found: {}. For their fixes, add -o json.",
            checks(&story.also)
        )));
    }
    if let Some(advice) = &story.advice {
        lines.extend(explain(advice, "Advice", "To save that"));
    }

    let mut shown =
        (1..=story.runs.len().min(MOST_RUNS)).rev().map(|it| of_runs(&story.runs[..it]));
    let runs = shown.find(|runs| rows(&lines) + rows(runs) <= room);
    lines.extend(runs.into_iter().flatten());
    lines
}

fn explain(cause: &Explanation, label: &str, fix_label: &str) -> Vec<Line> {
    let check = cause.check.as_ref().map(|check| format!("[{check}] ")).unwrap_or_default();
    let mut lines = vec![plain(""), plain(format!("{label}: {check}{}", cause.message))];
    lines.extend(cause.fix.iter().map(|fix| (BOLD, format!("{fix_label}: {fix}"))));
    let note_label = if cause.fix.is_some() { "Note" } else { "No safe fix" };
    lines.extend(cause.fix_note.iter().map(|note| plain(format!("{note_label}: {note}"))));
    lines
}

fn of_runs(runs: &[PastRun]) -> Vec<Line> {
    let row = |run: &PastRun| {
        let rescued = run.rescued.then(|| "rescued".into());
        let outcome: Vec<String> =
            [Some(run.outcome.into()), rescued, run.losses()].into_iter().flatten().collect();
        let took = run.ended.map(|ended| roughly(ended.duration_since(run.started)));
        [
            run.started.strftime("%Y-%m-%d %H:%M").to_string(),
            outcome.join(", "),
            took.unwrap_or_else(|| "-".into()),
            hours(run, run.core_hours, Hours::core_hours),
            hours(run, run.gib_hours, Hours::gib_hours),
        ]
    };
    let has_hours = runs.iter().any(|run| run.usage.is_some() || run.core_hours.is_some());
    let [cpu, memory] = if has_hours { ["CORE-HOURS", "GIB-HOURS"] } else { ["", ""] };
    let header = ["STARTED (UTC)", "OUTCOME", "TOOK", cpu, memory];
    let (header, rows) = align(&header, runs.iter().map(row), 2);
    let mut lines = vec![plain(""), (BOLD, header.trim_end().into())];
    lines.extend(rows.iter().map(|row| plain(row.trim_end())));
    if let Some(usage) = runs.iter().find_map(|run| run.usage.as_ref()) {
        let roles = [("the driver", usage.driver), ("each executor", usage.executor)];
        lines.extend(roles.into_iter().filter_map(|(who, it)| Some((DIM, peaks(who, it?)?))));
    }
    lines
}

/// Use is compared only with what was reserved while it was measured.
fn hours(run: &PastRun, reserved: Option<f64>, of: fn(Hours) -> f64) -> String {
    match (&run.usage, reserved) {
        (Some(usage), _) => format!("used {:.1} of {:.1}", of(usage.used), of(usage.requested)),
        (None, Some(reserved)) => format!("{reserved:.1}"),
        (None, None) => String::new(),
    }
}

fn peaks(who: &str, Peaks { size, memory, cpu, .. }: Peaks) -> Option<String> {
    Some(format!(
        "When last measured, {who} used up to {} of {}, and mostly under {} of {}.",
        memory.round_up(),
        size.memory_request?,
        cpu.decimal(),
        size.cpu_request.filter(|it| it.units() > 0)?,
    ))
}

fn of_namespace(answer: &Answer, stories: &[Story], total: u64) -> Vec<Line> {
    let (namespace, jobs) = (&answer.namespace, counted(total, "job"));
    if stories.is_empty() {
        return vec![plain(match total {
            0 => format!("No Spark job is known in namespace {namespace}."),
            _ => format!("No job is in trouble, of {jobs} in namespace {namespace}."),
        })];
    }
    let row = |story: &Story| {
        let when = format!("{} ago", roughly(answer.taken.duration_since(story.at)));
        [story.job.clone(), when, story.summary.clone(), checks(story.cause.as_slice())]
    };
    let header = ["JOB", "WHEN", "WHAT HAPPENED", "CAUSE"];
    let (header, table) = align(&header, stories.iter().take(ROWS_OF_JOBS).map(row), 4);
    let mut shown: Vec<_> = table.iter().map(|line| plain(line.trim_end())).collect();
    while rows(&shown) > ROWS_OF_JOBS {
        shown.pop();
    }
    let more = stories.len() - shown.len();
    let mut lines = vec![(BOLD, header.trim_end().into())];
    lines.extend(shown);
    lines.extend((more > 0).then(|| plain(format!("and {more} more, which -o json lists"))));
    let count = format!("In trouble: {} of {jobs}.", stories.len());
    lines.extend([plain(""), plain(format!("{count} For a fix: sparkfit why JOB -n {namespace}"))]);
    lines
}

fn checks(causes: &[Explanation]) -> String {
    causes.iter().filter_map(|cause| cause.check.as_deref()).collect::<Vec<_>>().join(", ")
}

fn colour(state: RunState) -> Style {
    style(match state {
        RunState::Refused | RunState::Failed | RunState::Stuck => Some(Outcome::Refused),
        RunState::Rescued => Some(Outcome::Repaired),
        RunState::Hurt | RunState::WouldBeRefused | RunState::Warned => Some(Outcome::Warned),
        RunState::Healthy => None,
    })
}

fn roughly(time: SignedDuration) -> String {
    match (time.as_secs().max(0), time.as_mins(), time.as_hours()) {
        (seconds @ ..120, ..) => format!("{seconds} s"),
        (_, minutes @ ..120, _) => format!("{minutes} min"),
        (.., hours @ ..48) => format!("{hours} h"),
        (.., hours) => format!("{} days", hours / 24),
    }
}

fn plain(line: impl Into<String>) -> Line {
    (Style::new(), line.into())
}

fn rows(lines: &[Line]) -> usize {
    lines.iter().map(|(_, line)| line.chars().count().div_ceil(COLUMNS).max(1)).sum()
}
