//! A row for each job, the findings of those that need attention, the totals, and the waste.

use std::io::{self, Write};
use std::iter::once;

use super::figures::{CORE_HOURS, GIB_HOURS, minute};
use super::totals::{JobTotals, TotalsColumn};
use super::{Audit, Job, Observed};
use crate::decision::Remedy;
use crate::report::ShownFinding;
use crate::report::terminal::{BOLD, DIM, align, style};
use crate::text::{self, counted, fix_line};

const OF_THE_MOMENT: [TotalsColumn; 6] = [
    ("JOBS", |it| it.jobs.to_string()),
    ("CPUS NOW", |it| it.reserved.cpus()),
    ("MEMORY NOW", |it| it.reserved.rounded_memory()),
    ("REFUSED", |it| it.refused.to_string()),
    ("REPAIRED", |it| it.repaired.to_string()),
    ("OOM KILLS", |it| it.tally.oom_kills.to_string()),
];
const OF_THE_PERIOD: [TotalsColumn; 9] = [
    ("RUNS", |it| it.tally.runs.to_string()),
    ("FAILED", |it| it.tally.failed.to_string()),
    ("RESCUED", |it| it.tally.rescued.to_string()),
    ("HEAP FAILURES", |it| it.tally.heap_failures.to_string()),
    ("EVICTIONS", |it| it.tally.evictions.to_string()),
    ("CORE-HOURS", |it| CORE_HOURS.reserved(&it.tally)),
    ("USED", |it| CORE_HOURS.used_share(&it.tally)),
    ("GIB-HOURS", |it| GIB_HOURS.reserved(&it.tally)),
    ("USED", |it| GIB_HOURS.used_share(&it.tally)),
];

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    if !audit.jobs.is_empty() {
        write_jobs(out, &audit.jobs)?;
        for job in audit.jobs.iter().filter(|job| job.needs_attention()) {
            write_details(out, job)?;
        }
        writeln!(out)?;
        write_totals(out, audit, &OF_THE_MOMENT)?;
        if let Some(since) = audit.since {
            writeln!(out, "\nSince {}:", minute(since))?;
            write_totals(out, audit, &OF_THE_PERIOD)?;
        }
        writeln!(out)?;
    }
    write_summary(out, audit)?;
    for note in &audit.notes {
        writeln!(out, "{DIM}{}{DIM:#}", text::printable(note))?;
    }
    write_waste(out, &audit.wasters())
}

