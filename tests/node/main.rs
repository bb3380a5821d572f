//! Tests against a real kubelet, in an emulated guest. Run them with `tests/node/run`.
//!
//! They share one boot and take turns, so this file stands in for the usual test harness.
//! They assert outcomes. Times are only printed, since emulation is slow and uneven.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

#[path = "../cluster/harness/mod.rs"]
pub mod harness;
#[path = "../support/mod.rs"]
pub mod support;

mod lab;
mod scenarios;

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Instant;

use lab::Lab;

fn main() -> ExitCode {
    let filters: Vec<_> = env::args().skip(1).collect();
    let is_chosen = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let chosen: Vec<_> = scenarios::ALL.iter().filter(|(name, _)| is_chosen(name)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = scenarios::ALL.iter().map(|(name, _)| *name).collect();
        eprintln!("no test matches {filters:?}. The tests are:\n{}", names.join("\n"));
        return ExitCode::FAILURE;
    }

    let boot = Instant::now();
    let mut lab = Lab::start();
    println!("the node is ready after {:.0?}", boot.elapsed());

    let mut failed = Vec::new();
    for (name, scenario) in &chosen {
        println!("{name}");
        let start = Instant::now();
        let passed = catch_unwind(AssertUnwindSafe(|| scenario(&mut lab))).is_ok();
        lab.trace.print_times(start);
        println!("  {} after {:.0?}", if passed { "ok" } else { "FAILED" }, start.elapsed());
        if !passed {
            lab.print_log();
            failed.push(*name);
        }
    }

    println!(
        "{} of {} passed in {:.0?}",
        chosen.len() - failed.len(),
        chosen.len(),
        boot.elapsed()
    );
    for name in &failed {
        println!("FAILED: {name}");
    }
    if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
