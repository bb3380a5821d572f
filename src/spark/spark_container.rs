//! Which of a pod's containers runs Spark. Nothing here parses a script.

use super::launcher::Purpose;
use super::{Language, keys};
use crate::manifest::{Container, PodManifest, Role};

const BIND_ADDRESS_VAR: &str = "SPARK_DRIVER_BIND_ADDRESS";

pub const PYSPARK_ARGS_VAR: &str = "PYSPARK_SUBMIT_ARGS";

/// What a driver in cluster mode runs.
pub struct MainProgram<'a> {
    /// Its main class, or the name of its main file.
    pub name: &'a str,
    /// `None` for a server, whose clients may use any.
    pub language: Option<Language>,
}

/// The index of the Spark container, if this is a driver or an executor and has one.
pub fn find(manifest: &PodManifest) -> Option<(Role, usize)> {
    let role = manifest.metadata.role()?;
    let index = *manifest.spark_container.get_or_init(|| likeliest(manifest, role));
    Some((role, index?))
}

fn likeliest(manifest: &PodManifest, role: Role) -> Option<usize> {
    let evidence = |container| match role {
        Role::Driver => driver_evidence(container, Purpose::guess(words(container))),
        Role::Executor => executor_evidence(container),
        Role::Worker => 0,
    };
    let scored = manifest.spec.containers.iter().map(evidence).enumerate();
    // Spark puts its container after the template's sidecars, so the last wins a tie.
    let (index, _) = scored.filter(|&(_, score)| score > 0).max_by_key(|&(_, score)| score)?;
    Some(index)
}

/// The container that [`find`] finds.
pub fn of(manifest: &PodManifest) -> Option<&Container> {
    find(manifest).map(|(_, index)| &manifest.spec.containers[index])
}

/// Spark ends a driver's arguments with `--class CLASS FILE` and the job's own.
pub fn program(driver: &PodManifest) -> Option<MainProgram<'_>> {
    let args = &of(driver).filter(|it| is_cluster_mode(it))?.args;
    let mut words = args.iter().map(|word| &**word).skip_while(|&word| word != "--class").skip(1);
    let (class, file) = (words.next()?, words.next().and_then(|path| path.rsplit('/').next()));
    let (name, language) = match class {
        "org.apache.spark.deploy.PythonRunner" => (file?, Some(Language::Python)),
        "org.apache.spark.deploy.RRunner" => (file?, Some(Language::R)),
        _ if class.ends_with("SparkConnectServer") => (class, None),
        _ => (class, Some(Language::Jvm)),
    };
    Some(MainProgram { name, language })
}

/// The containers that may run a driver, whatever the pod's labels say. The likeliest is first.
pub fn driver_candidates(manifest: &PodManifest) -> impl Iterator<Item = usize> {
    let scored = manifest.spec.containers.iter().enumerate().filter_map(|(index, container)| {
        let purpose = Purpose::guess(words(container));
        let score = driver_evidence(container, purpose);
        (score > 0 || purpose != Purpose::Other).then_some((score, index))
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    scored.into_iter().rev().map(|(_, index)| index)
}

/// Whether Spark runs in the pod or is going to, and the pod is not being deleted.
pub fn is_live(manifest: &PodManifest) -> bool {
    let container = of(manifest).map_or("", |container| &container.name);
    manifest.metadata.deletion_timestamp.is_empty() && !manifest.status.has_stopped(container)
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

/// How likely the container is to run the driver. At 0 it does not.
pub fn driver_evidence(container: &Container, purpose: Purpose) -> usize {
    if purpose == Purpose::Submits && !is_cluster_mode(container) {
        return 0;
    }
    let stated = [keys::DRIVER_MEMORY_VAR, keys::DRIVER_CORES_VAR, PYSPARK_ARGS_VAR];
    let clues = [
        is_cluster_mode(container),
        purpose == Purpose::RunsDriver,
        container.has_var(BIND_ADDRESS_VAR),
        stated.into_iter().any(|name| container.has_var(name)),
        purpose == Purpose::Unknown,
    ];
    // Each clue outweighs all of those after it.
    clues.into_iter().fold(0, |score, clue| score * 2 + usize::from(clue))
}

pub fn words(container: &Container) -> impl Iterator<Item = &str> + Clone {
    container.command.iter().chain(container.args.iter()).map(|word| &**word)
}

pub fn is_cluster_mode(container: &Container) -> bool {
    container.has_var(BIND_ADDRESS_VAR)
        && container.args.first().is_some_and(|arg| &**arg == "driver")
}
