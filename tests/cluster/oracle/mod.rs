//! Real Spark as the authority on the pods that settings give.

mod settings;
mod spellings;
mod templates;

use std::{env, fs};

use serde::Serialize;

use crate::harness::{Cluster, Spark};
use crate::support::Process;
use crate::support::oracle::{self, Case, Input};

const CASES: u64 = 240;
const SAMPLE_EVERY: usize = 6;

/// With `UPDATE_EXPECT=1` it first writes the fixtures anew.
#[test]
fn real_spark_builds_the_pods_in_the_fixtures() {
    let cluster = Cluster::start();
    let inputs: Vec<_> = (0..CASES).map(settings::generate).collect();
    for version in oracle::VERSIONS {
        let spark = Spark::with_version(version);
        if env::var_os("UPDATE_EXPECT").is_some() {
            let cases = build(spark, &cluster, &inputs);
            fs::write(oracle::fixture(version), json_lines(&cases)).unwrap();
        }

        let recorded = oracle::cases(version);
        assert!(
            recorded.iter().map(|case| &case.input).eq(&inputs),
            "the generator has changed: run this test with UPDATE_EXPECT=1"
        );
        let sample: Vec<_> = inputs.iter().step_by(SAMPLE_EVERY).cloned().collect();
        let live = build(spark, &cluster, &sample);
        for (live, recorded) in live.iter().zip(recorded.iter().step_by(SAMPLE_EVERY)) {
            assert_eq!(live, recorded, "Spark {version}");
        }
    }
}

fn build(spark: Spark, cluster: &Cluster, inputs: &[Input]) -> Vec<Case> {
    let mut java = spark.java(cluster, "tests/cluster/oracle/Oracle.java");
    let output = Process::run(&mut java, &json_lines(inputs)).success();
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    let cases: Vec<_> = output.lines().map(parse).collect();
    assert_eq!(cases.len(), inputs.len());
    cases
}

fn json_lines(items: &[impl Serialize]) -> String {
    items.iter().map(|item| serde_json::to_string(item).unwrap() + "\n").collect()
}
