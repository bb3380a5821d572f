//! What a fix does not show by itself: that it halves a job's cores, or rests on a guess.

use super::search::Search;
use crate::amount::{Amount, bisect};
use crate::workload::{self, Edit, Fix, Pod, Role, Scale, Stage};

/// `spelled` puts edits in the terms that the fix is shown in.
pub(super) fn on(search: &Search, fix: &Fix, spelled: impl Fn(Fix) -> Fix) -> Option<String> {
    let job = &search.decision.workload;
    let of_executor = job.pod(Role::Executor).into_iter().flat_map(|executor| {
        [halved_cores(search, executor, fix, &spelled), hidden_memory(executor, fix)]
    });
    let of_each = |pod| [hidden_limit(search, pod, fix), hidden_template(search, pod, fix)];
    let notes = of_executor.chain(job.pods.iter().flat_map(of_each));
    notes.flatten().reduce(|first, second| format!("{first} {second}"))
}

fn halved_cores(
    search: &Search,
    executor: &Pod,
    fix: &Fix,
    spelled: impl Fn(Fix) -> Fix,
) -> Option<String> {
    let old = executor.cores.as_ref()?;
    let edit = fix.iter().find(|edit| edit.place == old.origin.place)?;
    let new: u64 =
        edit.value.as_ref()?.parse().ok().filter(|new| (1..=old.value.0 / 2).contains(new))?;
    let count = match &search.decision.workload.scale {
        Some(Scale::Executors(count)) => count,
        // Spark starts more executors by itself.
        Some(Scale::Cores(_) | Scale::Unbounded { .. }) => return None,
        Some(Scale::Unknown) | None => {
            return Some(format!(
                "The fix takes each executor from {} to {new}, so the job runs fewer tasks at once unless it has more executors. Do not go below spark.task.cpus.",
                old.value
            ));
        }
    };
    let fixed = search.trial(fix)?;
    let (had, left) = (count.value.saturating_mul(old.value.0), fixed.workload.executor_count()?);
    let loss =
        format!("The fix takes the job from {had} executor cores to {}.", left.saturating_mul(new));
    let more = |executors: u64| count.origin.place.set(executors.to_string());
    let is_allowed = |executors| {
        let others = fix.iter().filter(|edit| edit.place != count.origin.place).cloned();
        let trial = search.trial(&others.chain([more(executors)]).collect::<Fix>());
        trial.is_some_and(|trial| !trial.found.iter().any(|it| it.is_worse_than(fixed.findings())))
    };
    let Some(most) = bisect::largest(left.saturating_add(1), had / new, is_allowed) else {
        return Some(loss);
    };
    let edit = workload::spell(&spelled(vec![more(most)]));
    Some(format!("{loss} To have {}, add {edit}", most * new))
}

fn hidden_memory(executor: &Pod, fix: &[Edit]) -> Option<String> {
    let (sizing, heap) = (executor.sizing.as_ref()?, executor.heap.as_ref()?.value);
    let may_have_more = executor.hides_overhead()
        && executor.memory.container().limit?.minus(heap) > heap.overhead();
    (may_have_more && fix.iter().any(|edit| edit.place == sizing.overhead_place)).then(|| {
        "If the job sets off-heap or PySpark memory, which its pod does not show, take that out of this overhead.".into()
    })
}

/// Kubeflow's `memoryLimit` shows in no setting, nor in a pod whose request happens to equal it.
fn hidden_limit(search: &Search, pod: &Pod, fix: &Fix) -> Option<String> {
    let may_have_one =
        pod.memory_limit_in_doubt || (pod.launched_by_kubeflow && pod.stage == Stage::Actual);
    pod.sizing.as_ref().filter(|sizing| sizing.sets_limit && may_have_one)?;
    let limit = search.follow(fix).pod(pod.role)?.memory.container().limit?;
    (Some(limit) > pod.memory.container().limit).then(|| {
        format!(
            "If spec.{}.memoryLimit is set, make it at least {}.",
            pod.role,
            limit.to_quantity()
        )
    })
}

/// Spark overwrites a template's memory limit, so a pod does not show one that its heap must fit.
fn hidden_template(search: &Search, pod: &Pod, fix: &Fix) -> Option<String> {
    let heap =
        pod.heap.as_ref().filter(|_| pod.sizing.is_some() && !search.decision.workload.whole)?;
    fix.iter().find(|edit| edit.place == heap.origin.place)?;
    let fixed = search.follow(fix).pod(pod.role)?.amounts();
    let limit = fixed.memory_limit.filter(|_| fixed.heap > Some(heap.value))?.to_quantity();
    Some(format!("If the {} pod template has a memory limit, make it at least {limit}.", pod.role))
}
