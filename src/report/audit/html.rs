//! One page with no script and no other file. The template escapes every value.

use std::cmp::Reverse;
use std::io::{self, Write};

use askama::Template;

use super::figures::{CORE_HOURS, GIB_HOURS, Unit, count, minute};
use super::totals::{JobTotals, TotalsColumn};
use super::{Audit, Job};
use crate::jobs::Tally;
use crate::text::{self, counted};

#[derive(Template)]
#[template(path = "page.html", config = "src/report/audit/askama.toml")]
struct Page<'a> {
    audit: &'a Audit,
    scope: String,
    taken: String,
    tiles: Vec<Tile>,
    charts: Vec<Chart>,
    wasters: Vec<Waster<'a>>,
    was_measured: bool,
    columns: Vec<&'static str>,
    groups: Vec<GroupRow<'a>>,
}

struct Tile {
    label: String,
    value: String,
    detail: String,
    /// The style sheet's name for its colour.
    class: &'static str,
}

struct Chart {
    title: &'static str,
    /// The style sheet's name for each colour, and what it stands for.
    legend: Vec<(&'static str, &'static str)>,
    days: Vec<(String, Bar, String)>,
}

/// Each part's colour, and its width in percent.
type Bar = Vec<(&'static str, String)>;

/// One colour of a bar, its meaning, and its length.
type Series = (&'static str, &'static str, fn(&Tally) -> f64);

const HOURS: [Series; 3] = [
    ("used", "used", |it| it.used.core_hours().min(it.measured.core_hours())),
    ("unused", "unused", |it| it.measured.minus(it.used).core_hours()),
    ("unmeasured", "not measured", |it| it.requested.minus(it.measured).core_hours()),
];
const RUNS: [Series; 2] = [
    ("failed", "failed", |it| it.failed.into()),
    ("unmeasured", "others", |it| it.runs.saturating_sub(it.failed).into()),
];

struct Waster<'a> {
    job: &'a Job,
    bar: Bar,
    figures: [(String, String); 2],
}

struct GroupRow<'a> {
    name: &'a str,
    cells: Vec<(&'static str, String)>,
    troubled: Vec<&'a Job>,
    quiet: Vec<&'a Job>,
}

const OF_THE_PERIOD: [TotalsColumn; 10] = [
    ("Core-hours", |it| CORE_HOURS.reserved(&it.tally)),
    ("Used", |it| CORE_HOURS.used_share(&it.tally)),
    ("GiB-hours", |it| GIB_HOURS.reserved(&it.tally)),
    ("Used", |it| GIB_HOURS.used_share(&it.tally)),
    ("Jobs", |it| count(it.jobs)),
    ("Runs", |it| count(it.tally.runs)),
    ("Failed", |it| count(it.tally.failed)),
    ("Rescued", |it| count(it.tally.rescued)),
    ("OOM kills", |it| count(it.tally.oom_kills)),
    ("Would be refused", |it| count(it.refused)),
];
const OF_THE_MOMENT: [TotalsColumn; 6] = [
    ("CPUs now", |it| it.reserved.cpus()),
    ("Memory now", |it| it.reserved.rounded_memory()),
    ("Jobs", |it| count(it.jobs)),
    ("OOM kills", |it| count(it.tally.oom_kills)),
    ("Repaired", |it| count(it.repaired)),
    ("Would be refused", |it| count(it.refused)),
];

pub fn write(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    let place = match &audit.namespace {
        Some(namespace) => format!("Namespace {}", text::name(namespace)),
        None => "All namespaces".into(),
    };
    let (taken, all) = (minute(audit.taken), JobTotals::of(&audit.jobs));
    let (scope, mut tiles, columns): (_, _, &[TotalsColumn]) = match audit.since {
        Some(since) => (
            format!("{place}, from {} to {taken}", minute(since)),
            tiles_of_the_period(&all.tally),
            &OF_THE_PERIOD,
        ),
        None => (format!("{place}, at {taken}"), tiles_of_the_moment(&all), &OF_THE_MOMENT),
    };
    tiles.extend(tiles_of_trouble(&all, audit.since.is_some()));
    let page = Page {
        audit,
        scope,
        taken,
        tiles,
        charts: charts(audit),
        wasters: wasters(audit),
        was_measured: !all.tally.measured.is_zero(),
        columns: columns.iter().map(|(title, _)| *title).collect(),
        groups: groups(audit, columns),
    };
    page.write_into(out)
}

impl Tile {
    fn plain(label: impl Into<String>, value: String, detail: String) -> Self {
        Self { label: label.into(), value, detail, class: "" }
    }

    /// It has its colour only if there are some.
    fn alarm(label: &str, number: u32, detail: String, class: &'static str) -> Self {
        let class = if number > 0 { class } else { "" };
        Self { class, ..Self::plain(label, count(number), detail) }
    }
}

