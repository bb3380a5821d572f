//! A row for each entry, then the findings of those that need attention, then the totals.

use std::io::{self, Write};

use super::{Audit, Entry, Source};
use crate::report::terminal::{BOLD, DIM, align, style, write_finding};
use crate::text::{self, counted};

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    if !audit.entries.is_empty() {
        write_entries(out, &audit.entries)?;
        for entry in audit.entries.iter().filter(|entry| entry.prospect().is_some()) {
            write_details(out, entry)?;
        }
        writeln!(out)?;
        write_totals(out, audit)?;
        writeln!(out)?;
    }
    write_summary(out, audit)?;
    audit.notes.iter().try_for_each(|note| writeln!(out, "{DIM}{}{DIM:#}", text::printable(note)))
}

fn write_entries(out: &mut dyn Write, entries: &[Entry]) -> io::Result<()> {
    let names = |entry: &Entry| {
        let source = match &entry.source {
            Source::Pods(application) => counted(application.pods, "pod"),
            Source::Object { kind, .. } => kind.clone(),
            Source::Record { .. } => "its last run".into(),
        };
        [text::name(&entry.namespace).into(), text::name(&entry.job).into(), source]
    };
    let (header, rows) = align(["NAMESPACE", "JOB", "JUDGED BY"], entries.iter().map(names), 3);
    writeln!(out, "{BOLD}{header}  VERDICT   FINDINGS{BOLD:#}")?;
    for (row, entry) in rows.iter().zip(entries) {
        let mut checks: Vec<&str> = entry.findings.iter().map(|finding| finding.check).collect();
        checks.dedup();
        let (style, verdict) = (style(entry.prospect()), entry.prospect_name());
        let line = format!("{row}  {style}{verdict:8}{style:#}  {}", checks.join(", "));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn write_details(out: &mut dyn Write, entry: &Entry) -> io::Result<()> {
    let facts = entry.facts().join("; ");
    writeln!(out, "\n{BOLD}{}{BOLD:#} {DIM}({facts}){DIM:#}", entry.title())?;
    if let Some(repairs) = entry.repairs() {
        writeln!(out, "{repairs}")?;
    }
    for finding in entry.faults() {
        write_finding(out, finding, entry.needs_own_fix(finding))?;
    }
    entry.fix.iter().try_for_each(|fix| writeln!(out, "{BOLD}Fix: {fix}{BOLD:#}"))
}

fn write_totals(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let grouping = text::name(audit.grouping()).to_uppercase();
    let rows = audit.totals().into_iter().map(|(group, total)| {
        let [jobs, refused, repaired, kills] =
            [total.jobs, total.refused, total.repaired, total.oom_kills].map(|it| it.to_string());
        [text::name(group).into(), jobs, total.cpus(), total.memory(), refused, repaired, kills]
    });
    let header = [&grouping, "JOBS", "CPUS", "MEMORY", "REFUSED", "REPAIRED", "OOM KILLS"];
    let (header, rows) = align(header, rows, 1);
    writeln!(out, "{BOLD}{header}{BOLD:#}")?;
    rows.iter().try_for_each(|row| writeln!(out, "{row}"))
}

fn write_summary(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let (mut pods, mut applications, mut objects, mut ended) = (0, 0, 0, 0);
    for entry in &audit.entries {
        match &entry.source {
            Source::Pods(application) => {
                (pods, applications) = (pods + application.pods, applications + 1);
            }
            Source::Object { .. } => objects += 1,
            Source::Record { .. } => ended += 1,
        }
    }
    write!(out, "{} in {}", counted(pods, "Spark pod"), counted(applications, "application"))?;
    write!(out, ", {}", counted(objects, "stored object"))?;
    if audit.since.is_some() {
        write!(out, ", {}", counted(ended, "ended job"))?;
    }
    let total = audit.total();
    write!(out, ": {} would be refused, {} repaired", total.refused, total.repaired)?;
    writeln!(out, "{}", if audit.errors.is_empty() { "." } else { ", of what could be read." })
}
