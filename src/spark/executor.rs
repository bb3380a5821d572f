//! An executor's JVM, as the entrypoint of Spark's image starts it.

use super::env::Env;
use super::jvm::Jvm;
use super::settings::Read;
use super::{Settings, Version, keys, values};
use crate::amount::spark_size::Bare;
use crate::amount::{Amount, Cores, Memory};
use crate::workload::{Origin, Place, Pod, Problems, Source};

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

/// The off-heap memory of whichever JVM runs the tasks. It is unset unless it is enabled.
pub fn off_heap(settings: &Settings, version: Version, problems: &mut Problems) -> Read<Memory> {
    match settings.read(keys::OFF_HEAP_ENABLED, problems, values::boolean).value_or(false) {
        Some(true) => {}
        Some(false) => return Read::Unset,
        None => return Read::Unknown,
    }
    let too_small =
        || values::reject("off-heap memory is enabled, so Spark needs at least 1m of it", "1g");
    let size = settings.read(keys::OFF_HEAP_SIZE, problems, |text| {
        let size = values::size(text, Bare::Bytes, version)?;
        if size.units() > 0 { Ok(size) } else { Err(too_small()) }
    });
    size.or_else(|| {
        let unset = Origin::new(Source::Omitted, settings.place(keys::OFF_HEAP_SIZE));
        let rejection = too_small().in_doubt(settings.has_unseen_defaults);
        problems.accept(unset, None, Err(rejection)).into()
    })
}
