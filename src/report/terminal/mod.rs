//! Text for a terminal.

mod bars;
mod table;
mod workload;

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub(super) use self::table::align;
use super::{Judged, Report, ShownFinding};
use crate::decision::Outcome;
use crate::text::{self, fix_line};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

/// Of the files that only mention Spark, no more than this are named unless all are asked for.
const MENTIONS_NAMED: usize = 5;

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let in_full = report.verbose || report.results.len() == 1;
    let shown = report.results.iter().filter(|judged| in_full || judged.gravest().is_some());
    let mut separator = "";
    for judged in shown {
        write!(out, "{separator}")?;
        write_result(out, judged, in_full)?;
        separator = if in_full { "\n\n" } else { "\n" };
    }
    let remarks = remarks(report);
    if !remarks.is_empty() && !separator.is_empty() {
        writeln!(out)?;
    }
    remarks.iter().try_for_each(|remark| writeln!(out, "{}", text::printable(remark)))
}

fn remarks(report: &Report) -> Vec<String> {
    let (sizing, mentions): (Vec<_>, Vec<_>) =
        report.not_judged.iter().partition(|it| it.sizes_spark);
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for it in sizing {
        by_reason.entry(&it.reason).or_default().push(format!("  {}", it.title()));
    }
    let mut remarks = Vec::new();
    for (reason, titles) in by_reason {
        remarks.push(format!("Not judged: {reason}"));
        remarks.extend(titles);
    }
    if !mentions.is_empty() {
        remarks.push("Not judged: Spark is mentioned, and nothing is sized.".into());
        let named = if report.verbose { mentions.len() } else { MENTIONS_NAMED };
        remarks.extend(mentions.iter().take(named).map(|it| format!("  {}", it.title())));
        if mentions.len() > named {
            remarks.push(format!("  and {} more, which --verbose names", mentions.len() - named));
        }
    }
    remarks.extend(report.lints.iter().map(|(lint, _)| format!("Warning: {lint}")));
    remarks.extend(report.notes.iter().cloned());
    if report.results.len() + report.not_judged.len() > 1 {
        remarks.push(summary(report));
    }
    remarks
}

/// `12 judged: 1 refused, 2 warned, 9 admitted. 3 not judged.`
fn summary(report: &Report) -> String {
    let count = |verdict| {
        let count = report.results.iter().filter(|judged| judged.verdict() == verdict).count();
        (count > 0).then(|| format!("{count} {verdict}"))
    };
    let verdicts = [Some(Outcome::Refused), Some(Outcome::Repaired), Some(Outcome::Warned), None];
    let counts: Vec<String> =
        verdicts.into_iter().map(Outcome::verdict).filter_map(count).collect();
    let mut sentences = vec![match report.results.len() {
        0 => "Nothing judged.".into(),
        judged => format!("{judged} judged: {}.", counts.join(", ")),
    }];
    if !report.not_judged.is_empty() {
        sentences.push(format!("{} not judged.", report.not_judged.len()));
    }
    if !report.errors.is_empty() {
        sentences.push(format!("{}.", text::counted(report.errors.len() as u64, "error")));
    }
    sentences.join(" ")
}

/// Unless it is `in_full`, the sizes and the advice are left out.
fn write_result(out: &mut dyn Write, judged: &Judged, in_full: bool) -> io::Result<()> {
    let object = judged.object.as_ref().map(|object| format!(", {object}")).unwrap_or_default();
    let version = judged.version.map(|version| format!(", on Spark {version}")).unwrap_or_default();
    let (source, style, verdict) = (&judged.source, style(judged.gravest()), judged.verdict());
    writeln!(out, "{BOLD}{source}{BOLD:#}{object}{version}: {style}{verdict}{style:#}")?;
    for note in &judged.notes {
        writeln!(out, "{DIM}{note}{DIM:#}")?;
    }
    if in_full && let Some(workload) = &judged.workload {
        workload::write(out, workload)?;
    }
    for finding in judged.findings.iter().filter(|it| in_full || it.outcome != Outcome::Advised) {
        if in_full {
            writeln!(out)?;
        }
        write_finding(out, finding, judged.remedy.is_none())?;
    }
    if let Some(remedy) = &judged.remedy {
        if in_full {
            writeln!(out)?;
        }
        for line in remedy.lines() {
            writeln!(out, "{BOLD}{line}{BOLD:#}")?;
        }
    }
    text::help_lines(&judged.help).try_for_each(|line| writeln!(out, "{line}"))
}

/// The colour of an outcome, or with `None` of being admitted.
pub(super) fn style(outcome: Option<Outcome>) -> Style {
    let colour = match outcome {
        Some(Outcome::Refused) => AnsiColor::Red,
        Some(Outcome::Repaired | Outcome::RepairedLater) => AnsiColor::Magenta,
        Some(Outcome::Warned) => AnsiColor::Yellow,
        Some(Outcome::Exempted | Outcome::Advised) => AnsiColor::Cyan,
        None | Some(Outcome::Admitted) => AnsiColor::Green,
    };
    colour.on_default().bold()
}

/// Its own fix is left out where one fix for the whole job follows.
pub(super) fn write_finding(
    out: &mut dyn Write,
    finding: &ShownFinding,
    with_fix: bool,
) -> io::Result<()> {
    let ShownFinding { outcome, check, message, .. } = finding;
    let style = style(Some(*outcome));
    writeln!(out, "{style}{:9}{style:#}{BOLD}[{check}]{BOLD:#} {message}", outcome.name())?;
    let policy = finding.policy.as_ref().map(|policy| format!("Policy: {policy}"));
    let would = finding.would.map(|would| format!("Without warn it would be {}.", would.name()));
    let fix = if with_fix { fix_line(&finding.fixes) } else { None };
    [policy, would, finding.note.clone(), fix]
        .into_iter()
        .flatten()
        .try_for_each(|line| writeln!(out, "{:9}{line}", ""))
}
