//! The JSON that scripts depend on. Fields may be added, and never renamed or removed.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::totals::JobTotals;
use super::{Audit, History, Job, Observation, Observed};
use crate::amount::Amount;
use crate::decision::{Outcome, Remedy};
use crate::jobs::{Hours, Reserved, Tally};
use crate::report::json::SCHEMA_VERSION;

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let (mut applications, mut objects, mut ended) = (Vec::new(), Vec::new(), Vec::new());
    for job in &audit.jobs {
        let state = job.state().name();
        // Only the job's last entry has the history, so that a script which adds it up counts it once.
        let job_history = job.history.as_ref();
        let last = job.observations.len().saturating_sub(1);
        for (position, observation) in job.observations.iter().enumerate() {
            let mut fields = fields(job, observation);
            fields["state"] = state.into();
            fields["history"] = json!(job_history.filter(|_| position == last).map(history));
            match observation.source {
                Observed::Pods(_) => applications.push(fields),
                Observed::Object { .. } => objects.push(fields),
                Observed::Record { .. } => ended.push(fields),
            }
        }
    }
    let totals: Vec<Value> = audit.groups().iter().map(|(group, it, _)| total(group, it)).collect();
    let day = |(day, tally): (jiff::Timestamp, Tally)| {
        with_tally(json!({"day": day.strftime("%F").to_string()}), &tally)
    };
    let document = json!({
        "schemaVersion": SCHEMA_VERSION,
        "applications": applications,
        "objects": objects,
        "ended": ended,
        "namespace": audit.namespace,
        "since": audit.since,
        "by": audit.by,
        "totals": totals,
        "days": audit.days().into_iter().map(day).collect::<Value>(),
        "waste": audit.wasters().into_iter().map(waste).collect::<Value>(),
        "errors": audit.errors,
        "notes": audit.notes,
    });
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn fields(job: &Job, observation: &Observation) -> Value {
    let mut fields = match &observation.source {
        Observed::Pods(application) => json!({
            "application": application.id,
            "name": application.name,
            "pods": application.pods,
            "repairedPods": application.repaired_pods,
            "repair": application.repair,
            "rescuedPods": application.rescued_pods,
            "oomKills": application.oom_kills,
        }),
        Observed::Object { kind, name, .. } => json!({"kind": kind, "name": name}),
        Observed::Record { application } => json!({"application": application}),
    };
    fields["namespace"] = json!(job.namespace);
    fields["job"] = json!(job.name);
    fields["verdict"] = json!(Outcome::verdict(observation.verdict));
    fields["would"] = json!(observation.would);
    fields["findings"] = json!(observation.findings);
    fields["fix"] = json!(observation.fix.as_ref().and_then(Remedy::fix));
    fields["fixNote"] =
        json!(observation.fix.as_ref().and_then(|fix| fix.note().or(fix.conflict())));
    fields["reserved"] = reserved(observation.reserved);
    fields
}

fn history(history: &History) -> Value {
    let fields = json!({
        "lastRun": history.last_run,
        "user": history.user,
        "reserved": reserved(history.reserved),
    });
    with_tally(fields, &history.tally)
}

fn total(group: &str, total: &JobTotals) -> Value {
    let fields = json!({
        "group": group,
        "jobs": total.jobs,
        "refused": total.refused,
        "repaired": total.repaired,
        "warned": total.warned,
        "reserved": reserved(total.reserved),
    });
    with_tally(fields, &total.tally)
}

fn waste(job: &Job) -> Value {
    let fields = json!({
        "namespace": job.namespace,
        "job": job.name,
        "group": job.group,
        "unused": hours(job.unused()),
        "finding": job.smaller_size,
        "fix": job.smaller_size.iter().find_map(|finding| finding.fixes.first()),
    });
    with_tally(fields, &job.tally())
}

fn with_tally(mut fields: Value, tally: &Tally) -> Value {
    fields["runs"] = tally.runs.into();
    fields["refusedRuns"] = tally.refused.into();
    fields["failedRuns"] = tally.failed.into();
    fields["rescuedRuns"] = tally.rescued.into();
    fields["oomKills"] = tally.oom_kills.into();
    fields["heapFailures"] = tally.heap_failures.into();
    fields["evictions"] = tally.evictions.into();
    let was_measured = !tally.measured.is_zero();
    fields["requested"] = json!((!tally.requested.is_zero()).then(|| hours(tally.requested)));
    fields["measured"] = json!(was_measured.then(|| hours(tally.measured)));
    fields["used"] = json!(was_measured.then(|| hours(tally.used)));
    fields
}

fn hours(hours: Hours) -> Value {
    json!({"coreHours": hours.core_hours(), "gibHours": hours.gib_hours()})
}

fn reserved(reserved: Reserved) -> Value {
    json!({"millicores": reserved.cpu.units(), "bytes": reserved.memory.units()})
}
