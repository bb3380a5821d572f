//! Something that a check needs could not be read, so that check said nothing. The rest was judged.
//!
//! - Example: `SPARK_EXECUTOR_MEMORY` from a Secret, a template at a URL, a field of the wrong type, or
//!   a failed look-up of the driver pod.
//! - Fix: state the value plainly. If look-ups keep failing, tell the cluster's admin.

use super::{Check, Context, Doubt, Finding, Method, Severity, Topic};
use crate::workload::{Obstacle, Unreadable, Workload};

pub static CHECK: Check =
    Check { id: "unreadable-value", default: Severity::Warn, method: Method::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let all = workload.all_problems().flat_map(|(role, problems)| {
        problems.unreadable.iter().map(move |problem| (role, problem))
    });
    all.map(|(role, Unreadable { what, why, cause })| {
        let message = format!("{what} was not read, so what depends on it was not checked: {why}.");
        let finding = CHECK.finding(role, message).about(Topic::Unread(what.clone()));
        // Refused, or else padding an object past a size limit would get it round every policy.
        let default = if *cause == Obstacle::OverLimit { Severity::Enforce } else { CHECK.default };
        Finding { default, doubt: Some(Doubt::NotJudged(*cause)), ..finding }
    })
    .collect()
}
