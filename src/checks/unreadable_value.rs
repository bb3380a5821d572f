//! Says what could not be read, so that silence from the other checks is not taken for approval.

use super::{Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::{Unreadable, Workload};

pub static CHECK: Check =
    Check { id: "unreadable-value", default: Action::Warn, run: Run::Whole(run) };

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let all = workload.all_problems().flat_map(|(role, problems)| {
        problems.unreadable.iter().map(move |problem| (role, problem))
    });
    all.map(|(role, Unreadable { what, why })| {
        let message = format!("{what} was not read, so what depends on it was not checked: {why}.");
        CHECK.finding(role, message).about(what.clone())
    })
    .collect()
}
