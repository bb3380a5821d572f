//! One page with no script and no other file. The template escapes every value.

use std::cmp::Reverse;
use std::io::{self, Write};

use askama::Template;

use super::totals::Total;
use super::{Audit, Entry, minute};
use crate::amount::Amount;
use crate::text;

/// A chart shows this many groups, the largest first. The table under the charts has them all.
const MOST_BARS: usize = 10;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/audit/askama.toml")]
struct Page<'a> {
    audit: &'a Audit,
    scope: String,
    taken: String,
    all: Total,
    totals: Vec<(&'a str, Total)>,
    charts: Vec<Chart<'a>>,
    troubled: Vec<&'a Entry>,
    quiet: Vec<&'a Entry>,
}

struct Chart<'a> {
    title: &'static str,
    legend: Vec<&'static str>,
    bars: Vec<Bar<'a>>,
}

struct Bar<'a> {
    label: &'a str,
    parts: Vec<Part>,
    value: String,
}

struct Part {
    /// The style sheet's name for its colour.
    class: &'static str,
    percent: String,
}

/// One colour of a chart, and how much of it a group has.
type Series = (&'static str, fn(&Total) -> u64);

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let totals: Vec<_> = audit.totals().into_iter().collect();
    let verdicts: [Series; 4] = [
        ("refused", |it| it.refused),
        ("repaired", |it| it.repaired),
        ("warned", |it| it.warned),
        ("admitted", Total::admitted),
    ];
    let charts = vec![
        chart("Jobs", &totals, &verdicts, |it| it.jobs.to_string()),
        chart("OOM kills", &totals, &[("warned", |it| it.oom_kills)], |it| {
            it.oom_kills.to_string()
        }),
        chart("CPUs reserved", &totals, &[("", |it| it.reserved.cpu.units())], Total::cpus),
        chart("Memory reserved", &totals, &[("", |it| it.reserved.memory.units())], Total::memory),
    ];
    let (mut troubled, quiet): (Vec<_>, _) =
        audit.entries.iter().partition(|entry| entry.prospect().is_some());
    troubled.sort_by_key(|entry| entry.prospect());

    let place = match &audit.namespace {
        Some(namespace) => format!("Namespace {}", text::name(namespace)),
        None => "All namespaces".into(),
    };
    let taken = minute(audit.taken);
    let scope = match audit.since {
        Some(since) => format!("{place}, from {} to {taken}", minute(since)),
        None => format!("{place}, at {taken}"),
    };
    Page { audit, scope, taken, all: audit.total(), totals, charts, troubled, quiet }
        .write_into(out)
}

fn chart<'a>(
    title: &'static str,
    totals: &[(&'a str, Total)],
    series: &[Series],
    show: fn(&Total) -> String,
) -> Chart<'a> {
    let length = |total: &Total| series.iter().map(|(_, amount)| amount(total)).sum::<u64>();
    let mut groups = totals.to_vec();
    groups.sort_by_key(|(_, total)| Reverse(length(total)));
    let longest = groups.first().map_or(0, |(_, total)| length(total));
    let bar = |(label, total): (&'a str, Total)| {
        let parts =
            series.iter().filter(|(_, amount)| amount(&total) > 0).map(|(class, amount)| {
                let thousandths = u128::from(amount(&total)) * 1000 / u128::from(longest);
                Part { class, percent: format!("{}.{}", thousandths / 10, thousandths % 10) }
            });
        Bar { label, parts: parts.collect(), value: show(&total) }
    };
    let legend = if series.len() > 1 { series.iter().map(|it| it.0).collect() } else { Vec::new() };
    Chart { title, legend, bars: groups.into_iter().take(MOST_BARS).map(bar).collect() }
}