fn write_jobs(out: &mut dyn Write, jobs: &[Job]) -> io::Result<()> {
    let names =
        |job: &Job| [text::name(&job.namespace).into(), text::name(&job.name).into(), sources(job)];
    let (header, rows) = align(&["NAMESPACE", "JOB", "JUDGED BY"], jobs.iter().map(names), 3);
    let width = jobs.iter().map(|job| job.state().name().len()).fold("VERDICT".len(), usize::max);
    writeln!(out, "{BOLD}{header}  {:width$}  FINDINGS{BOLD:#}", "VERDICT")?;
    for (row, job) in rows.iter().zip(jobs) {
        let mut checks: Vec<&str> = job.findings().iter().map(|it| it.finding.check).collect();
        checks.dedup();
        let (style, state) = (style(Some(job.state().tone())), job.state().name());
        let gap = width - state.len();
        let line = format!("{row}  {style}{state}{style:#}{:gap$}  {}", "", checks.join(", "));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn sources(job: &Job) -> String {
    let pods = job.applications().map(|it| it.pods).sum();
    let name = |source: &Observed| match source {
        Observed::Pods(_) if pods == 0 => "ended pods".into(),
        Observed::Pods(_) => counted(pods, "pod"),
        Observed::Object { kind, .. } => kind.clone(),
        Observed::Record { .. } => "its last run".into(),
    };
    let mut sources: Vec<String> =
        job.observations.iter().map(|observation| name(&observation.source)).collect();
    sources.dedup();
    sources.join(", ")
}

fn write_details(out: &mut dyn Write, job: &Job) -> io::Result<()> {
    let (title, state, facts) = (job.title(), job.state(), job.facts().join("; "));
    let (style, state) = (style(Some(state.tone())), state.name());
    writeln!(out, "\n{BOLD}{title}{BOLD:#}: {style}{state}{style:#} {DIM}({facts}){DIM:#}")?;
    if let Some(repairs) = job.repairs() {
        writeln!(out, "  {repairs}")?;
    }
    for fault in job.faults() {
        write_finding(out, fault.finding, fault.needs_own_fix)?;
    }
    let mut lines = job.fix().into_iter().flat_map(Remedy::lines);
    lines.try_for_each(|line| writeln!(out, "  {BOLD}{line}{BOLD:#}"))
}

/// Unlike `check`, it gives the finding no verdict of its own beside the job's.
fn write_finding(out: &mut dyn Write, finding: &ShownFinding, with_fix: bool) -> io::Result<()> {
    writeln!(out, "  {BOLD}[{}]{BOLD:#} {}", finding.check, finding.message)?;
    let policy = finding.policy.as_ref().map(|policy| format!("Policy: {policy}"));
    let fix = fix_line(&finding.fixes).filter(|_| with_fix);
    let mut lines = [policy, finding.note.clone(), fix].into_iter().flatten();
    lines.try_for_each(|line| writeln!(out, "    {line}"))
}

fn write_totals(out: &mut dyn Write, audit: &Audit, columns: &[TotalsColumn]) -> io::Result<()> {
    let grouping = text::name(audit.grouping()).to_uppercase();
    let header: Vec<&str> = once(&*grouping).chain(columns.iter().map(|it| it.0)).collect();
    let rows = audit.groups().into_iter().map(|(group, total, _)| -> Vec<String> {
        once(text::name(group).into()).chain(columns.iter().map(|(_, show)| show(&total))).collect()
    });
    let (header, rows) = align(&header, rows, 1);
    writeln!(out, "{BOLD}{header}{BOLD:#}")?;
    rows.iter().try_for_each(|row| writeln!(out, "{row}"))
}

fn write_summary(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let (mut pods, mut applications, mut objects, mut ended) = (0, 0, 0, 0);
    for observation in audit.jobs.iter().flat_map(|job| &job.observations) {
        match &observation.source {
            Observed::Pods(application) => {
                (pods, applications) = (pods + application.pods, applications + 1);
            }
            Observed::Object { .. } => objects += 1,
            Observed::Record { .. } => ended += 1,
        }
    }
    write!(out, "{} in {}", counted(pods, "Spark pod"), counted(applications, "application"))?;
    write!(out, ", {}", counted(objects, "stored object"))?;
    if audit.since.is_some() {
        write!(out, ", {}", counted(ended, "ended job"))?;
    }
    let total = JobTotals::of(&audit.jobs);
    write!(out, ": {} would be refused, {} repaired", total.refused, total.repaired)?;
    writeln!(out, "{}", if audit.errors.is_empty() { "." } else { ", of what could be read." })
}

fn write_waste(out: &mut dyn Write, jobs: &[&Job]) -> io::Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let rows = jobs.iter().map(|job| {
        let [(cpu, cpu_used), (memory, memory_used)] = [CORE_HOURS, GIB_HOURS]
            .map(|unit| (unit.show(job.unused()), unit.used_share(&job.tally())));
        [job.title(), cpu, cpu_used, memory, memory_used]
    });
    let header = ["MOST WASTE", "UNUSED CORE-HOURS", "USED", "UNUSED GIB-HOURS", "USED"];
    let (header, rows) = align(&header, rows, 1);
    writeln!(out, "\n{BOLD}{header}{BOLD:#}")?;
    for (row, job) in rows.iter().zip(jobs) {
        writeln!(out, "{row}")?;
        job.smaller_size.iter().try_for_each(|finding| write_finding(out, finding, true))?;
    }
    Ok(())
}
