//! A standalone worker's container.

use super::command::{Started, exported};
use crate::manifest::{Container, EnvVar};
use crate::spark::container::SparkContainer;
use crate::spark::env::Budget;
use crate::spark::launcher::Program;
use crate::spark::spark_container::words;
use crate::spark::worker::{self, CORES_VAR, MEMORY_VAR};
use crate::workload::{Pod, Role};

/// `None` unless the container runs a worker. `started` is what its command starts.
pub(super) fn read(container: SparkContainer, started: &Started, budget: &Budget) -> Option<Pod> {
    match started.standalone.iter().find(|start| start.program == Program::Worker) {
        Some(start) => Some(started_with(container, &start.args, &exported(start), budget)),
        None if !started.standalone.is_empty() || !started.launched.is_empty() => None,
        None => {
            is_set_up_as_one(container.get()?).then(|| started_with(container, &[], &[], budget))
        }
    }
}

pub(super) fn started_with(
    container: SparkContainer,
    args: &[String],
    exported: &[EnvVar],
    budget: &Budget,
) -> Pod {
    let mut pod = container.read_unbuilt(Role::Worker);
    container.with_env(exported, budget, |env| worker::read(&mut pod, env, args));
    pod
}

/// An image's own entrypoint may start the worker. Bitnami's does for `SPARK_MODE=worker`.
fn is_set_up_as_one(container: &Container) -> bool {
    let mode = ["SPARK_MODE", "SPARK_WORKLOAD"]
        .into_iter()
        .find_map(|name| EnvVar::winner(&container.env, name));
    if let Some(index) = mode {
        return &*container.env[index].value == "worker";
    }
    // A cluster's containers often share one list of variables, so those alone do not settle it.
    let mut names = words(container).take(2).chain([&*container.name]);
    let is_sized = container.has_var(CORES_VAR) || container.has_var(MEMORY_VAR);
    is_sized && names.any(|name| name.contains("worker") || name.contains("slave"))
}
