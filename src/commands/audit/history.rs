//! What the jobs' records add: their runs in a period, and the verdict that the last one met.

use jiff::Timestamp;
use kube::Client;

use super::auditor::Auditor;
use super::caps::RecordCounts;
use super::period::Period;
use crate::checks;
use crate::cluster::has_code;
use crate::cluster::records::{self, Recorded};
use crate::decision::{Outcome, Remedy};
use crate::jobs::{Note, RECORD, Record, Revision, Run};
use crate::policy::Mode;
use crate::report::audit::{Job, Observation, Observed};
use crate::report::{Location, ShownFinding, is_about_a_run};
use crate::text;

const WHOLE_DAY: &str =
    "The period starts at midnight UTC, since the earlier runs of busy jobs are totalled by day.";
const PAST_LIFETIME: &str = "Records are kept for 14 days, so earlier runs may be missing.";

/// The records, read for a period.
pub struct Archive {
    /// When the period is to start.
    asked: Timestamp,
    records: kube::Result<Recorded>,
    caps: RecordCounts,
}

impl Archive {
    pub async fn read(client: &Client, only: Option<&str>, asked: Timestamp) -> Self {
        let mut caps = RecordCounts::default();
        let records = records::by_job(client, only, |stored| caps.count(stored)).await;
        Self { asked, records, caps }
    }

    /// Returns the start of the period, which may be earlier than was asked.
    pub fn audit(self, auditor: &mut Auditor) -> anyhow::Result<Timestamp> {
        let Self { asked, records, caps } = self;
        let Recorded { jobs, damaged } = match records {
            Ok(records) => records,
            Err(error) => {
                if has_code(&error, 404) {
                    auditor
                        .errors
                        .insert(format!("There is no history: {} is not installed.", RECORD.name));
                }
                auditor.survey.excuse(RECORD.plural, Err(error), true)?;
                Recorded::default()
            }
        };
        for Revision { namespace, name, .. } in damaged {
            auditor.errors.insert(format!("The record {namespace}/{name} is damaged."));
        }

        let days = jobs.values().flat_map(|record| &record.earlier.days);
        let period = Period { since: asked, until: auditor.now }.exact_for(days);
        auditor.notes.extend((period.since != asked).then(|| WHOLE_DAY.into()));
        // In whole hours, since `asked` was counted back from a moment before `now`.
        let is_long = auditor.now.duration_since(asked).as_hours() > Record::LIFETIME.as_hours();
        auditor.notes.extend(is_long.then(|| PAST_LIFETIME.into()));
        caps.report(period.since, auditor);
        for ((namespace, name), record) in jobs {
            add(&namespace, &name, &record, period, auditor);
        }
        Ok(period.since)
    }
}

fn add(
    namespace: &str,
    name: &str,
    record: &Record,
    period: Period,
    auditor: &mut Auditor,
) -> Option<()> {
    let key = (namespace.into(), name.into());
    let known = auditor.jobs.get(&key);
    let running = known.into_iter().flat_map(Job::applications).filter(|it| it.pods > 0);
    let history = period.history(record, &running.map(|it| &*it.id).collect::<Vec<_>>())?;
    let last = record.last_judged().or(record.runs.first())?;
    let recorded = observation(namespace, record, last, auditor);
    let lacks_rules = auditor.survey.lacks_rules();
    let submission = auditor.submissions.get(&key);
    let advice = auditor.question(namespace, name).oversized(record, submission);

    let job = auditor.job(namespace, name);
    job.smaller_size = advice.map(|it| ShownFinding::from(&it.ruling));
    // Leave out the dead pods of runs before the last one.
    job.observations.retain(|observation| {
        observation.application().is_none_or(|it| {
            it.pods > 0 || it.id == last.application || it.started >= Some(history.last_run)
        })
    });
    job.history = Some(history);
    let gravity =
        |observation: &Observation| observation.without_warn().unwrap_or(Outcome::Admitted);
    // If some rules could not be read, a milder verdict now does not show that the fault is mended.
    let is_sure = |current: &Observation| !lacks_rules || gravity(current) <= gravity(&recorded);
    match job.observations.iter_mut().find(|it| is_sure(it) && supersedes(it, &recorded, last)) {
        Some(current) => add_deaths(current, recorded.findings),
        None => job.observations.push(recorded),
    }
    Some(())
}

