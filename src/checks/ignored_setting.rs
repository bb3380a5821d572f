//! A key that looks like a CPU or memory setting should be one that Spark reads.

use super::{Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::{Ignored, Workload};

pub static CHECK: Check =
    Check { id: "ignored-setting", default: Action::Warn, run: Run::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let finding = |Ignored { place, why }: &Ignored| {
        let message = format!("{} has no effect: {why}.", place.name());
        CHECK.finding(None, message).about(place.name()).fix([place.remove()])
    };
    workload.problems.ignored.iter().map(finding).collect()
}
