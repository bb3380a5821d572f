//! A pod on its own. Only what it states is judged.

use super::command::{self, Launched, Started};
use super::worker;
use crate::amount::{Amount, Memory};
use crate::manifest::{Container, PodManifest};
use crate::spark::container::{Site, SparkContainer};
use crate::spark::driver::{self, DriverJvm};
use crate::spark::env::{Budget, Env};
use crate::spark::launcher::Purpose;
use crate::spark::settings::Read;
use crate::spark::spark_container::{self, is_cluster_mode};
use crate::spark::{Version, executor, keys, values};
use crate::workload::{
    Amounts, Carrier, Limit, Origin, Overhead, Place, Pod, Role, Sizing, Source, Stage, Unreadable,
};

/// The `spark-role` of the pod that Kubeflow's operator makes for a `SparkConnect`.
const CONNECT_SERVER: &str = "connect-server";
/// Of the containers that may run a driver, only the likeliest are read in full.
const MAX_CANDIDATES: usize = 16;

/// What findings and fixes name, in a pod that Spark built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terms {
    /// Spark's settings, such as `spark.executor.memory`.
    Submitter,
    /// The pod's own fields, such as `resources.limits.memory`.
    Fields,
}

pub fn read(manifest: &PodManifest, terms: Terms) -> Option<Pod> {
    read_at(manifest, &Site::Pod, terms)
}

/// A driver or an executor, at a cost that suits every event of a watch. It is what [`read`] gives
/// in the submitter's terms, but a driver that a script starts has no heap and no cores.
pub fn read_without_scripts(manifest: &PodManifest) -> Option<Pod> {
    let pod = spark_container::find(manifest).map(|(role, index)| {
        let container = SparkContainer { manifest, index, site: &Site::Pod };
        read_built(container, role, Terms::Submitter).unwrap_or_else(|| {
            match read_client_driver(container, &Budget::without_scripts()) {
                (_, Purpose::Unknown) => container.read(role, Stage::Actual),
                (pod, _) => pod,
            }
        })
    });
    with_labels(pod, manifest.metadata.role()?, manifest, &Site::Pod)
}

/// An executor of which only the size is remembered.
pub fn executor_of_size(size: Amounts) -> Pod {
    let (keys, mut pod) = (keys::of(Role::Executor), Pod::new(Role::Executor, Stage::Actual));
    let setting = |key| Origin::at(Place::conf(key));
    let field = |path: &'static str| Origin::at(Place::Field(path.into()));
    pod.cores = size.cores.map(|cores| setting(keys.cores).of(cores));
    pod.heap = size.heap.map(|heap| setting(keys.memory).of(heap));
    pod.cpu.request = size.cpu_request.map(|cpu| setting(keys.cpu_request).of(cpu));
    pod.cpu.limit = size.cpu_limit.map_or(Limit::Absent(Place::conf(keys.cpu_limit)), |cpu| {
        Limit::Set(setting(keys.cpu_limit).of(cpu))
    });
    pod.memory.request = size.memory_request.map(|it| field(Memory::REQUEST_FIELD).of(it));
    if let Some(limit) = size.memory_limit {
        pod.memory.limit = Limit::Set(field(Memory::LIMIT_FIELD).of(limit));
    }
    use_spark_terms(&mut pod);
    if let Some(sizing) = &mut pod.sizing {
        (sizing.heap, sizing.sets_limit) = (size.heap, size.memory_request == size.memory_limit);
    }
    pod
}

pub(super) fn read_at(manifest: &PodManifest, site: &Site, terms: Terms) -> Option<Pod> {
    let (role, pod) = match &*manifest.metadata.labels.spark_role {
        "worker" => (Role::Worker, read_worker(manifest, site)),
        CONNECT_SERVER => (Role::Driver, read_driver(manifest, site, terms)),
        _ => match manifest.metadata.role()? {
            Role::Driver => (Role::Driver, read_driver(manifest, site, terms)),
            role => {
                let at = |(_, index)| SparkContainer { manifest, index, site };
                let container = spark_container::find(manifest).map(at);
                (role, container.and_then(|container| read_built(container, role, terms)))
            }
        },
    };
    with_labels(pod, role, manifest, site)
}

