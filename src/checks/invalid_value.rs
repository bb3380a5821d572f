//! Spark, the JVM or Kubernetes rejects a value, often only after the pod has started. The three spell
//! sizes differently. `2g` and `512m` work for every Spark setting.
//!
//! | Example | Why it fails | Fix |
//! |---|---|---|
//! | `spark.executor.memory=1.5g` | Spark takes no fractions | `1536m` |
//! | `spark.executor.memory=4096` | It sizes the pod as MiB and the heap as bytes | `4g` |
//! | `spark.executor.memory=4Gi` | Only Spark 4.2 and later read `Gi` | `4g` |
//! | `spark.driver.memory=2gb` | Spark reads it, but it is pasted after `-Xmx` | `2g` |
//! | `spark.executor.cores=500m` | Cores are whole task slots | `1`, with `spark.kubernetes.executor.request.cores=500m` |
//! | `spark.task.cpus=4` with 2 cores | No task fits in an executor | `2` |
//! | `spark.memory.offHeap.enabled=true` alone | It needs a size | `spark.memory.offHeap.size=1g` |
//! | `spark.executor.instances=10` with `spark.dynamicAllocation.maxExecutors=5` | The driver stops as it starts | `5` |
//! | `cores: 0.25` or `coreLimit: 1` in a SparkApplication | The operator's schema takes a whole number, and text | `cores: 1`, `coreLimit: "1"` |
//!
//! - Repair on an executor pod: respells a value that has one meaning.

use super::{Change, Check, Context, Finding, Method, Severity, Topic};
use crate::workload::{Edit, Invalid, Role, Workload};

pub static CHECK: Check =
    Check { id: "invalid-value", default: Severity::Enforce, method: Method::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let all = workload
        .all_problems()
        .flat_map(|(role, problems)| problems.invalid.iter().map(move |invalid| (role, invalid)));
    all.map(|(role, invalid)| finding(role, invalid)).collect()
}

fn finding(role: Option<Role>, invalid: &Invalid) -> Finding {
    let Invalid { origin, reason, .. } = invalid;
    let message = match &invalid.text {
        Some(text) => format!("{origin} is \"{text}\", which is invalid: {reason}."),
        None => format!("{origin} is invalid: {reason}."),
    };
    let edit = Edit { place: origin.place.clone(), value: invalid.replacement.clone() };
    let repair = invalid.respellable.then(|| Change::Respell(edit.clone()));
    let finding = CHECK.finding(role, message).about(Topic::Invalid(origin.written_at().clone()));
    let finding = match &invalid.advice {
        Some(advice) => finding.advise(advice.clone()),
        None => finding
            .fix([edit].into_iter().chain(invalid.also.clone()))
            .repair(repair.clone(), repair),
    };
    Finding { default: if invalid.in_doubt { Severity::Warn } else { CHECK.default }, ..finding }
}
