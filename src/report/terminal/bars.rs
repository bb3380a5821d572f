//! A pod's memory and CPU, drawn against its limits.

use std::fmt::Write as _;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::amount::{Amount, Memory};
use crate::workload::{Allowance, Limit, Pod, Stage};

const WIDTH: u64 = 40;
const OVER_LIMIT: Style = AnsiColor::Red.on_default();

/// Each has its own glyph, so a bar can be read without colour.
#[derive(Clone, Copy)]
struct Ink(char, Style);

const HEAP: Ink = Ink('█', AnsiColor::Blue.on_default());
const OFF_HEAP: Ink = Ink('▓', AnsiColor::Magenta.on_default());
const PYSPARK: Ink = Ink('▒', AnsiColor::Yellow.on_default());
const OVERHEAD: Ink = Ink('░', AnsiColor::Cyan.on_default());
const CORES: Ink = Ink('█', AnsiColor::Green.on_default());
const REQUEST: Ink = Ink('━', AnsiColor::Green.on_default());
const UNUSED: Ink = Ink('·', Style::new().dimmed());

pub fn write(out: &mut dyn Write, pod: &Pod) -> io::Result<()> {
    write_memory(out, pod)?;
    write_cpu(out, pod)
}

fn write_memory(out: &mut dyn Write, pod: &Pod) -> io::Result<()> {
    let limit = pod.memory.binding_limit().map(|limit| limit.value);
    let used = [
        (HEAP, "heap", &pod.heap),
        (OFF_HEAP, "off-heap", &pod.off_heap),
        (PYSPARK, "PySpark", &pod.pyspark),
    ];
    let mut parts: Vec<(Ink, &str, Memory)> = used
        .into_iter()
        .filter_map(|(ink, name, size)| Some((ink, name, size.as_ref()?.value)))
        .collect();
    let used = Memory::total(parts.iter().map(|&(.., size)| size));
    parts.extend(
        limit
            .filter(|&limit| pod.heap.is_some() && limit >= used)
            .map(|limit| (OVERHEAD, "overhead", limit.minus(used))),
    );

    let sizes: Vec<(Ink, Memory)> = parts.iter().map(|&(ink, _, size)| (ink, size)).collect();
    let bar = bar(&sizes, limit, used.max(limit.unwrap_or_default()));
    row(out, "memory", &bar, limit_text(pod, &pod.memory))?;
    let legend = parts
        .iter()
        .map(|(Ink(glyph, style), name, size)| format!("{style}{glyph}{style:#} {name} {size}"));
    let unknown = pod.heap.is_none().then(|| "heap not known".to_owned());
    writeln!(out, "{:11}{}", "", unknown.into_iter().chain(legend).collect::<Vec<_>>().join("  "))
}

fn write_cpu(out: &mut dyn Write, pod: &Pod) -> io::Result<()> {
    let cores = pod.local_threads.as_ref().or(pod.cores.as_ref()).map(|cores| cores.value);
    let request = pod.cpu.container().request;
    let limit = pod.cpu.binding_limit().map(|limit| limit.value);
    let cpu = cores.map(crate::amount::Cores::cpu);
    let scale = cpu.max(request).max(limit).unwrap_or_default();

    let cores = cores.map_or("not known".into(), |cores| cores.to_string());
    let caption = [Some(cores), limit_text(pod, &pod.cpu)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ");
    row(out, "cores", &bar(&[(CORES, cpu.unwrap_or_default())], limit, scale), Some(caption))?;
    match request {
        Some(request) => row(
            out,
            "request",
            &bar(&[(REQUEST, request)], limit, scale),
            Some(request.to_string()),
        ),
        None => Ok(()),
    }
}

fn limit_text<A: Amount>(pod: &Pod, allowance: &Allowance<A>) -> Option<String> {
    match (allowance.binding_limit(), &allowance.limit) {
        (Some(limit), _) => Some(format!("limit {}", limit.value)),
        (None, _) if pod.stage == Stage::NoPod => None,
        (None, Limit::Unknown) => Some("limit not known".into()),
        (None, _) => Some("no limit".into()),
    }
}

fn row(out: &mut dyn Write, label: &str, bar: &str, caption: Option<String>) -> io::Result<()> {
    let line = format!("  {label:9}{bar} {}", caption.unwrap_or_default());
    writeln!(out, "{}", line.trim_end())
}

/// `parts` end to end, with a mark at the limit, where `scale` fills the width.
fn bar<A: Amount>(parts: &[(Ink, A)], limit: Option<A>, scale: A) -> String {
    let cell_at = |amount: A| {
        let scale = u128::from(scale.units().max(1));
        u64::try_from((u128::from(amount.units()) * u128::from(WIDTH) + scale / 2) / scale)
            .unwrap_or(WIDTH)
    };
    let ends = parts.iter().scan(A::default(), |sum, &(ink, amount)| {
        *sum = sum.plus(amount);
        Some((ink, cell_at(*sum)))
    });
    let ends: Vec<(Ink, u64)> = ends.collect();
    // However little is over the limit, it shows.
    let mark = limit.map(|limit| cell_at(limit).min(WIDTH - u64::from(limit < scale)));

    let mut bar = String::new();
    for cell in 0..WIDTH {
        if mark == Some(cell) {
            bar.push('│');
        }
        let filled = ends.iter().find(|&&(_, end)| cell < end).map(|&(ink, _)| ink);
        let Ink(glyph, style) = match filled {
            Some(Ink(glyph, _)) if mark.is_some_and(|mark| cell >= mark) => Ink(glyph, OVER_LIMIT),
            ink => ink.unwrap_or(UNUSED),
        };
        let _ = write!(bar, "{style}{glyph}{style:#}");
    }
    match mark {
        Some(WIDTH) => bar + "│",
        Some(_) => bar,
        None => bar + " ",
    }
}
