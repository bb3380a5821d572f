//! An application's pods, and what they add up to.

use std::io::{self, Write};

use super::{BOLD, bars};
use crate::text::counted;
use crate::workload::{Role, Scale, Workload};

pub fn write(out: &mut dyn Write, workload: &Workload) -> io::Result<()> {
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
    let with_driver = workload.scheduled_pod(Role::Driver).is_some();
    match reserved {
        Some(reserved) => writeln!(
            out,
            "  reserved    {reserved}, {} the driver",
            if with_driver { "with" } else { "without" }
        ),
        None => Ok(()),
    }
}
