//! What the jobs' records say of a period.

use std::pin::pin;

use futures::TryStreamExt;
use jiff::Timestamp;
use kube::Client;

use super::auditor::{Auditor, Found};
use super::show_progress;
use crate::checks;
use crate::cluster::{has_code, records};
use crate::decision::Outcome;
use crate::jobs::{Note, RECORD, Record, Run};
use crate::policy::Mode;
use crate::report::audit::{Entry, History, Reserved, Source, is_about_a_death};
use crate::report::{Finding, Location};
use crate::text;

/// Adds each job's history to its entry, and an entry for each job that has ended. `entries` are
/// in order of namespace and job.
pub async fn audit(
    client: &Client,
    since: Timestamp,
    auditor: &mut Auditor<'_>,
    entries: &mut [Entry],
) -> anyhow::Result<Vec<Entry>> {
    show_progress(format_args!("Reading records..."));
    let mut ended = Vec::new();
    let read: kube::Result<()> = async {
        let mut records = pin!(records::list(client, auditor.only));
        while let Some(stored) = records.try_next().await? {
            let (namespace, name) = (&*stored.revision.namespace, &stored.revision.name);
            match &stored.record {
                Ok(record) => ended.extend(add(namespace, record, since, auditor, entries)),
                Err(_) => drop(
                    auditor.errors.insert(format!("The record {namespace}/{name} is damaged.")),
                ),
            }
        }
        Ok(())
    }
    .await;
    if read.as_ref().is_err_and(|error| has_code(error, 404)) {
        auditor.errors.insert(format!("There is no history: {} is not installed.", RECORD.name));
    }
    auditor.survey.excuse(RECORD.plural, read, true)?;
    Ok(ended)
}

/// Returns an entry for the job's last run, unless one of `entries` tells better what comes next.
fn add(
    namespace: &str,
    record: &Record,
    since: Timestamp,
    auditor: &Auditor,
    entries: &mut [Entry],
) -> Option<Entry> {
    let history = history(record, since)?;
    let last = record.runs.iter().find(|run| run.verdict.is_some()).or(record.runs.first())?;
    let recorded = entry(namespace, record, last, auditor);

    let job = (namespace, &*record.job);
    let start = entries.partition_point(|it| (&*it.namespace, &*it.job) < job);
    let mut of_job = entries[start..].iter_mut().take_while(|it| (&*it.namespace, &*it.job) == job);
    match of_job.find(|current| supersedes(current, &recorded, last)) {
        Some(current) => {
            current.history = Some(history);
            add_deaths(current, recorded.findings);
            None
        }
        None => Some(Entry { history: Some(history), ..recorded }),
    }
}

/// Spark deletes its dead executors, so only the record still tells of them.
fn add_deaths(current: &mut Entry, recorded: Vec<Finding>) {
    for death in recorded.into_iter().filter(|finding| is_about_a_death(finding.check)) {
        if current.findings.iter().all(|finding| finding.check != death.check) {
            current.verdict = Outcome::gravest(current.verdict.into_iter().chain([death.outcome]));
            current.findings.push(death);
        }
    }
    current.findings.sort_by_key(|finding| finding.outcome);
}

fn supersedes(current: &Entry, recorded: &Entry, last: &Run) -> bool {
    match &current.source {
        Source::Pods(application) => application.id == last.application && application.pods > 0,
        // An operator may fill in what its object lacks, so that is only a warning on the object.
        // The record shows whether it did.
        _ => !current.findings.iter().any(|now| {
            let was_refused = |then: &Finding| {
                then.check == now.check && then.would.unwrap_or(then.outcome) == Outcome::Refused
            };
            now.outcome == Outcome::Warned
                && now.would.is_none()
                && recorded.findings.iter().any(was_refused)
        }),
    }
}

/// `None` if the job has not been seen since then. A run that began earlier counts if it is the last.
fn history(record: &Record, since: Timestamp) -> Option<History> {
    let last = record.runs.first()?;
    if record.last_seen < since {
        return None;
    }
    let runs = || record.runs.iter().filter(|run| run.started >= since.min(last.started));
    let refused =
        runs().filter(|run| Outcome::graver(run.verdict, run.would) == Some(Outcome::Refused));
    Some(History {
        runs: runs().count() as u64,
        refused_runs: refused.count() as u64,
        last_run: last.started,
        user: last.user.clone(),
        oom_kills: runs().map(|run| u64::from(run.oom_kills)).sum(),
        reserved: runs().map(reserved).fold(Reserved::default(), Reserved::max),
    })
}

/// The run's own verdict, unless exemptions have since lifted all that it met.
fn entry(namespace: &str, record: &Record, run: &Run, auditor: &Auditor) -> Entry {
    let rules = auditor.survey.policies.rules(namespace, None, Mode::Enforce, auditor.now);
    let rules = rules.for_job(Some(&record.job));
    let notes = record.findings.iter().filter(|note| run.checks.contains(&note.check));
    let mut findings: Vec<Finding> = notes.map(finding).collect();
    let mut lifted = false;
    for finding in findings.iter_mut().filter(|finding| rules.exempts(finding.check)) {
        (finding.outcome, finding.would, lifted) = (Outcome::Exempted, None, true);
    }
    let would = findings.iter().filter_map(|finding| finding.would).min();
    let found = Found { findings, would, fix: None, reserved: reserved(run) };
    let source = Source::Record { application: run.application.clone() };
    let entry = auditor.entry(namespace, &record.job, source, found);
    if lifted {
        return entry;
    }
    Entry { verdict: Outcome::gravest(run.verdict.into_iter()), would: run.would, ..entry }
}

fn finding(note: &Note) -> Finding {
    let known = checks::ALL.iter().find(|check| check.id == note.check);
    let fix = (!note.fix.is_empty()).then(|| text::printable(&note.fix).into());
    Finding {
        outcome: note.verdict.min(Outcome::Advised),
        would: note.would,
        check: known.map_or("from-a-newer-release", |check| check.id),
        role: None,
        policy: None,
        message: text::printable(&note.message).into(),
        note: None,
        fixes: fix.into_iter().collect(),
        location: Location::default(),
    }
}

fn reserved(run: &Run) -> Reserved {
    Reserved { cpu: run.reserved.cpu, memory: run.reserved.memory }
}
