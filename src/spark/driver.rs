//! A driver's JVM, as Spark's launcher starts it.

use super::env::Env;
use super::jvm::Jvm;
use super::settings::Read;
use super::{Settings, keys, master, values};
use crate::amount::spark_size::{self, Bare};
use crate::amount::{Amount, Memory};
use crate::workload::{Pod, Sourced};

pub const DEFAULT_HEAP: Memory = Memory::mib(1024);

/// Reads the heap: `from_settings`, else `SPARK_DRIVER_MEMORY`, else `default`, then the overrides.
pub fn read_jvm(
    pod: &mut Pod,
    settings: &Settings,
    env: &Env,
    from_settings: Read<Memory>,
    default: Option<Sourced<Memory>>,
) {
    let from_env = |pod: &mut Pod| {
        // The launcher passes over an empty variable.
        let blank = env
            .peek(keys::DRIVER_MEMORY_VAR, pod)
            .is_some_and(|value| value.text.as_deref() == Some(""));
        if blank { Read::Unset } else { env.read(keys::DRIVER_MEMORY_VAR, pod, values::jvm_heap) }
    };
    let heap = from_settings.or_else(|| from_env(pod)).or_else(|| default.into()).known();

    let mut jvm = Jvm::begin(env, pod);
    jvm.variable(env.peek("SPARK_SUBMIT_OPTS", pod), &mut pod.problems);
    jvm.set_max(heap);
    jvm.setting(settings, keys::DRIVER.default_java_options, &mut pod.problems);
    jvm.setting(settings, keys::DRIVER.java_options, &mut pod.problems);
    jvm.finish(env, pod);
    pod.local_threads = master::local_threads(settings);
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
