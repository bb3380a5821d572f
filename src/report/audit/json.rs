//! The JSON that scripts depend on. Fields may be added, and never renamed or removed.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::totals::Total;
use super::{Audit, Entry, History, Reserved, Source};
use crate::amount::Amount;
use crate::decision::Outcome;
use crate::report::json::SCHEMA_VERSION;

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let (mut applications, mut objects, mut ended) = (Vec::new(), Vec::new(), Vec::new());
    for entry in &audit.entries {
        let (list, mut fields) = match &entry.source {
            Source::Pods(application) => (
                &mut applications,
                json!({
                    "application": application.id,
                    "name": application.name,
                    "pods": application.pods,
                    "repairedPods": application.repaired_pods,
                    "repair": application.repair,
                    "rescuedPods": application.rescued_pods,
                    "oomKills": application.oom_kills,
                }),
            ),
            Source::Object { kind, name } => (&mut objects, json!({"kind": kind, "name": name})),
            Source::Record { application } => (&mut ended, json!({"application": application})),
        };
        add_shared_fields(&mut fields, entry);
        list.push(fields);
    }
    let totals: Vec<Value> = audit.totals().iter().map(|(group, it)| total(group, it)).collect();
    let document = json!({
        "schemaVersion": SCHEMA_VERSION,
        "applications": applications,
        "objects": objects,
        "ended": ended,
        "since": audit.since,
        "by": audit.by,
        "totals": totals,
        "errors": audit.errors,
        "notes": audit.notes,
    });
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn add_shared_fields(fields: &mut Value, entry: &Entry) {
    fields["namespace"] = json!(entry.namespace);
    fields["job"] = json!(entry.job);
    fields["verdict"] = json!(Outcome::verdict(entry.verdict));
    fields["would"] = json!(entry.would);
    fields["findings"] = json!(entry.findings);
    fields["fix"] = json!(entry.fix);
    fields["reserved"] = reserved(entry.reserved);
    fields["history"] = json!(entry.history.as_ref().map(history));
}

fn history(history: &History) -> Value {
    json!({
        "runs": history.runs,
        "refusedRuns": history.refused_runs,
        "lastRun": history.last_run,
        "user": history.user,
        "oomKills": history.oom_kills,
        "reserved": reserved(history.reserved),
    })
}

fn total(group: &str, total: &Total) -> Value {
    json!({
        "group": group,
        "jobs": total.jobs,
        "refused": total.refused,
        "repaired": total.repaired,
        "warned": total.warned,
        "oomKills": total.oom_kills,
        "reserved": reserved(total.reserved),
    })
}

fn reserved(reserved: Reserved) -> Value {
    json!({"millicores": reserved.cpu.units(), "bytes": reserved.memory.units()})
}
