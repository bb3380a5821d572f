//! The pods that a version of Spark will build for a job.

mod converted_sizes;
mod ignored;
mod memory;
mod pod_builder;
mod scale;

use self::memory::Extras;
use self::pod_builder::PodBuilder;
use super::jvm::Jvm;
use super::settings::Read;
use super::submission::Launch;
use super::{Master, Submission, Version, driver, executor, keys, values};
use crate::amount::{Cores, Cpu, Memory};
use crate::namespace::Namespace;
use crate::workload::{
    Invalid, Limit, Origin, Part, Pod, Problems, Role, Scale, Source, Sourced, Stage, Unreadable,
    Workload,
};

const DEFAULT_EXECUTOR_HEAP: Memory = Memory::mib(1024);

/// One job, on one version, in one namespace.
#[derive(Clone, Copy)]
struct Forecast<'a> {
    submission: &'a Submission,
    version: Version,
    namespace: &'a Namespace,
    master: Master,
}

impl Submission {
    pub fn forecast(&self, version: Version, namespace: &Namespace) -> Workload {
        let master = Master::of_driver(&self.settings);
        let forecast = Forecast { submission: self, version, namespace, master };
        let mut workload = Workload {
            pods: vec![forecast.driver()],
            scale: None,
            whole: true,
            problems: self.problems.clone(),
        };

        // A driver pod that uses another cluster manager has executors, but they are not ours.
        let has_executors = match master {
            Master::Kubernetes => true,
            Master::Local => false,
            Master::Standalone | Master::Mesos | Master::Other => !forecast.in_cluster_mode(),
        };
        if has_executors {
            let scale = forecast.scale(&mut workload.problems);
            if !matches!(&scale, Scale::Executors(count) if count.value == 0) {
                workload.pods.push(forecast.executor());
            }
            workload.scale = Some(scale);
        }
        if master == Master::Mesos && !version.has_mesos() {
            let reason = format!("Spark {version} cannot run on Mesos");
            workload
                .problems
                .invalid
                .push(Invalid::new(self.settings.origin(keys::MASTER), reason));
        }
        workload.problems.ignored = forecast.ignored_settings();
        self.excuse_converted_sizes(&mut workload);
        workload
    }
}

