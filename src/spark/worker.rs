//! What a standalone worker offers. Its flags beat its variables.

use super::env::Env;
use super::settings::Read;
use super::values::{self, Parsed};
use super::{Settings, driver, keys};
use crate::workload::{Offer, Origin, Place, Pod, Source, Unreadable};

pub const CORES_VAR: &str = "SPARK_WORKER_CORES";
pub const MEMORY_VAR: &str = "SPARK_WORKER_MEMORY";
const INSTANCES_VAR: &str = "SPARK_WORKER_INSTANCES";

/// Only stated cores are read. By default a worker offers its CPU limit, rounded up, which is no fault.
pub fn read(pod: &mut Pod, env: &Env, args: &[String]) {
    pod.cores = stated(pod, env, args, ["--cores", "-c"], CORES_VAR, values::cores).known();
    let memory = stated(pod, env, args, ["--memory", "-m"], MEMORY_VAR, values::offered_memory);
    let heap = env.read_unless_empty(keys::DAEMON_MEMORY_VAR, pod, values::jvm_heap);
    pod.heap = heap.clone().known();

    let place = |name| (env.origin)(name, 0).place;
    let default_heap = Origin::new(Source::SparkDefault, place(keys::DAEMON_MEMORY_VAR));
    let own_heap = heap.or_else(|| Read::Set(default_heap.of(driver::DEFAULT_HEAP))).known();
    let mut unreadable =
        |name, why| pod.problems.unreadable.push(Unreadable::new(place(name), why));
    let stated = match memory {
        Read::Set(memory) => Some(memory),
        Read::Unset if env.open => return unreadable(MEMORY_VAR, values::MAY_BE_IN_ENV_FROM),
        Read::Unset => None,
        Read::Unknown => return,
    };
    if env.position(INSTANCES_VAR).is_some_and(|index| &*env.vars[index].value != "1") {
        unreadable(INSTANCES_VAR, "sparkfit judges one worker in a container");
    }
    let place = stated.as_ref().map_or_else(|| place(MEMORY_VAR), |it| it.origin.place.clone());
    pod.offer = own_heap.map(|own_heap| Box::new(Offer { stated, place, own_heap }));
}

fn stated<T>(
    pod: &mut Pod,
    env: &Env,
    args: &[String],
    flags: [&'static str; 2],
    variable: &'static str,
    parse: fn(&str) -> Parsed<T>,
) -> Read<T> {
    let given = args
        .windows(2)
        .rev()
        .find_map(|pair| Some((flags.into_iter().find(|flag| *flag == pair[0])?, &pair[1])));
    let Some((flag, value)) = given else {
        return env.read_unless_empty(variable, pod, parse);
    };
    // The value may have come from a Secret, so it is never quoted.
    let mut alone = Settings::default();
    alone.is_confidential = true;
    alone.set_at(flag, Some(value), Place::Flag(flag));
    alone.read(flag, &mut pod.problems, parse)
}
