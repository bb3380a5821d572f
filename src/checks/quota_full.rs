//! A running driver has fewer executors than its minimum, and a ResourceQuota has no room for another. The
//! minimum is `spark.executor.instances`, or with dynamic allocation `minExecutors`. Where the settings cannot
//! be read, Spark's defaults count. The message says which quota, and who holds it. `why` and `audit` say it
//! at once, and an Event after 5 minutes. It only warns, under any policy.
//!
//! - Example: four drivers of 1 CPU fill a quota of 4 CPUs. They starve each other: none gets an executor, so none ends.
//! - Fix: the quota that would hold the missing executors. For drivers that starve each other, how many can run at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::census::{LiveDriver, Members, Minimum, Running};
use super::{Check, Finding, Method, Severity};
use crate::namespace::{Charge, Namespace};
use crate::text::{self, counted};
use crate::workload::{Pod, Sourced};

pub static CHECK: Check =
    Check { id: "quota-full", default: Severity::Warn, method: Method::Running(run) };

const MOST_NAMED: usize = 3;

/// An application with fewer executors than its minimum.
struct Short<'a> {
    members: &'a Members,
    driver: &'a LiveDriver,
    minimum: &'a Sourced<u64>,
    has: u64,
    /// The next one that it asks for.
    executor: Pod,
}

impl Minimum {
    /// Whether some quota has no room for one of these executors.
    pub fn is_out_of_room(&self, namespace: &Namespace) -> bool {
        self.executor(namespace).is_some_and(|it| namespace.charges(&it).any(|it| it.room() == 0))
    }

    fn executor(&self, namespace: &Namespace) -> Option<Pod> {
        let mut executor = self.0.as_ref()?.1.clone();
        namespace.apply_defaults(&mut executor);
        Some(executor)
    }
}

impl<'a> Short<'a> {
    fn of(running: Running<'a>, id: &str) -> Option<Self> {
        let (members, driver) = (running.census.get(id)?, running.census.running_driver(id)?);
        let (minimum, has) = (&driver.minimum().0.as_ref()?.0, members.executor_count());
        if has >= minimum.value {
            return None;
        }
        let live = members.executors.iter().map(|(pod, _)| pod).find(|it| !it.has_custom_profile());
        let executor = live.cloned().or_else(|| driver.minimum().executor(running.namespace))?;
        Some(Self { members, driver, minimum, has, executor })
    }

    /// What its missing executors would take.
    fn lacks(&self, charge: Charge) -> u64 {
        charge.of(&self.executor).saturating_mul(self.minimum.value - self.has)
    }
}

fn run(running: Running) -> Option<Finding> {
    let own = Short::of(running, running.application)?;
    let charges: Vec<Charge> = running.namespace.charges(&own.executor).collect();
    let full = *charges.iter().find(|charge| charge.room() == 0)?;
    let source = if own.driver.has_settings() {
        own.minimum.origin.to_string()
    } else {
        "Spark's default, since its settings were not read".into()
    };
    let state = format!(
        "the job has {} of its {} ({source}), and {}, which leaves {} where an executor needs {}.",
        own.has,
        counted(own.minimum.value, "executor"),
        full.rule(),
        full.show(full.left()),
        full.show(full.of(&own.executor)),
    );
    let (cause, fix) = match deadlocked(running, &own, full) {
        Some(starved) => (starvation(&starved, full), fewer_at_a_time(&starved, &charges)),
        None => (holders(running, full), raise(&charges, |charge| own.lacks(charge))),
    };
    Some(CHECK.finding(None, format!("{state}{cause}")).advise(fix))
}

