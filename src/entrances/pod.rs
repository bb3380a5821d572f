//! A pod on its own. Only what it states is judged.

use crate::amount::Memory;
use crate::manifest::{Container, PodManifest};
use crate::spark::container::{Site, SparkContainer};
use crate::spark::env::Env;
use crate::spark::launcher::{self, Command};
use crate::spark::settings::Read;
use crate::spark::{driver, executor, keys, values};
use crate::workload::{Carrier, Limit, Origin, Place, Pod, Role, Sizing, Stage, Unreadable};

const BIND_ADDRESS_VAR: &str = "SPARK_DRIVER_BIND_ADDRESS";
const PYSPARK_ARGS_VAR: &str = "PYSPARK_SUBMIT_ARGS";

/// A launcher and its flags come first, and the application may take any number after them.
const MAX_WORDS: usize = 5000;

/// Whether fixes should be for the pod's own fields, even where Spark wrote them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terms {
    Submitter,
    Fields,
}

/// The index of the Spark container, if this is a driver or an executor and has one.
pub fn find(manifest: &PodManifest) -> Option<(Role, usize)> {
    let role = manifest.metadata.role()?;
    let evidence = match role {
        Role::Driver => driver_evidence,
        Role::Executor => executor_evidence,
    };
    let scored = manifest.spec.containers.iter().map(evidence).enumerate();
    // Spark puts its container after the template's sidecars, so the last wins a tie.
    let (index, _) = scored.filter(|&(_, score)| score > 0).max_by_key(|&(_, score)| score)?;
    Some((role, index))
}

/// Injectors copy variables into sidecars, so one name alone does not settle it.
fn executor_evidence(container: &Container) -> usize {
    if !container.env.iter().any(|var| var.name.starts_with("SPARK_EXECUTOR_")) {
        return 0;
    }
    let names = [
        keys::EXECUTOR_CORES_VAR,
        keys::EXECUTOR_MEMORY_VAR,
        "SPARK_EXECUTOR_ID",
        "SPARK_DRIVER_URL",
    ];
    let started_as_one = container.args.iter().any(|arg| &**arg == "executor");
    names.into_iter().filter(|name| container.has_var(name)).count() + usize::from(started_as_one)
}

fn driver_evidence(container: &Container) -> usize {
    let command = launcher::find(words(container).map(Into::into));
    // A container that submits in cluster mode starts its driver somewhere else.
    if command.as_ref().is_some_and(|command| !command.starts_driver_here()) {
        return 0;
    }
    let stated = [keys::DRIVER_MEMORY_VAR, keys::DRIVER_CORES_VAR, PYSPARK_ARGS_VAR];
    let clues = [
        is_cluster_mode(container),
        command.is_some(),
        container.has_var(BIND_ADDRESS_VAR),
        stated.into_iter().any(|name| container.has_var(name)),
    ];
    // Each clue outweighs all of those after it.
    clues.into_iter().fold(0, |score, clue| score * 2 + usize::from(clue))
}

fn words(container: &Container) -> impl Iterator<Item = &str> {
    container.command.iter().chain(container.args.iter()).take(MAX_WORDS).map(|word| &**word)
}

fn is_cluster_mode(container: &Container) -> bool {
    container.has_var(BIND_ADDRESS_VAR)
        && container.args.first().is_some_and(|arg| &**arg == "driver")
}

pub fn read(manifest: &PodManifest, terms: Terms) -> Option<Pod> {
    let (role, index) = find(manifest)?;
    let spark = SparkContainer { manifest, index, site: &Site::Pod };
    let container = spark.get()?;
    let mut pod = spark.read(role, Stage::Actual);
    let built_by_spark = role == Role::Executor || is_cluster_mode(container);
    if built_by_spark && terms == Terms::Submitter {
        use_spark_terms(&mut pod);
    }
    match role {
        Role::Executor => read_executor(&mut pod, manifest, container),
        // Its heap and cores are in a ConfigMap that does not exist yet. The gate judges them.
        Role::Driver if built_by_spark && terms == Terms::Submitter => {
            name_driver_settings(&mut pod);
        }
        Role::Driver if built_by_spark => {}
        Role::Driver => read_client_driver(&mut pod, container),
    }
    Some(pod)
}

