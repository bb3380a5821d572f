//! What sparkfit costs a cluster. Run it with `benches/run`; docs/performance.md has the method.
#![allow(clippy::unwrap_used, reason = "a failed step should end the run")]
#![allow(clippy::cast_precision_loss, reason = "figures are printed to a few digits")]

#[path = "../../tests/cluster/harness/mod.rs"]
pub mod harness;
#[path = "../../tests/support/mod.rs"]
pub mod support;

mod api_server;
mod audit;
mod floor;
mod growth;
mod load;
mod opa;
mod policies;

use std::env;

const PARTS: [(&str, fn()); 5] = [
    ("opa", opa::run),
    ("growth", growth::run),
    ("policies", policies::run),
    ("api-server", api_server::run),
    ("audit", audit::run),
];

fn main() {
    let chosen: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if chosen.first().is_some_and(|arg| arg == floor::COMMAND) {
        return floor::serve();
    }
    for name in &chosen {
        assert!(
            PARTS.iter().any(|(part, _)| part == name),
            "{name} is not a part of the benchmark"
        );
    }
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|arg| arg == name) {
            println!("\n# {name}\n");
            run();
        }
    }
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
