//! An executor's JVM, as the entrypoint of Spark's image starts it.

use super::env::Env;
use super::jvm::Jvm;
use super::settings::Read;
use super::{keys, values};
use crate::amount::{Cores, Memory};
use crate::workload::{Place, Pod};

/// Reads the cores and the heap. Those that are not given come from the variables.
pub fn read_jvm(pod: &mut Pod, env: &Env, cores: Read<Cores>, heap: Read<Memory>) {
    pod.cores = cores.or_else(|| env.read(keys::EXECUTOR_CORES_VAR, pod, values::cores)).known();
    let heap = heap.or_else(|| env.read(keys::EXECUTOR_MEMORY_VAR, pod, values::jvm_heap)).known();

    let mut jvm = Jvm::begin(env, pod);
    let options = env
        .vars
        .iter()
        .filter(|var| var.value.starts_with("-X") && var.name.starts_with("SPARK_JAVA_OPT_"));
    let options: Vec<&str> = options.map(|var| &*var.value).collect();
    jvm.options(
        &options.join(" "),
        &Place::conf(keys::EXECUTOR.java_options),
        true,
        &mut pod.problems,
    );
    jvm.set_initial(heap.clone());
    jvm.set_max(heap);
    jvm.finish(env, pod);
}
