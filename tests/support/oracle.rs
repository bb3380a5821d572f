//! The pods that real Spark built from generated settings, kept in `tests/fixtures/oracle`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::repo_path;

/// Each has a fixture, and all fixtures hold the same inputs in the same order.
pub const VERSIONS: [&str; 3] = ["3.2.3", "3.5.10", "4.3.0"];

/// One line of a fixture: a cluster-mode job, and what Spark made of it.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub struct Case {
    #[serde(flatten)]
    pub input: Input,
    /// The resource settings that spark-submit adds to `spark.properties`, or respells there.
    pub added: BTreeMap<String, String>,
    pub driver: Built,
    /// Also an error whenever the driver is one, since only a driver builds executors.
    pub executor: Built,
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub struct Input {
    pub language: Language,
    /// Leaves out the `podTemplateFile` settings, which the templates below imply.
    pub conf: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_template: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_template: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Java,
    Python,
    R,
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(untagged)]
pub enum Built {
    Pod(Pod),
    Error { error: String },
}

/// The Spark container, with amounts spelled as Spark would send them to the API server.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub struct Pod {
    pub requests: Resources,
    pub limits: Resources,
    /// The last value of `SPARK_EXECUTOR_CORES`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores_env: Option<String>,
    /// The last value of `SPARK_EXECUTOR_MEMORY`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_env: Option<String>,
    /// How many memory-backed volumes it mounts.
    pub memory_volumes: usize,
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub struct Resources {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    pub memory: String,
}

pub fn fixture(version: &str) -> PathBuf {
    repo_path(&format!("tests/fixtures/oracle/spark-{version}.jsonl"))
}

pub fn cases(version: &str) -> Vec<Case> {
    let text = fs::read_to_string(fixture(version)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
