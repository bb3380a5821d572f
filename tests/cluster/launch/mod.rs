//! What a real launcher, JVM and driver make of their settings.

mod drivers;
mod heap_flags;
mod launcher;

use sparkfit::namespace::Namespace;
use sparkfit::spark::Submission;
use sparkfit::spark::launcher::{Command, Program};
use sparkfit::workload::Workload;

use crate::harness::Spark;

/// Our forecast for these options, with these variables in the driver's container.
fn forecast(spark: Spark, options: &[&str], env: &[(&str, &str)]) -> Workload {
    let command = Command::parse(Program::Submit, options);
    let mut submission = Submission::new(command.settings.clone(), None);
    submission.is_daemon = command.program.is_daemon();
    for (name, value) in env {
        submission.settings.set(&format!("spark.kubernetes.driverEnv.{name}"), value);
    }
    submission.forecast(spark.version().parse().unwrap(), &Namespace::default())
}

fn is_invalid(workload: &Workload) -> bool {
    workload.all_problems().any(|(_, problems)| !problems.invalid.is_empty())
}
