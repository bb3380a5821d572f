//! A cluster's applications: a row for each, then their findings, then a summary.

use std::io::{self, Write};

use super::{BOLD, style, write_entry};
use crate::decision::Outcome;
use crate::report::{Entry, Title};
use crate::text::{self, counted};

pub fn write(out: &mut dyn Write, entries: &[Entry]) -> io::Result<()> {
    if !entries.is_empty() {
        write_rows(out, entries)?;
        // Advice alone is only named in the table, since most applications get some.
        for entry in entries.iter().filter(|entry| entry.gravest().is_some()) {
            writeln!(out)?;
            write_entry(out, entry)?;
        }
        writeln!(out)?;
    }
    let count = |wanted: fn(Outcome) -> bool| {
        entries.iter().filter(|entry| entry.gravest().is_some_and(wanted)).count()
    };
    writeln!(
        out,
        "{} in {}: {} would be refused, {} repaired.",
        counted(rows(entries).map(|(_, pods, _)| pods).sum(), "Spark pod"),
        counted(entries.len() as u64, "application"),
        count(|outcome| outcome == Outcome::Refused),
        count(|outcome| outcome != Outcome::Refused && outcome.intervenes()),
    )
}

/// Each application's names, and its number of pods.
fn rows(entries: &[Entry]) -> impl Iterator<Item = ([String; 3], u64, &Entry)> {
    entries.iter().filter_map(|entry| match &entry.title {
        Title::Application { namespace, id, name, pods } => {
            Some(([namespace, id, name].map(|cell| text::name(cell).into_owned()), *pods, entry))
        }
        Title::Input { .. } => None,
    })
}

fn write_rows(out: &mut dyn Write, entries: &[Entry]) -> io::Result<()> {
    let header = ["NAMESPACE", "APPLICATION", "NAME"];
    let widths = [0, 1, 2].map(|column| {
        rows(entries).map(|(cells, ..)| cells[column].len()).fold(header[column].len(), usize::max)
    });
    let padded = |cells: [&str; 3]| {
        [0, 1, 2].map(|column| format!("{:1$}", cells[column], widths[column])).join("  ")
    };
    writeln!(out, "{BOLD}{}   PODS  VERDICT   FINDINGS{BOLD:#}", padded(header))?;
    for (cells, pods, entry) in rows(entries) {
        let mut checks: Vec<&str> = entry.findings.iter().map(|finding| finding.check).collect();
        checks.dedup();
        let (names, style) = (padded(cells.each_ref().map(String::as_str)), style(entry.gravest()));
        let line = format!(
            "{names}  {pods:5}  {style}{:8}{style:#}  {}",
            entry.verdict(),
            checks.join(", ")
        );
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
