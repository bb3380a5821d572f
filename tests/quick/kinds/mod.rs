//! The kinds of object that hold Spark.

mod operators;
mod spark_applications;
mod templates;
mod workers;

use serde_json::{Value, json};

use crate::support::objects::application;

fn deployment(container: &Value) -> Value {
    application(
        "apps/v1",
        "Deployment",
        &json!({"template": {"spec": {"containers": [container]}}}),
    )
}

/// A container under a limit of 1 CPU and this much memory.
fn container(command: &[&str], env: &[(&str, &str)], memory: &str) -> Value {
    json!({
        "name": "main",
        "command": command,
        "env": crate::support::objects::env(env),
        "resources": {"limits": {"cpu": "1", "memory": memory}},
    })
}

/// Gives every container this memory limit by default.
fn limit_range(memory: &str) -> Value {
    application(
        "v1",
        "LimitRange",
        &json!({"limits": [{"type": "Container", "default": {"memory": memory}}]}),
    )
}
