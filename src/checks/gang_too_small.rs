//! A YuniKorn task group's `minResource` is under what its pods will request, with their overhead and
//! sidecars. YuniKorn then releases the group's placeholders, and the pods wait with nothing reserved.
//! It only warns, under any policy.
//!
//! - Example: a `minResource` of `5296Mi` that leaves out `spark.executor.pyspark.memory=2000m`.
//! - Fix: the pods' own requests, in the annotation `yunikorn.apache.org/task-groups`.

use serde::Deserialize;

use super::{Check, Finding, Method, Severity};
use crate::amount::Amount;
use crate::manifest::Quantities;
use crate::manifest::lenient::Text;
use crate::manifest::placement::TASK_GROUPS;
use crate::text;
use crate::workload::{Allowance, Pod, Workload};

pub static CHECK: Check =
    Check { id: "gang-too-small", default: Severity::Warn, method: Method::OnlyWarns(run) };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskGroup {
    name: Text,
    min_resource: Quantities,
}

/// One resource of which a placeholder has too little.
struct Deficit {
    requested: String,
    reserved: String,
    fix: String,
}

fn run(workload: &Workload) -> Vec<Finding> {
    // YuniKorn reads the groups from an application's first pod.
    let mut stated = workload.scheduled_pods().map(|pod| &pod.placement.task_groups);
    let groups = stated.find(|json| !json.is_empty()).map(|json| serde_json::from_str(json));
    let groups: Vec<TaskGroup> = groups.and_then(Result::ok).unwrap_or_default();
    workload.scheduled_pods().filter_map(|pod| too_small(pod, &groups)).collect()
}

fn too_small(pod: &Pod, groups: &[TaskGroup]) -> Option<Finding> {
    let group =
        groups.iter().find(|it| !it.name.is_empty() && *it.name == *pod.placement.task_group)?;
    let deficits =
        [deficit(&pod.cpu, &group.min_resource), deficit(&pod.memory, &group.min_resource)];
    let all = |part: fn(&Deficit) -> &str| {
        deficits.iter().flatten().map(part).collect::<Vec<_>>().join(" and ")
    };
    deficits.iter().flatten().next()?;
    let name = text::name(&group.name);
    let message = format!(
        "{} would request {}, but the minResource of task group {name} has {}, so YuniKorn would release its placeholders and reserve nothing.",
        pod.role.subject(),
        all(|it| &it.requested),
        all(|it| &it.reserved),
    );
    let fix = format!(
        "give task group {name} a minResource with {}, in {TASK_GROUPS}",
        all(|it| &it.fix)
    );
    Some(CHECK.finding(pod.role, message).advise(fix))
}

fn deficit<A: Amount>(allowance: &Allowance<A>, min_resource: &Quantities) -> Option<Deficit> {
    allowance.request.as_ref()?;
    let requested = allowance.whole_pod().request?;
    let reserved = min_resource.get(A::KEY).map_or(Some(A::default()), A::from_quantity)?;
    let stated = |amount: A| format!("{} {}", A::KEY, amount.to_quantity());
    (reserved < requested).then(|| Deficit {
        requested: stated(requested),
        reserved: stated(reserved),
        fix: format!("\"{}\": \"{}\"", A::KEY, requested.to_quantity()),
    })
}
