//! A key looks like a CPU or memory setting, but this Spark does not read it here.
//!
//! | Example | Use instead |
//! |---|---|
//! | `spark.kubernetes.executor.limit.memory` | `spark.executor.memory` and `spark.executor.memoryOverhead` |
//! | `spark.cores.max` on Kubernetes | `spark.executor.instances` |
//! | `spark.executor.memoryOverheadFactor` before 3.3 | `spark.kubernetes.memoryOverheadFactor` |
//! | `spark.kubernetes.driver.limit.cores` in client mode | The limit of the container that you start |

use super::{Check, Context, Finding, Run, Severity, Topic};
use crate::workload::{Ignored, Workload};

pub static CHECK: Check =
    Check { id: "ignored-setting", default: Severity::Warn, run: Run::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let finding = |Ignored { place, why }: &Ignored| {
        let message = format!("{} has no effect: {why}.", place.name());
        CHECK.finding(None, message).about(Topic::Ignored(place.clone())).fix([place.remove()])
    };
    workload.problems.ignored.iter().map(finding).collect()
}
