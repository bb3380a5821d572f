//! Legal objects that are costly to read or to judge.

use serde_json::{Value, json};

use super::objects::{client_driver, creation, executor, healthy_executor, merged, with_var};

/// A line that makes the shell parser backtrack, and a plain one.
pub const TANGLED: &str = "{|<<\"\"\n";
pub const PLAIN: &str = "echo one two\n";

/// A script of about this size that starts Spark, and then repeats `line`.
pub fn script(line: &str, bytes: usize) -> String {
    let opening = if line == TANGLED { "if [[ $Y =~ " } else { "" };
    format!("spark-submit x.py\n{opening}{}", line.repeat(bytes / line.len()))
}

/// `pod` with this many more containers, before its own, that each run `script`.
pub fn with_scripts(mut pod: Value, count: usize, script: &str) -> Value {
    let sidecar = |index| json!({"name": format!("c{index}"), "command": ["bash", "-c", script]});
    pod["spec"]["containers"].as_array_mut().unwrap().splice(..0, (0..count).map(sidecar));
    pod
}

pub fn scripted_driver(script: &str) -> Value {
    client_driver(&["bash", "-c", script])
}

/// A driver named `driver` as Spark builds it, stored, with eight sidecars that run `script`.
pub fn stored_driver(script: &str) -> Value {
    let container = json!({
        "name": "spark", "args": ["driver"], "env": [{"name": "SPARK_DRIVER_BIND_ADDRESS"}],
        "resources": {"limits": {"cpu": "1", "memory": "1408Mi"}},
    });
    let metadata = json!({"uid": "1", "namespace": "default", "resourceVersion": "1"});
    let patch = json!({"metadata": metadata, "spec": {"containers": [container]}});
    with_scripts(merged(client_driver(&[]), &patch), 8, script)
}

/// The review of that driver's settings, which are refused after a search for their fix.
pub fn refused_gate() -> Value {
    let properties = "spark.executor.cores=4\nspark.kubernetes.executor.limit.cores=1\n\
                      spark.driver.cores=4\nspark.driver.memory=8g";
    let owner = json!({"kind": "Pod", "name": "driver", "uid": "1"});
    creation(&json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "settings", "ownerReferences": [owner]},
        "data": {"spark.properties": properties},
    }))
}

/// An executor of 2 kB whose JVM options double until they fill 256 kB.
pub fn expanding_executor() -> Value {
    let var = |name, value: &str| json!({"name": name, "value": value});
    let seeded = with_var(healthy_executor(), var("A", &"-Da ".repeat(250)));
    let doubled = (0..8).fold(seeded, |pod, _| with_var(pod, var("A", "$(A)$(A)")));
    with_var(doubled, var("_JAVA_OPTIONS", "$(A)"))
}

/// An executor with several faults, and this many sidecars and memory-backed volumes.
pub fn faulty_executor(parts: usize) -> Value {
    let names = (0..parts).map(|index| format!("v{index}"));
    let volume = |name| json!({"name": name, "emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}});
    let mut pod = executor("8", "4g", "300m", "1Gi");
    pod["spec"]["volumes"] = names.clone().map(volume).collect();
    let containers = pod["spec"]["containers"].as_array_mut().unwrap();
    containers[0]["volumeMounts"] = names.clone().map(|name| json!({"name": name})).collect();
    containers.splice(..0, names.map(|name| json!({"name": name})));
    pod
}
