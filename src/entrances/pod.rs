//! A pod on its own. Only what it states is judged.

use crate::amount::Memory;
use crate::manifest::{Container, PodManifest};
use crate::spark::container::{Site, SparkContainer};
use crate::spark::env::Env;
use crate::spark::launcher::{self, Command};
use crate::spark::settings::Read;
use crate::spark::spark_container::{PYSPARK_ARGS_VAR, find, is_cluster_mode, words};
use crate::spark::{driver, executor, keys, values};
use crate::workload::{
    Carrier, Limit, Origin, Place, Pod, Role, Sizing, Source, Stage, Unreadable,
};

/// Whether fixes should be for the pod's own fields, even where Spark wrote them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terms {
    Submitter,
    Fields,
}

pub fn read(manifest: &PodManifest, terms: Terms) -> Option<Pod> {
    let (role, index) = find(manifest)?;
    let spark = SparkContainer { manifest, index, site: &Site::Pod };
    let container = spark.get()?;
    let mut pod = spark.read(role, Stage::Actual);
    pod.launched_by_kubeflow = !manifest.metadata.labels.launched_by_kubeflow.is_empty();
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
        request.origin.override_at(Place::conf(keys.cpu_request));
    }
    match &mut pod.cpu.limit {
        Limit::Set(limit) => limit.origin.override_at(Place::conf(keys.cpu_limit)),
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
    if let Some(request) = &mut pod.cpu.request {
        request.origin.source = Source::CoresOrPlace(keys::DRIVER.cores);
    }
    if let Limit::Set(limit) = &mut pod.cpu.limit
        && matches!(limit.origin.source, Source::StatedAt(_))
    {
        limit.origin.source = Source::PlaceOrTemplate;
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
        Origin::new(Source::StatedAt(Place::Env(name)), place).carried_by(Carrier::Env(name))
    };
    let env = Env::of(container, &origin);
    executor::read_jvm(pod, &env, Read::Unset, Read::Unset);

    for name in [keys::EXECUTOR_CORES_VAR, keys::EXECUTOR_MEMORY_VAR] {
        if env.open && env.position(name).is_none() {
            pod.problems.unreadable.push(Unreadable::new(
                Place::Env(name),
                "it may come from a Secret or ConfigMap in envFrom",
            ));
        }
    }
    if let Some((sizing, heap)) = pod.sizing.as_mut().zip(pod.heap.as_ref()) {
        sizing.heap = Some(heap.value).filter(|_| heap.origin.place == sizing.heap_place);
    }
    pod.profile = manifest.metadata.profile();
    pod.custom_profile = pod.profile != 0;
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
    if !literal {
        for invalid in &mut pod.problems.invalid {
            invalid.text = None;
        }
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
