//! Refusals as a developer reads them. `UPDATE_EXPECT=1` rewrites them.

use std::fmt::Write;

use expect_test::expect_file;
use serde_json::{Value, json};
use sparkfit::decision::judge;
use sparkfit::entrances::Subject;

use super::jobs::Job;
use crate::decision::{World, subject};
use crate::support::objects::{env, executor, policy, spark_pod};
use crate::support::repo_path;

fn command(line: &str, file: &'static str) -> Subject {
    Job::Command { options: shlex::split(line).unwrap(), file, template: None }.subject()
}

fn driver_pod(memory: &str) -> Subject {
    let resources =
        json!({"requests": {"cpu": "1", "memory": memory}, "limits": {"memory": memory}});
    let container = json!({"args": ["driver"], "env": env(&[("SPARK_DRIVER_BIND_ADDRESS", "::")]), "resources": resources});
    subject(&spark_pod("driver", &container))
}

#[test]
fn each_refusal_is_the_golden_one() {
    let cap = policy(
        "shared",
        &json!({"driver": {"maxMemory": "4Gi"}, "executor": {"maxCores": 6, "maxMemory": "8Gi"}, "application": {"maxExecutors": 10, "maxCores": 32}}),
    );
    let floor = policy("large", &json!({"executor": {"minCores": 6}}));
    let range = json!({"kind": "LimitRange", "metadata": {"name": "team"}, "spec": {"limits": [{"type": "Container", "max": {"cpu": "4", "memory": "12Gi"}}]}});
    let cases: [(&str, Subject, &[&Value]); 13] = [
        (
            "An explicit overhead shrinks in proportion",
            command("--executor-memory 4g --conf spark.executor.memoryOverhead=5g", "job.py"),
            &[&cap],
        ),
        ("PySpark keeps its 40%", command("--executor-memory 8g", "job.py"), &[&cap]),
        (
            "Many rules, one fix",
            command("--executor-cores 8 --executor-memory 16g --num-executors 20", "job.jar"),
            &[&cap, &range],
        ),
        (
            "A limit may rise",
            command("--executor-cores 4 --conf spark.kubernetes.executor.limit.cores=2", "job.jar"),
            &[],
        ),
        (
            "A value that was meant is kept",
            command("--conf spark.executor.cores=500m --executor-memory 12.5g", "job.jar"),
            &[&cap],
        ),
        (
            "Counts follow their cap",
            command(
                "--conf spark.dynamicAllocation.enabled=true --conf spark.dynamicAllocation.minExecutors=15",
                "job.jar",
            ),
            &[&cap],
        ),
        ("Rules that conflict", command("--executor-cores 4", "job.jar"), &[&floor, &range]),
        (
            "Fewer cores, and room for more executors",
            command("--executor-cores 12 --num-executors 3", "job.jar"),
            &[&cap],
        ),
        (
            "Fewer cores, and no room",
            command("--executor-cores 8 --num-executors 7", "job.jar"),
            &[&cap, &range],
        ),
        (
            "An executor pod that may have off-heap memory",
            subject(&executor("12", "4g", "12", "12697Mi")),
            &[&cap],
        ),
        ("An executor pod", subject(&executor("2", "8g", "2", "11468Mi")), &[&cap]),
        ("A driver pod of Spark's default proportions", driver_pod("11468Mi"), &[&cap]),
        ("A driver pod that does not show its proportions", driver_pod("9Gi"), &[&cap]),
    ];
    let mut text = String::new();
    for (title, subject, rules) in cases {
        let world = World::of(&rules.iter().copied().cloned().collect::<Vec<_>>());
        writeln!(text, "# {title}\n{}", judge(&subject, &world.circumstances()).refusal()).unwrap();
    }
    expect_file![repo_path("tests/fixtures/messages/refusals.txt")].assert_eq(&text);
}