fn tiles_of_the_period(tally: &Tally) -> Vec<Tile> {
    let hours = |(resource, unit): (&str, Unit)| {
        let (share, name) = (unit.used_share(tally), unit.name);
        let detail = match &*unit.share(tally.measured, tally.requested) {
            _ if tally.measured.is_zero() => "not measured".into(),
            "100%" => format!("{name}, or {share}"),
            _ => format!("{name}, or {share} of the {} measured", unit.show(tally.measured)),
        };
        [
            Tile::plain(format!("{resource} reserved"), unit.reserved(tally), name.into()),
            Tile::plain(format!("{resource} used"), unit.used(tally), detail),
        ]
    };
    [("CPU", CORE_HOURS), ("Memory", GIB_HOURS)].into_iter().flat_map(hours).collect()
}

fn tiles_of_the_moment(all: &JobTotals) -> Vec<Tile> {
    let now = || "by Spark's pods now".to_owned();
    vec![
        Tile::plain("CPUs reserved", all.reserved.cpus(), now()),
        Tile::plain("Memory reserved", all.reserved.rounded_memory(), now()),
    ]
}

fn tiles_of_trouble(all: &JobTotals, of_a_period: bool) -> Vec<Tile> {
    let (tally, mut tiles, mut deaths) = (&all.tally, Vec::new(), "of pods that exist".to_owned());
    let of =
        |number, noun| format!("of {} {noun}{}", count(number), if number == 1 { "" } else { "s" });
    if of_a_period {
        tiles.push(Tile::alarm("Failed runs", tally.failed, of(tally.runs, "run"), "warned"));
        let grown = "given more memory after a kill".into();
        tiles.push(Tile::alarm("Rescued runs", tally.rescued, grown, "repaired"));
        let heaps = counted(tally.heap_failures.into(), "heap failure");
        deaths = format!("and {heaps}, {}", counted(tally.evictions.into(), "eviction"));
    }
    tiles.push(Tile::alarm("OOM kills", tally.oom_kills, deaths, "warned"));
    let others = format!("{}; {} repaired", of(all.jobs, "job"), count(all.repaired));
    tiles.push(Tile::alarm("Would be refused", all.refused, others, "refused"));
    tiles
}

fn charts(audit: &Audit) -> Vec<Chart> {
    let days = audit.days();
    let chart = |title, series: &[Series], show: fn(&Tally) -> String| {
        let longest = days.values().map(|tally| length(series, tally)).fold(0.0, f64::max);
        let rows = days.iter().map(|(day, tally)| {
            (day.strftime("%a %-d %b").to_string(), bar(series, tally, longest), show(tally))
        });
        let shown = series.iter().filter(|(.., length)| days.values().any(|it| length(it) > 0.0));
        let legend = shown.map(|&(class, meaning, _)| (class, meaning)).collect();
        (longest > 0.0).then(|| Chart { title, legend, days: rows.collect() })
    };
    let runs = |it: &Tally| format!("{} of {}", count(it.failed), count(it.runs));
    let hours = chart("Core-hours reserved", &HOURS, |it| CORE_HOURS.reserved(it));
    hours.into_iter().chain(chart("Failed runs", &RUNS, runs)).collect()
}

fn length(series: &[Series], tally: &Tally) -> f64 {
    series.iter().map(|(.., length)| length(tally)).sum()
}

fn bar(series: &[Series], tally: &Tally, longest: f64) -> Bar {
    let parts = series.iter().map(|(class, _, length)| (*class, length(tally)));
    let parts = parts.filter(|&(_, length)| length > 0.0);
    parts.map(|(class, length)| (class, format!("{:.1}", 100.0 * length / longest))).collect()
}

fn wasters(audit: &Audit) -> Vec<Waster<'_>> {
    let (jobs, measured) = (audit.wasters(), &HOURS[..2]);
    let longest = jobs.iter().map(|job| length(measured, &job.tally())).fold(0.0, f64::max);
    let figure = |job: &Job, unit: Unit| {
        let share = unit.used_share(&job.tally());
        (unit.show(job.unused()), format!("{} unused ({share} used)", unit.name))
    };
    let waster = |job| Waster {
        job,
        bar: bar(measured, &Job::tally(job), longest),
        figures: [figure(job, CORE_HOURS), figure(job, GIB_HOURS)],
    };
    jobs.into_iter().map(waster).collect()
}

/// The largest first.
fn groups<'a>(audit: &'a Audit, columns: &[TotalsColumn]) -> Vec<GroupRow<'a>> {
    let mut groups = audit.groups();
    groups.sort_by_key(|(_, total, _)| {
        Reverse((total.tally.requested.millicore_seconds, total.reserved.cpu))
    });
    let group = |(name, total, mut jobs): (&'a str, JobTotals, Vec<&'a Job>)| {
        jobs.sort_by_cached_key(|job| job.state());
        let (troubled, quiet) = jobs.into_iter().partition(|job| job.needs_attention());
        let cells = columns.iter().map(|(title, show)| (*title, show(&total))).collect();
        GroupRow { name, cells, troubled, quiet }
    };
    groups.into_iter().map(group).collect()
}
