//! A driver's JVM, as Spark's launcher starts it.

use super::env::Env;
use super::jvm::Jvm;
use super::launcher::Program;
use super::settings::Read;
use super::{Master, Settings, Version, executor, keys, master, values};
use crate::amount::spark_size::{self, Bare};
use crate::amount::{Amount, Memory};
use crate::workload::{Pod, Sourced};

pub const DEFAULT_HEAP: Memory = Memory::mib(1024);

/// What the launcher is given, beside its variables.
#[derive(Clone, Copy)]
pub struct DriverJvm<'a> {
    pub settings: &'a Settings,
    pub version: Version,
    /// It is a Connect or Thrift server.
    pub is_daemon: bool,
}

impl DriverJvm<'_> {
    /// A driver in a container that Spark did not size. Its image may have other defaults than
    /// Spark's, so only what is stated counts.
    pub fn read_stated(self, pod: &mut Pod, env: &Env) {
        let cores = self.settings.read(keys::DRIVER.cores, &mut pod.problems, values::cores);
        pod.cores = cores.or_else(|| env.read(keys::DRIVER_CORES_VAR, pod, values::cores)).known();
        // A server's cores size no pod here, and it runs no task.
        pod.cores.take_if(|_| self.is_daemon);
        let heap = self.settings.read(keys::DRIVER.memory, &mut pod.problems, values::jvm_heap);
        self.read_jvm(pod, env, heap, None);
    }

    /// The heap is a server's `SPARK_DAEMON_MEMORY`, else `from_settings`, else
    /// `SPARK_DRIVER_MEMORY`, else `default`. JVM options may then override it.
    pub fn read_jvm(
        self,
        pod: &mut Pod,
        env: &Env,
        from_settings: Read<Memory>,
        default: Option<Sourced<Memory>>,
    ) {
        let variable = |name, pod: &mut Pod| env.read_unless_empty(name, pod, values::jvm_heap);
        let of_daemon =
            if self.is_daemon { variable(keys::DAEMON_MEMORY_VAR, pod) } else { Read::Unset };
        let heap = of_daemon
            .or_else(|| from_settings)
            .or_else(|| variable(keys::DRIVER_MEMORY_VAR, pod))
            .or_else(|| default.into());

        let mut jvm = Jvm::begin(env, pod);
        jvm.variable(env.peek("SPARK_SUBMIT_OPTS", pod), &mut pod.problems);
        jvm.set_max(heap.known());
        for key in [keys::DRIVER.default_java_options, keys::DRIVER.java_options] {
            jvm.setting(self.settings, key, |text| self.forbids(text), &mut pod.problems);
        }
        jvm.finish(env, pod);

        // With no executors, the tasks and their off-heap memory are in the driver.
        if Master::of_driver(self.settings) == Master::Local {
            pod.local_threads = master::local_threads(self.settings);
            pod.off_heap =
                executor::off_heap(self.settings, self.version, &mut pod.problems).known();
        }
    }

    fn forbids(self, java_options: &str) -> bool {
        if self.version.splits_driver_options() {
            shlex::Shlex::new(java_options).any(|word| word.starts_with("-Xmx"))
        } else {
            java_options.contains("Xmx")
        }
    }
}

/// The least heap on which Spark starts: one and a half times the memory that it reserves.
pub fn min_heap(settings: &Settings) -> Option<Memory> {
    if settings.has("spark.testing") || settings.has("spark.testing.memory") {
        return None;
    }
    let reserved = match settings.text("spark.testing.reservedMemory") {
        Some(text) => spark_size::parse(text, Bare::Bytes, false)?,
        None => Memory::mib(300),
    };
    Some(Memory::from_units(reserved.times(3).units().div_ceil(2)))
}

/// Whether a main class is that of the Connect or the Thrift server.
pub fn is_daemon(class: &str) -> bool {
    Program::of_class(class).is_some_and(Program::is_daemon)
}
