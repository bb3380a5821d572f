//! What sparkfit costs a cluster. Run it with `benches/run`; docs/performance.md has the method.
#![allow(clippy::unwrap_used, reason = "a failed step should end the run")]
#![allow(clippy::cast_precision_loss, reason = "figures are printed to a few digits")]

#[path = "../../tests/cluster/harness/mod.rs"]
pub mod harness;
#[path = "../../tests/support/mod.rs"]
pub mod support;

#[path = "../../tests/quick/server/api_server.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod stand_in;
#[path = "../../tests/cluster/rescue/status.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod status;

mod api_server;
mod check;
mod command;
mod goal;
mod h2load;
mod inputs;
mod load;
mod memory;
mod neighbours;
mod notebook;
mod opa;
mod rescue;
mod why;

use std::ops::Range;
use std::time::Instant;
use std::{array, env, thread};

const PARTS: &[(&str, fn())] = &[
    ("neighbours", neighbours::on_a_real_api_server),
    ("throttled", neighbours::on_a_throttled_api_server),
    ("opa", opa::run),
    ("memory", memory::run),
    ("api-server", api_server::run),
    ("rescue", rescue::run),
    ("notebook", notebook::run),
    ("check", check::run),
    ("why", why::run),
];

fn main() {
    let chosen: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();

    let names: Vec<&str> = PARTS.iter().map(|&(name, _)| name).collect();
    for name in &chosen {
        assert!(names.contains(&name.as_str()), "{name} is not one of {}", names.join(", "));
    }
    println!("Measuring {}", support::sparkfit().get_program().display());
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|arg| arg == name) {
            println!("\n# {name}\n");
            let started = Instant::now();
            run();
            println!("\nThis part took {} s.", started.elapsed().as_secs());
        }
    }
}

/// What each round gave, after one to warm up.
fn rounds<T>(mut round: impl FnMut() -> T) -> [T; load::ROUNDS] {
    round();
    array::from_fn(|_| round())
}

/// For filling a cluster, since one client leaves its API server half idle.
fn in_parallel(indices: Range<usize>, work: impl Fn(usize) + Sync) {
    const CLIENTS: usize = 4;
    thread::scope(|scope| {
        for client in 0..CLIENTS {
            let (share, work) = (indices.clone().skip(client).step_by(CLIENTS), &work);
            scope.spawn(move || share.for_each(work));
        }
    });
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
