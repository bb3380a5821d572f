//! Every resource value must be one that this Spark version, the JVM and Kubernetes accept.

use super::{Change, Check, Context, Finding, Run};
use crate::policy::Action;
use crate::workload::{Edit, Invalid, Role, Workload};

pub static CHECK: Check =
    Check { id: "invalid-value", default: Action::Enforce, run: Run::Whole(run) };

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
    let finding = CHECK
        .finding(role, message)
        .about(origin.name.clone())
        .fix([edit])
        .repair(repair.clone(), repair);
    Finding { default: if invalid.in_doubt { Action::Warn } else { CHECK.default }, ..finding }
}
