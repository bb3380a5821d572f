//! A value looks as if it sized Spark, but is silently dropped or overwritten.
//!
//! | Example | Use instead |
//! |---|---|
//! | `spark.kubernetes.executor.limit.memory` | `spark.executor.memory` and `spark.executor.memoryOverhead` |
//! | `spark.cores.max` on Kubernetes | `spark.executor.instances` |
//! | `spark.executor.memoryOverheadFactor` before 3.3 | `spark.kubernetes.memoryOverheadFactor` |
//! | `spark.kubernetes.driver.limit.cores` in client mode | The limit of the container that you start |
//! | `spark.executor.memeory`, or `coresRequest` in a SparkApplication | The right spelling |
//! | `spark.executor.memory: 8g` in `sparkConf`, beside Kubeflow's `executor.memory: 1g` | One of the two |
//! | A CPU request in a pod template | `spark.kubernetes.executor.request.cores` |

use super::{Check, Context, Finding, Method, Severity, Topic};
use crate::workload::{Ignored, Workload};

pub static CHECK: Check =
    Check { id: "ignored-setting", default: Severity::Warn, method: Method::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let finding = |role, Ignored { place, why, meant }: &Ignored| {
        let message = format!("{} has no effect: {why}.", place.name());
        let fix = [place.remove()].into_iter().chain(meant.clone());
        CHECK.finding(role, message).about(Topic::Ignored(place.clone())).fix(fix)
    };
    let all = workload.all_problems();
    all.flat_map(|(role, problems)| problems.ignored.iter().map(move |it| finding(role, it)))
        .collect()
}