impl Forecast<'_> {
    fn in_cluster_mode(self) -> bool {
        !matches!(self.submission.launch, Launch::Client(_))
    }

    fn driver(self) -> Pod {
        let settings = &self.submission.settings;
        let builder = PodBuilder::new(self.submission, Role::Driver, &[]);
        let mut pod = builder.pod();
        pod.cores =
            settings.read_or(keys::DRIVER.cores, Cores::ONE, &mut pod.problems, values::cores);
        pod.min_heap = driver::min_heap(settings);
        let heap = settings.read(keys::DRIVER.memory, &mut pod.problems, |text| {
            if self.in_cluster_mode() {
                values::pod_heap(text, self.version)?;
            }
            values::jvm_heap(text)
        });
        let default = settings.origin(keys::DRIVER.memory).of(driver::DEFAULT_HEAP);

        if let Launch::Client(container) = &self.submission.launch {
            pod.cpu.limit = container.cpu.clone().map_or(Limit::Unknown, Limit::Set);
            pod.memory.limit = container.memory.clone().map_or(Limit::Unknown, Limit::Set);
        } else {
            let sized = heap.clone().value_or(default.value).map(Memory::round_down);
            let as_built = pod.clone();
            self.size(&mut pod, sized, &Extras::default());
            builder.finish(&mut pod, self.namespace);
            if pod.stage == Stage::Actual {
                keep_actual_resources(&mut pod, as_built);
            }
        }
        builder.with_env(|env| driver::read_jvm(&mut pod, settings, env, heap, Some(default)));
        pod
    }

    fn executor(self) -> Pod {
        let settings = &self.submission.settings;
        let mut problems = Problems::default();
        let cores = match self.master {
            // Without the setting, an executor takes all that its worker offers.
            Master::Standalone | Master::Mesos => {
                settings.read(keys::EXECUTOR.cores, &mut problems, values::cores).known()
            }
            _ => settings.read_or(keys::EXECUTOR.cores, Cores::ONE, &mut problems, values::cores),
        };
        let heap =
            settings.read_or(keys::EXECUTOR.memory, DEFAULT_EXECUTOR_HEAP, &mut problems, |text| {
                let sized = values::pod_heap(text, self.version)?;
                if self.version.respells_executor_heap() {
                    Ok(sized)
                } else {
                    values::jvm_heap(text)
                }
            });
        let task_cpus = self.task_cpus(cores.as_ref(), &mut problems);
        let extras = self.extras(&mut problems);
        let slots = self.task_slots(cores.clone(), task_cpus, &mut problems);

        let own_vars = [
            (keys::EXECUTOR_CORES_VAR, slots.as_ref().map(|cores| cores.value.0.to_string())),
            (
                keys::EXECUTOR_MEMORY_VAR,
                heap.as_ref().map(|heap| format!("{}m", heap.value.whole_mib())),
            ),
        ];
        let builder = PodBuilder::new(self.submission, Role::Executor, &own_vars);
        let mut pod = if self.master == Master::Kubernetes {
            builder.pod()
        } else {
            Pod::new(Role::Executor, Stage::NoPod)
        };
        pod.problems.append(problems);
        pod.cores = cores;
        pod.task_cpus = task_cpus;
        pod.min_heap = driver::min_heap(settings);
        if pod.stage == Stage::Forecast {
            self.size(&mut pod, heap.as_ref().map(|heap| heap.value.round_down()), &extras);
            builder.finish(&mut pod, self.namespace);
        }
        (pod.off_heap, pod.pyspark) = (extras.off_heap, extras.pyspark);

        for key in [keys::EXECUTOR.default_java_options, keys::EXECUTOR.java_options] {
            // They come before Spark's own -Xmx, so they can only be wrong, and never win.
            Jvm::default().setting(settings, key, &mut pod.problems);
        }
        let slots =
            if builder.overrides(keys::EXECUTOR_CORES_VAR) { Read::Unset } else { slots.into() };
        let heap =
            if builder.overrides(keys::EXECUTOR_MEMORY_VAR) { Read::Unset } else { heap.into() };
        builder.with_env(|env| executor::read_jvm(&mut pod, env, slots, heap));
        pod
    }

    fn task_cpus(self, cores: Option<&Sourced<Cores>>, problems: &mut Problems) -> Option<Cpu> {
        let read = self.submission.settings.read(keys::TASK_CPUS, problems, |text| {
            let cpus = values::task_cpus(text, self.version)?;
            match cores.filter(|cores| cores.value.cpu() < cpus) {
                Some(cores) => Err(values::reject(
                    format!("no task fits in an executor's {cores}"),
                    cores.value.0.to_string(),
                )),
                None => Ok(cpus),
            }
        });
        read.value_or(Cores::ONE.cpu())
    }

    /// In recovery mode an executor keeps its CPUs and runs one task.
    fn task_slots(
        self,
        cores: Option<Sourced<Cores>>,
        task_cpus: Option<Cpu>,
        problems: &mut Problems,
    ) -> Option<Sourced<Cores>> {
        let settings = &self.submission.settings;
        if self.version.has_recovery_mode()
            && settings.read(keys::RECOVERY_MODE, problems, values::boolean).value_or(false)?
        {
            return Some(Origin::at(settings.place(keys::TASK_CPUS)).of(task_cpus?.whole_above()));
        }
        cores
    }

    /// Spark overwrites a template's CPU request and memory, and its CPU limit only when told to.
    fn size(self, pod: &mut Pod, heap: Option<Memory>, extras: &Extras) {
        let (settings, keys) = (&self.submission.settings, keys::of(pod.role));
        if settings.text(keys.excluded_steps).is_some_and(|steps| steps.contains(".Basic")) {
            let why = format!("{} leaves it to a step that is not Spark's", keys.excluded_steps);
            pod.problems.unreadable.push(Unreadable::new(Part::PodSize(pod.role), why));
            (pod.cpu, pod.memory, pod.template_limit) = Default::default();
            return;
        }
        let mut cpu =
            |key| settings.read(key, &mut pod.problems, |text| values::quantity::<Cpu>(text, "1"));
        let (request, limit) = (cpu(keys.cpu_request), cpu(keys.cpu_limit));
        let from_cores = |cores: &Sourced<Cores>| {
            Origin::new(
                Source::Cores(Box::new(cores.origin.clone())),
                settings.place(keys.cpu_request),
            )
            .of(cores.value.cpu())
        };
        pod.cpu.request = request.or_else(|| pod.cores.as_ref().map(from_cores).into()).known();

        let place = settings.place(keys.cpu_limit);
        pod.cpu.limit = match (limit, std::mem::take(&mut pod.cpu.limit)) {
            (Read::Set(limit), _) => Limit::Set(limit),
            (Read::Unset, Limit::Set(mut limit)) => {
                limit.origin.override_at(place);
                Limit::Set(limit)
            }
            (Read::Unset, Limit::Absent(_)) => Limit::Absent(place),
            (Read::Unknown, _) | (Read::Unset, Limit::Unknown) => Limit::Unknown,
        };
        self.size_memory(pod, heap, extras);
    }
}

/// The pod exists, so its resources are facts. The forecast explains those that it got right.
fn keep_actual_resources(pod: &mut Pod, actual: Pod) {
    let cpu = actual.cpu.container();
    if pod.cpu.container().request != cpu.request {
        pod.cpu.request = actual.cpu.request;
    }
    if pod.cpu.container().limit != cpu.limit {
        pod.cpu.limit = actual.cpu.limit;
    }
    if pod.memory.container().limit != actual.memory.container().limit {
        pod.memory.limit = actual.memory.limit;
        pod.sizing = None;
    }
    pod.memory.request = actual.memory.request;
}
