//! Text for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::bars;
use super::json::Finding;
use crate::decision::Outcome;
use crate::text::{counted, fix_line};
use crate::workload::{Role, Scale, Stage, Workload};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// The colour of an outcome, or with `None` of being admitted.
pub fn style(outcome: Option<Outcome>) -> Style {
    let colour = match outcome {
        Some(Outcome::Refused) => AnsiColor::Red,
        Some(Outcome::Repaired | Outcome::RepairedLater) => AnsiColor::Magenta,
        Some(Outcome::Warned) => AnsiColor::Yellow,
        Some(Outcome::Exempted | Outcome::Advised) => AnsiColor::Cyan,
        None => AnsiColor::Green,
    };
    colour.on_default().bold()
}

pub fn write_workload(out: &mut dyn Write, workload: &Workload) -> io::Result<()> {
    for pod in &workload.pods {
        let each = if pod.role == Role::Executor && workload.whole { "each " } else { "" };
        writeln!(out, "\n{BOLD}{each}{}{BOLD:#}", pod.role)?;
        bars::write(out, pod)?;
    }
    if workload.whole {
        write_totals(out, workload)?;
    }
    Ok(())
}

fn write_totals(out: &mut dyn Write, workload: &Workload) -> io::Result<()> {
    let totals = workload.totals();
    let known = |parts: [Option<String>; 2]| {
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" and "))
            .filter(|it| !it.is_empty())
    };

    let executors = match (totals.executors, &workload.scale) {
        (Some(0), _) => "no executors".into(),
        (Some(count), _) => counted(count, "executor"),
        (None, Some(Scale::Unbounded { .. })) => "any number of executors".into(),
        (None, _) => "an unknown number of executors".into(),
    };
    let configured = known([
        totals.executor_cores.map(|cores| cores.to_string()),
        totals.executor_heap.map(|heap| format!("{heap} of heap")),
    ]);
    let configured = configured.map(|amounts| format!(": {amounts}")).unwrap_or_default();
    writeln!(out, "\n{BOLD}in all{BOLD:#}\n  configured  {executors}{configured}")?;

    let reserved = known([
        totals.reserved_cpu.map(|cpu| cpu.to_string()),
        totals.reserved_memory.map(|memory| memory.to_string()),
    ]);
    let with_driver = workload.pod(Role::Driver).is_some_and(|driver| driver.stage != Stage::NoPod);
    match reserved {
        Some(reserved) => writeln!(
            out,
            "  reserved    {reserved}, {} the driver",
            if with_driver { "with" } else { "without" }
        ),
        None => Ok(()),
    }
}

pub fn write_finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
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
