//! A real JVM as the authority on which heap flag wins.

use serde_json::json;
use sparkfit::amount::Amount;
use sparkfit::entrances::pod::{self, Terms};
use tempfile::TempDir;

use crate::harness::tools;
use crate::support::Process;
use crate::support::objects::{env, spark_pod};

/// `None` if the JVM does not start.
fn real_heap(vars: &[(&str, &str)]) -> Option<u64> {
    let value = |name| vars.iter().find(|(var, _)| *var == name).map(|(_, value)| *value);
    let heap = value("SPARK_EXECUTOR_MEMORY").unwrap();
    let home = TempDir::new().unwrap();
    let mut java = tools::isolated("java", home.path());
    // As the entrypoint of Spark's image orders them.
    java.envs(vars.iter().copied())
        .args(value("SPARK_JAVA_OPT_0"))
        .args([format!("-Xms{heap}"), format!("-Xmx{heap}")])
        .args(["-XX:+PrintFlagsFinal", "-version"]);
    let output = Process::run(&mut java, "");
    let line = output.stdout.lines().find(|line| line.contains(" MaxHeapSize "));
    line.filter(|_| output.status.success())?.split_whitespace().nth(3)?.parse().ok()
}

fn our_heap(vars: &[(&str, &str)]) -> Option<u64> {
    let manifest =
        serde_json::from_value(spark_pod("executor", &json!({"env": env(vars)}))).unwrap();
    let pod = pod::read(&manifest, Terms::Submitter).unwrap();
    pod.problems.invalid.is_empty().then(|| pod.heap.unwrap().value.units())
}

#[test]
fn we_name_the_heap_that_java_gets_or_know_that_it_will_not_start() {
    let places = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "SPARK_JAVA_OPT_0", "_JAVA_OPTIONS"];
    let flags = [
        "-Xmx96m",
        "-Xmx32m",
        "-XX:MaxHeapSize=128m",
        "-XX:MaxRAMPercentage=50",
        "-Xms96m",
        "-Xmx1gb",
    ];
    let mut cases: Vec<Vec<_>> =
        places.iter().flat_map(|&place| flags.map(|flag| vec![(place, flag)])).collect();
    cases.push(places.into_iter().zip(["-Xmx80m", "-Xmx96m", "-Xmx112m", "-Xmx128m"]).collect());
    for options in [
        "-Xmx128m -XX:MaxHeapSize=96m",
        "-XX:MaxHeapSize=96m -Xmx128m",
        "-Xms16m -Xmx32m",
        "-Da='b -Xmx96m'",
    ] {
        cases.push(vec![("_JAVA_OPTIONS", options)]);
    }
    for vars in &mut cases {
        vars.push(("SPARK_EXECUTOR_MEMORY", "64m"));
    }
    cases.extend(
        ["65536k", "67108864", "64M", "0x40m", "64mb", "64Mi", "1.5g", "2048"]
            .map(|heap| vec![("SPARK_EXECUTOR_MEMORY", heap)]),
    );

    for vars in cases {
        assert_eq!(our_heap(&vars), real_heap(&vars), "{vars:?}");
    }
}
