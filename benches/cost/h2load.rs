//! The same load from a client that is not ours: one thread, and one review over and over.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::load::{Measured, NAMESPACE, POD, Target};
use crate::support::Process;

pub fn measure(target: &Target, review: &Value, count: usize, clients: usize) -> Measured {
    let dir = TempDir::new().unwrap();
    let (body, log) = (dir.path().join("review.json"), dir.path().join("requests.tsv"));
    let first = |text: String, blank: &str| text.replace(blank, &"0".repeat(blank.len()));
    fs::write(&body, [POD, NAMESPACE].into_iter().fold(review.to_string(), first)).unwrap();

    let mut h2load = Command::new("h2load");
    h2load.args(["--h1", "--header=Content-Type: application/json"]);
    h2load.arg(format!("--clients={clients}")).arg(format!("--requests={count}"));
    h2load.arg("--data").arg(&body).arg("--log-file").arg(&log);
    h2load.arg(format!("https://{}{}", target.address, target.path));
    target.under(|| {
        Process::run(&mut h2load, "").success();
        fs::read_to_string(&log).unwrap().lines().map(latency_ms).collect()
    })
}

/// A line of the log holds a request's start, its status, and the microseconds that it took.
fn latency_ms(line: &str) -> f64 {
    let (_, micros) = line.split_once("\t200\t").unwrap_or_else(|| panic!("h2load logged {line}"));
    micros.parse::<f64>().unwrap() / 1000.0
}
