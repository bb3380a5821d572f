//! The jobs in `tests/fixtures/recordings`, whose README explains the fields.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::objects::spark_container;
use super::repo_path;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    #[serde(skip)]
    pub name: String,
    pub spark: String,
    #[serde(default)]
    pub python: bool,
    /// The `--conf` values, with templates named by their absolute paths.
    pub conf: BTreeMap<String, String>,
    #[serde(default)]
    pub namespace_objects: Vec<Value>,
    pub expect: Expect,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub submit: Submit,
    pub submit_checks: Vec<String>,
    /// `"admit"`, the Spark container's values after the repair, or null.
    pub executor: Value,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Submit {
    Admit,
    Refuse,
}

/// Every recorded job, by name.
pub fn jobs() -> Vec<Job> {
    let text = fs::read_to_string(folder().join("jobs.json")).unwrap();
    let jobs: BTreeMap<String, Job> = serde_json::from_str(&text).unwrap();
    jobs.into_iter()
        .map(|(name, mut job)| {
            for (key, value) in &mut job.conf {
                if key.ends_with(".podTemplateFile") {
                    *value = template(value);
                }
            }
            Job { name, ..job }
        })
        .collect()
}

#[track_caller]
pub fn job(name: &str) -> Job {
    let job = jobs().into_iter().find(|job| job.name == name);
    job.unwrap_or_else(|| panic!("no recording is named {name}"))
}

/// The absolute path of a pod template, such as `executor-2cpu-2gi.yaml`.
pub fn template(file: &str) -> String {
    folder().join("templates").join(file).display().to_string()
}

impl Job {
    /// The job's AdmissionReviews in order of arrival, each with its step: `driver-pod`,
    /// `executor-template`, `driver-conf`, `executor-conf` or `executor-pod`.
    pub fn reviews(&self) -> Vec<(String, Value)> {
        let entries = fs::read_dir(folder().join(&self.name)).unwrap();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
            .iter()
            .map(|file| {
                let name = file.file_stem().unwrap().to_string_lossy();
                let (_number, step) = name.split_once('-').unwrap();
                (step.to_owned(), serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
            })
            .collect()
    }

    /// Asserts that `pod` is the recorded executor with the expected repair, and no other.
    #[track_caller]
    pub fn assert_executor(&self, pod: &Value) {
        let recorded = self.review("executor-pod").unwrap();
        let mut expected = spark_container(&recorded["request"]["object"]).clone();
        for (part, values) in self.expect.executor.as_object().into_iter().flatten() {
            for (key, value) in values.as_object().unwrap() {
                if part == "env" {
                    let mut vars = expected["env"].as_array_mut().unwrap().iter_mut();
                    vars.rfind(|var| var["name"] == **key).unwrap()["value"] = value.clone();
                } else {
                    expected["resources"][part][key] = value.clone();
                }
            }
        }
        for field in ["resources", "env"] {
            assert_eq!(spark_container(pod)[field], expected[field], "{}", self.name);
        }
        let annotated = pod["metadata"]["annotations"]["sparkfit.dev/repaired"].is_string();
        assert_eq!(annotated, self.expect.executor != "admit", "{}", self.name);
    }

    /// The AdmissionReview of one step, if the job got that far.
    pub fn review(&self, step: &str) -> Option<Value> {
        self.reviews().into_iter().find_map(|(name, review)| (name == step).then_some(review))
    }
}

fn folder() -> PathBuf {
    repo_path("tests/fixtures/recordings")
}