fn use_spark_terms(pod: &mut Pod) {
    let keys = keys::of(pod.role);
    if let Some(request) = &mut pod.cpu.request {
        request.origin.place = Place::conf(keys.cpu_request);
    }
    match &mut pod.cpu.limit {
        Limit::Set(limit) => limit.origin.place = Place::conf(keys.cpu_limit),
        Limit::Absent(place) => *place = Place::conf(keys.cpu_limit),
        Limit::Unknown => {}
    }
    for volume in &mut pod.tmpfs {
        if volume.name.starts_with(keys::LOCAL_DIR_PREFIX) && volume.size.is_none() {
            volume.switch_off = Some(Place::conf(keys::TMPFS).set("false"));
        }
    }
    pod.sizing = matches!(pod.memory.limit, Limit::Set(_)).then(|| Sizing {
        heap_place: Place::conf(keys.memory),
        overhead_place: Place::conf(keys.overhead),
        heap: None,
        extras: Memory::default(),
        standard_overhead: false,
    });
}

/// The submitter never saw the pod's fields, and the pod does not say which setting filled them.
fn name_driver_settings(pod: &mut Pod) {
    let keys = &keys::DRIVER;
    if let Some(request) = &mut pod.cpu.request {
        request.origin.name = format!("{}, unless {} is set", keys.cores, keys.cpu_request).into();
    }
    if let Limit::Set(limit) = &mut pod.cpu.limit
        && limit.origin.name.starts_with("resources.")
    {
        limit.origin.name = format!("{} or the pod template", keys.cpu_limit).into();
    }
}

fn read_executor(pod: &mut Pod, manifest: &PodManifest, container: &Container) {
    let origin = |name: &'static str, index: usize| {
        // Spark writes each of its own variables once, and `spark.executorEnv` after them.
        let first = container.env[..index].iter().all(|var| &*var.name != name);
        let place = match name {
            keys::EXECUTOR_CORES_VAR if first => Place::conf(keys::EXECUTOR.cores),
            keys::EXECUTOR_MEMORY_VAR if first => Place::conf(keys::EXECUTOR.memory),
            _ => Place::Conf([keys::EXECUTOR.env_prefix, name].concat().into()),
        };
        Origin::new(name, place).carried_by(Carrier::Env(name))
    };
    let env = Env::of(container, &origin);
    executor::read_jvm(pod, &env, Read::Unset, Read::Unset);

    for name in [keys::EXECUTOR_CORES_VAR, keys::EXECUTOR_MEMORY_VAR] {
        if env.open && env.position(name).is_none() {
            pod.problems
                .unreadable
                .push(Unreadable::new(name, "it may come from a Secret or ConfigMap in envFrom"));
        }
    }
    if let Some((sizing, heap)) = pod.sizing.as_mut().zip(pod.heap.as_ref()) {
        sizing.heap = Some(heap.value).filter(|_| heap.origin.place == sizing.heap_place);
    }
    let profile = manifest.metadata.labels.spark_exec_resourceprofile_id.as_deref();
    pod.custom_profile = profile.is_some_and(|id| id != "0");
}

fn read_client_driver(pod: &mut Pod, container: &Container) {
    let origin = |name, _| Origin::at(Place::Env(name)).carried_by(Carrier::Env(name));
    let env = Env::of(container, &origin);
    let words: Vec<_> = words(container).map(|word| env.expand_word(word, pod)).collect();
    let expanded = words.iter().any(|word| matches!(word, std::borrow::Cow::Owned(_)));
    let (command, literal) = match launcher::find(words.into_iter()) {
        Some(command) => (Some(command), !expanded),
        None => match env.get(PYSPARK_ARGS_VAR, pod) {
            Some(value) => {
                (value.text.as_deref().map(Command::from_shell_words), value.is_literal())
            }
            None => (None, true),
        },
    };
    let has_command = command.is_some();
    let args_unreadable = !has_command && container.has_var(PYSPARK_ARGS_VAR);
    let Command { settings, properties_files, .. } = command.unwrap_or_default();
    // What was not read might set the heap, and it would beat the variable.
    let partial = args_unreadable || !properties_files.is_empty();

    let mut cores = settings.read(keys::DRIVER.cores, &mut pod.problems, values::cores);
    let mut heap = settings.read(keys::DRIVER.memory, &mut pod.problems, values::jvm_heap);
    for invalid in pod.problems.invalid.iter_mut().filter(|_| !literal) {
        invalid.text = None;
    }
    cores = cores.or_else(|| env.read(keys::DRIVER_CORES_VAR, pod, values::cores));
    if partial {
        heap = heap.or_else(|| Read::Unknown);
    } else if has_command {
        pod.min_heap = driver::min_heap(&settings);
    }
    pod.cores = cores.known();
    driver::read_jvm(pod, &settings, &env, heap, None);
}