/// Spark deletes its dead executors, so only the record still tells of them.
fn add_deaths(current: &mut Observation, recorded: Vec<ShownFinding>) {
    for death in recorded.into_iter().filter(|finding| is_about_a_run(finding.check)) {
        if current.findings.iter().all(|finding| finding.check != death.check) {
            current.verdict = Outcome::gravest(current.verdict.into_iter().chain([death.outcome]));
            current.findings.push(death);
        }
    }
    current.findings.sort_by_key(ShownFinding::without_warn);
}

/// Whether `current` predicts the verdict on the job's next run better than its record does.
fn supersedes(current: &Observation, recorded: &Observation, last: &Run) -> bool {
    match &current.source {
        Observed::Pods(application) => {
            // A client's pod is recorded under its name and the time of its review.
            let id = last.application.rsplit_once('@').map_or(&*last.application, |it| it.0);
            application.pods > 0 && [id, &last.application].contains(&&*application.id)
        }
        // A fault in an operator's object only warns if the operator might fill in what is missing.
        // If the last run was refused for that fault, the operator did not, and the record stands.
        _ => !current.findings.iter().any(|now| {
            let was_refused = |then: &ShownFinding| {
                then.check == now.check && then.without_warn() == Outcome::Refused
            };
            now.outcome == Outcome::Warned
                && now.would.is_none()
                && recorded.findings.iter().any(was_refused)
        }),
    }
}

/// The run's recorded findings and verdict, allowing for exemptions that were granted since.
fn observation(namespace: &str, record: &Record, run: &Run, auditor: &Auditor) -> Observation {
    let rules = auditor.survey.policies.rules(namespace, None, Mode::Enforce, auditor.now);
    let rules = rules.for_job(Some(&record.job));
    let notes = record.findings.iter().filter(|note| run.checks.contains(&note.check));
    let mut findings: Vec<ShownFinding> = notes.map(finding).collect();
    let mut lifted = false;
    for finding in findings.iter_mut().filter(|finding| rules.exemption(finding.check).is_some()) {
        (finding.outcome, finding.would, lifted) = (Outcome::Exempted, None, true);
    }
    let mut observation =
        Observation::new(Observed::Record { application: run.application.clone() }, findings);
    // A rescue is recorded as "repaired" too. Then only the findings tell if the submission was at fault.
    let may_be_a_rescue = !run.holds_refusal() && run.checks.iter().any(|it| is_about_a_run(it));
    if !lifted && !may_be_a_rescue {
        (observation.verdict, observation.would) =
            (Outcome::gravest(run.verdict.into_iter()), run.would);
    }
    let is_at_fault = observation.without_warn().is_some_and(Outcome::intervenes);
    let fix = record.fix.as_ref().filter(|fix| is_at_fault && fix.is_about(run));
    Observation { fix: fix.and_then(Remedy::recorded), reserved: run.reserved, ..observation }
}

fn finding(note: &Note) -> ShownFinding {
    let known = checks::ALL.iter().find(|check| check.id == note.check);
    ShownFinding {
        outcome: note.verdict.min(Outcome::Advised),
        would: note.would,
        check: known.map_or("from-a-newer-release", |check| check.id),
        role: None,
        policy: None,
        message: text::printable(&note.message).into(),
        note: text::if_stated(&note.fix_note),
        fixes: text::if_stated(&note.fix).into_iter().collect(),
        location: Location::default(),
    }
}
