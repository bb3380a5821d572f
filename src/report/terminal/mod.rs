//! Text for a terminal.

mod bars;
mod table;
mod workload;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Entry, Finding, Report, Scope, Title};
use crate::decision::Outcome;
use crate::text::{self, fix_line};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let notes = match report.scope {
        Scope::Inputs => {
            for (index, entry) in report.entries.iter().enumerate() {
                if index > 0 {
                    writeln!(out, "\n")?;
                }
                write_entry(out, entry)?;
            }
            Style::new()
        }
        Scope::Cluster => {
            table::write(out, &report.entries)?;
            DIM
        }
    };
    report
        .notes
        .iter()
        .try_for_each(|note| writeln!(out, "{notes}{}{notes:#}", text::printable(note)))
}

fn write_entry(out: &mut dyn Write, entry: &Entry) -> io::Result<()> {
    match &entry.title {
        Title::Input { source, object } => {
            let object = object.as_ref().map(|object| format!(", {object}")).unwrap_or_default();
            let version =
                entry.version.map(|version| format!(", on Spark {version}")).unwrap_or_default();
            let (style, verdict) = (style(entry.gravest()), entry.verdict());
            writeln!(out, "{BOLD}{source}{BOLD:#}{object}{version}: {style}{verdict}{style:#}")?;
        }
        Title::Application { namespace, id, .. } => {
            writeln!(out, "{BOLD}{}/{}{BOLD:#}", text::name(namespace), text::name(id))?;
        }
    }
    for note in &entry.notes {
        writeln!(out, "{DIM}{note}{DIM:#}")?;
    }
    if let Some(workload) = &entry.workload {
        workload::write(out, workload)?;
    }
    for finding in &entry.findings {
        if entry.workload.is_some() {
            writeln!(out)?;
        }
        write_finding(out, finding)?;
    }
    Ok(())
}

/// The colour of an outcome, or with `None` of being admitted.
pub(super) fn style(outcome: Option<Outcome>) -> Style {
    let colour = match outcome {
        Some(Outcome::Refused) => AnsiColor::Red,
        Some(Outcome::Repaired | Outcome::RepairedLater) => AnsiColor::Magenta,
        Some(Outcome::Warned) => AnsiColor::Yellow,
        Some(Outcome::Exempted | Outcome::Advised) => AnsiColor::Cyan,
        None => AnsiColor::Green,
    };
    colour.on_default().bold()
}

pub(super) fn write_finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let Finding { outcome, check, message, .. } = finding;
    let style = style(Some(*outcome));
    writeln!(out, "{style}{:9}{style:#}{BOLD}[{check}]{BOLD:#} {message}", outcome.name())?;
    let policy = finding.policy.as_ref().map(|policy| format!("Policy: {policy}"));
    let fix = fix_line(&finding.fixes);
    [policy, finding.note.clone(), fix]
        .into_iter()
        .flatten()
        .try_for_each(|line| writeln!(out, "{:9}{line}", ""))
}