/// Adds what the labels say. `pod` is `None` if no container was found to run Spark.
fn with_labels(pod: Option<Pod>, role: Role, manifest: &PodManifest, site: &Site) -> Option<Pod> {
    // Spark's container may be in a part that was not read.
    let mut pod = pod.or_else(|| {
        let mut pod = Pod::new(role, Stage::Actual);
        pod.problems
            .unreadable
            .push(Unreadable::over_limit(site.part(), manifest.exceeded_limit()?));
        Some(pod)
    })?;
    pod.profile = manifest.metadata.profile();
    pod.hands_off = manifest.metadata.is_server();
    pod.launched_by_kubeflow = !manifest.metadata.labels.launched_by_kubeflow.is_empty();
    Some(pod)
}

fn read_worker(manifest: &PodManifest, site: &Site) -> Option<Pod> {
    let budget = Budget::default();
    (0..manifest.spec.containers.len()).find_map(|index| {
        let container = SparkContainer { manifest, index, site };
        let mut scratch = Pod::new(Role::Worker, Stage::Actual);
        let started = command::read(container, &mut scratch, &budget);
        let mut pod = worker::read(container, &started, &budget)?;
        pod.problems.append(scratch.problems);
        Some(Pod { stage: Stage::Actual, ..pod })
    })
}

/// Where Spark did not build the pod, its commands tell which container runs the driver.
fn read_driver(manifest: &PodManifest, site: &Site, terms: Terms) -> Option<Pod> {
    let at = |index| SparkContainer { manifest, index, site };
    let mut candidates = spark_container::driver_candidates(manifest).map(at).peekable();
    read_built(*candidates.peek()?, Role::Driver, terms).or_else(|| {
        let budget = Budget::default();
        let scored = candidates.take(MAX_CANDIDATES).filter_map(|container| {
            let (pod, purpose) = read_client_driver(container, &budget);
            let score = spark_container::driver_evidence(container.get()?, purpose);
            (score > 0).then_some((score, pod))
        });
        scored.max_by_key(|(score, pod)| (*score, pod.container)).map(|(_, pod)| pod)
    })
}

/// `None` if Spark did not build the container, as for a driver in client mode.
fn read_built(spark: SparkContainer, role: Role, terms: Terms) -> Option<Pod> {
    let container = spark.get().filter(|it| role == Role::Executor || is_cluster_mode(it))?;
    let mut pod = spark.read(role, Stage::Actual);
    if terms == Terms::Submitter {
        use_spark_terms(&mut pod);
    }
    if role == Role::Executor {
        read_executor(&mut pod, container);
    } else if terms == Terms::Submitter {
        // Its heap and cores are in a ConfigMap that does not exist yet. The gate judges them.
        name_driver_settings(&mut pod);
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
        overhead: Overhead::Unknown,
        sets_limit: true,
    });
}

/// Names the settings that may have given the driver its CPU. The pod does not say which one did.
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

fn read_executor(pod: &mut Pod, container: &Container) {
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
    let budget = Budget::default();
    let env = Env::of(container, &origin, &budget);
    executor::read_jvm(pod, &env, Read::Unset, Read::Unset);

    for name in [keys::EXECUTOR_CORES_VAR, keys::EXECUTOR_MEMORY_VAR] {
        if env.open && env.position(name).is_none() {
            pod.problems
                .unreadable
                .push(Unreadable::new(Place::Env(name), values::MAY_BE_IN_ENV_FROM));
        }
    }
    if let Some((sizing, heap)) = pod.sizing.as_mut().zip(pod.heap.as_ref()) {
        sizing.heap = Some(heap.value).filter(|_| heap.origin.place == sizing.heap_place);
    }
}

/// A script may start several drivers in turn. The one that is likeliest to fail stands for them.
fn read_client_driver(container: SparkContainer, budget: &Budget) -> (Pod, Purpose) {
    let mut pod = container.read(Role::Driver, Stage::Actual);
    let Started { launched, purpose, .. } = command::read(container, &mut pod, budget);
    let read = |Launched { command, exported, .. }: &Launched| {
        let mut pod = pod.clone();
        // No label says which Spark is in the image, and the newest rejects the least.
        let (settings, version) = (&command.settings, Version::NEWEST);
        let driver = DriverJvm { settings, version, is_daemon: command.program.is_daemon() };
        container.with_env(exported, budget, |env| driver.read_stated(&mut pod, env));
        pod
    };
    let with_minimum = |launched: &Launched| Pod {
        min_heap: driver::min_heap(&launched.command.settings),
        ..read(launched)
    };
    let drivers = launched.iter().filter(|it| it.starts_driver_here()).map(with_minimum);
    let need = |pod: &Pod| (pod.problems.invalid.len(), pod.heap.as_ref().map(|heap| heap.value));
    (drivers.max_by_key(need).unwrap_or_else(|| read(&Launched::default())), purpose)
}
