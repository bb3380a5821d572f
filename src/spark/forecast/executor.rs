//! An executor, and its pod.

use super::{Forecast, PodBuilder};
use crate::amount::{Cores, Cpu, Memory};
use crate::spark::jvm::Jvm;
use crate::spark::settings::Read;
use crate::spark::values::Parsed;
use crate::spark::{Master, driver, executor, keys, values};
use crate::workload::{Carrier, Origin, Pod, Problems, Role, Sourced, Stage};

const DEFAULT_HEAP: Memory = Memory::mib(1024);

impl Forecast<'_> {
    pub(super) fn executor(self, driver: &Pod) -> Pod {
        let settings = &self.submission.settings;
        let mut problems = Problems::default();
        let cores = self.executor_cores(driver, &mut problems);
        let heap = self.executor_heap(driver, &mut problems);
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
            self.size(
                &mut pod,
                &builder,
                heap.as_ref().map(|heap| heap.value.round_down()),
                &extras,
            );
            builder.finish(&mut pod, self.namespace);
        }
        (pod.off_heap, pod.pyspark) = (extras.off_heap, extras.pyspark);

        // Spark's own -Xmx comes after these options and wins, so they are read only for their errors.
        for (key, is_checked) in [
            (keys::EXECUTOR.default_java_options, self.version.checks_executors_default_options()),
            (keys::EXECUTOR.java_options, true),
        ] {
            let is_forbidden = |text: &str| is_checked && text.contains("-Xmx");
            Jvm::default().setting(settings, key, is_forbidden, &mut pod.problems);
        }
        let slots =
            if builder.overrides(keys::EXECUTOR_CORES_VAR) { Read::Unset } else { slots.into() };
        let heap =
            if builder.overrides(keys::EXECUTOR_MEMORY_VAR) { Read::Unset } else { heap.into() };
        builder.with_env(self.budget, |env| executor::read_jvm(&mut pod, env, slots, heap));
        pod
    }

    fn executor_cores(self, driver: &Pod, problems: &mut Problems) -> Option<Sourced<Cores>> {
        let key = keys::EXECUTOR.cores;
        let stated = self.stated(key, keys::EXECUTOR_CORES_VAR, driver, problems, values::cores);
        match self.master {
            // Without the setting, an executor takes all that its worker offers.
            Master::Standalone | Master::Mesos | Master::Unknown => stated.known(),
            _ => stated.or_else(|| self.default_of(key, Cores::ONE)).known(),
        }
    }

    fn executor_heap(self, driver: &Pod, problems: &mut Problems) -> Option<Sourced<Memory>> {
        let key = keys::EXECUTOR.memory;
        let stated = self.stated(key, keys::EXECUTOR_MEMORY_VAR, driver, problems, |text| {
            let sized = values::pod_heap(text, self.version)?;
            if self.version.respells_executor_heap() { Ok(sized) } else { values::jvm_heap(text) }
        });
        // spark-submit checks this one key of the executors' before it builds the driver.
        self.doubt_binary_size(key, problems);
        stated.or_else(|| self.default_of(key, DEFAULT_HEAP)).known()
    }

    /// spark-submit runs beside the driver, and takes a `variable` of the driver's for an absent key.
    fn stated<T>(
        self,
        key: &str,
        variable: &'static str,
        driver: &Pod,
        problems: &mut Problems,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Read<T> {
        let settings = &self.submission.settings;
        settings.read(key, problems, &parse).or_else(|| {
            // The variable may refer to the driver's resources. Its problems are reported for the executors.
            let mut driver = Pod { problems: Problems::default(), ..driver.clone() };
            let mut read = self.with_driver_env(|env| env.read(variable, &mut driver, &parse));
            problems.append(driver.problems);
            if let Read::Set(Sourced { origin, .. }) = &mut read {
                origin.override_at(settings.place(key));
                origin.carrier = Carrier::Setting;
            }
            read
        })
    }

    fn default_of<T>(self, key: &str, value: T) -> Read<T> {
        Read::Set(self.submission.settings.origin(key).of(value))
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
}
