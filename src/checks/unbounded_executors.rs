//! A job should cap its executors.

use super::{Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::{Scale, Workload};

pub static CHECK: Check =
    Check { id: "unbounded-executors", default: Action::Advise, run: Run::Whole(run) };

const SUGGESTED_EXECUTORS: u64 = 10;

fn run(workload: &Workload, _: Context) -> Vec<Finding> {
    let Some(Scale::Unbounded { origin, .. }) = &workload.scale else {
        return Vec::new();
    };
    let message = format!("{origin}, so the job could take the whole cluster.");
    vec![CHECK.finding(None, message).fix(workload.cap_executors(SUGGESTED_EXECUTORS))]
}