/// The applications with no executor, if their drivers would still fill the quota once all others had ended.
fn deadlocked<'a>(running: Running<'a>, own: &Short, full: Charge) -> Option<Vec<Short<'a>>> {
    if own.has > 0 {
        return None;
    }
    let shorts = running.census.applications().filter_map(|id| Short::of(running, id));
    let starved: Vec<Short> =
        shorts.filter(|it| it.has == 0 && full.of(&it.driver.pod) > 0).collect();
    let of_drivers = sum(starved.iter().map(|it| full.of(&it.driver.pod)));
    let working = running.census.iter().filter(|(_, it)| !it.executors.is_empty());
    let will_be_free = full.left().saturating_add(sum(working.map(|(_, it)| held(it, full))));
    let of_rivals = of_drivers.saturating_sub(full.of(&own.driver.pod));
    let needed = full.of(&own.executor);
    (will_be_free < needed && will_be_free.saturating_add(of_rivals) >= needed).then_some(starved)
}

fn starvation(starved: &[Short], full: Charge) -> String {
    let mut jobs: Vec<_> = starved.iter().map(|it| text::name(it.members.job.as_str())).collect();
    jobs.sort();
    jobs.dedup();
    let more = if jobs.len() > MOST_NAMED { ", ..." } else { "" };
    jobs.truncate(MOST_NAMED);
    format!(
        " {} drivers starve each other ({}{more}): they hold {} and have no executor, so none of them will end.",
        starved.len(),
        jobs.join(", "),
        full.show(sum(starved.iter().map(|it| full.of(&it.driver.pod)))),
    )
}

fn fewer_at_a_time(starved: &[Short], charges: &[Charge]) -> String {
    let fitting = charges.iter().filter_map(|&charge| {
        let of_drivers = starved.iter().map(|it| charge.of(&it.driver.pod));
        let largest =
            starved.iter().map(|it| charge.of(&it.driver.pod).saturating_add(it.lacks(charge)));
        charge.left().saturating_add(sum(of_drivers)).checked_div(largest.max()?)
    });
    match fitting.min().unwrap_or_default() {
        0 => raise(charges, |charge| sum(starved.iter().map(|it| it.lacks(charge)))),
        most => format!(
            "stop {} of these drivers, and run at most {} at a time",
            (starved.len() as u64).saturating_sub(most),
            counted(most, "job")
        ),
    }
}

fn holders(running: Running, full: Charge) -> String {
    let mut by_job: BTreeMap<&str, u64> = BTreeMap::new();
    for (id, members) in running.census.iter() {
        let job = if id == running.application { "" } else { members.job.as_str() };
        let share = by_job.entry(job).or_default();
        *share = share.saturating_add(held(members, full));
    }
    let of_others = full.used().saturating_sub(sum(by_job.values().copied()));
    let mut jobs: Vec<_> = by_job.into_iter().filter(|&(_, share)| share > 0).collect();
    jobs.sort_by_key(|&(_, share)| Reverse(share));
    let rest = jobs.split_off(jobs.len().min(MOST_NAMED));

    let name = |job: &str| {
        if job.is_empty() { "this run".into() } else { format!("job {}", text::name(job)) }
    };
    let named = jobs.into_iter().map(|(job, share)| (name(job), share));
    let all = named.chain([
        (counted(rest.len() as u64, "more job"), sum(rest.iter().map(|&(_, share)| share))),
        ("other pods".into(), of_others),
    ]);
    let all = all.filter(|&(_, share)| share > 0);
    let all: Vec<_> = all.map(|(who, share)| format!("{who} ({})", full.show(share))).collect();
    if all.is_empty() { String::new() } else { format!(" It is held by {}.", all.join(", ")) }
}

/// Every hard limit that has less left than is `lacking`.
fn raise(charges: &[Charge], lacking: impl Fn(Charge) -> u64) -> String {
    let short = charges.iter().filter(|&&charge| lacking(charge) > charge.left());
    let raised: Vec<_> = short.map(|&charge| charge.raised_for(lacking(charge))).collect();
    format!("raise {}", raised.join(" and "))
}

fn held(members: &Members, charge: Charge) -> u64 {
    sum(members.pods().map(|(pod, count)| charge.of(pod).saturating_mul(count)))
}

fn sum(shares: impl Iterator<Item = u64>) -> u64 {
    shares.fold(0, u64::saturating_add)
}
