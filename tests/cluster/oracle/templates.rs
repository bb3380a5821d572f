//! Pod templates, as users write them.

use fastrand::Rng;

use super::spellings::{cpu, percent, pick};

const SIDECAR: &str = "{name: sidecar, resources: {limits: {cpu: 250m, memory: 64Mi}}}";

/// A template with a container named `main`, which may have a sidecar before or after it, or with
/// no container at all.
pub fn generate(rng: &mut Rng) -> String {
    let header = "apiVersion: v1\nkind: Pod\nspec:\n";
    if percent(rng, 8) {
        return format!("{header}  nodeSelector: {{pool: spark}}\n");
    }

    let mut main = vec!["name: main".to_owned(), resources(rng)];
    if percent(rng, 15) {
        main.push("env: [{name: SPARK_EXECUTOR_MEMORY, value: 7g}]".to_owned());
    }
    let mut volumes = String::new();
    if percent(rng, 30) {
        // A mount named `spark-local-dir-*` replaces Spark's own scratch volumes.
        let name = pick(rng, &["shm", "spark-local-dir-fast"]);
        let options = pick(rng, &["", "medium: Memory", "medium: Memory, sizeLimit: 256Mi"]);
        volumes = format!("  volumes: [{{name: {name}, emptyDir: {{{options}}}}}]\n");
        if percent(rng, 80) {
            main.push(format!("volumeMounts: [{{name: {name}, mountPath: /scratch}}]"));
        }
    }

    let main = main.join("\n    ");
    let containers = match rng.u8(..4) {
        0 => format!("{SIDECAR}\n  - {main}"),
        1 => format!("{main}\n  - {SIDECAR}"),
        _ => main,
    };
    format!("{header}  containers:\n  - {containers}\n{volumes}")
}

fn resources(rng: &mut Rng) -> String {
    let mut limits = Vec::new();
    if percent(rng, 75) {
        let millis = pick(rng, &[500, 1000, 1500, 2000, 4000, 8000]);
        let quote = pick(rng, &["", "", "'"]);
        limits.push(format!("cpu: {quote}{}{quote}", cpu(rng, millis)));
    }
    if percent(rng, 60) {
        let memory = pick(rng, &["1Gi", "1.5Gi", "4096Mi", "8G", "17179869184"]);
        limits.push(format!("memory: {memory}"));
    }
    let requests = pick(rng, &["", ", requests: {cpu: 100m, memory: 512Mi}"]);
    format!("resources: {{limits: {{{}}}{requests}}}", limits.join(", "))
}
