//! The fixes for generated standalone workers, and for drivers that run their tasks themselves.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::check::Folder;

/// A container's flags, variables and limits, by the words that a fix has for them.
#[derive(Clone, Debug)]
struct Container {
    program: &'static str,
    values: BTreeMap<String, String>,
}

impl Container {
    fn new(rng: &mut Rng) -> Self {
        let (cores, memory) = (["1", "2", "8"], ["512m", "2g", "3900m", "16g"]);
        let (program, optional): (_, &[(&str, &[&str])]) = if rng.bool() {
            (
                "start-worker.sh spark://master:7077",
                &[
                    ("--cores", &cores),
                    ("--memory", &memory),
                    ("env SPARK_WORKER_CORES", &cores),
                    ("env SPARK_WORKER_MEMORY", &memory),
                    ("env SPARK_DAEMON_MEMORY", &["512m", "2g"]),
                ],
            )
        } else {
            (
                "spark-shell --master local",
                &[
                    ("--master", &["'local[2]'", "'local[8]'", "'local[*]'"]),
                    ("--driver-memory", &memory),
                ],
            )
        };
        let limits = [
            ("resources.limits.cpu", &["500m", "1500m", "2", "4"][..]),
            ("resources.limits.memory", &["768Mi", "2Gi", "4Gi", "20Gi"]),
        ];
        let stated: Vec<_> = optional.iter().filter(|_| rng.u8(..3) > 0).chain(&limits).collect();
        let values = stated
            .into_iter()
            .map(|(name, choices)| (name.to_string(), choices[rng.usize(..choices.len())].into()));
        Self { program, values: values.collect() }
    }

    fn with(&self, fix: &str) -> Self {
        let mut fixed = self.clone();
        for change in fix.replace(" --", " and --").replace("and and", "and").split(" and ") {
            let separator = if change.starts_with("--") {
                " "
            } else if change.starts_with("env ") {
                "="
            } else {
                ": "
            };
            let (name, value) = change.split_once(separator).unwrap();
            fixed.values.insert(name.into(), value.trim_matches('"').into());
        }
        fixed
    }

    fn under(&self, prefix: &'static str) -> impl Iterator<Item = (&str, &str)> {
        self.values
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.as_str())))
    }

    fn manifest(&self) -> Value {
        let script = self.under("--").fold(self.program.to_owned(), |script, (flag, value)| {
            format!("{script} --{flag} {value}")
        });
        let env: Value =
            self.under("env ").map(|(name, value)| json!({"name": name, "value": value})).collect();
        let [requests, limits] = ["resources.requests.", "resources.limits."]
            .map(|side| self.under(side).collect::<Value>());
        let container = json!({"name": "spark", "command": ["sh", "-c", script], "env": env, "resources": {"requests": requests, "limits": limits}});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": {"containers": [container]}})
    }
}

fn words<'a>(list: &'a Value, field: &'a str) -> impl Iterator<Item = &'a str> {
    list.as_array().unwrap().iter().map(move |it| it[field].as_str().unwrap())
}

/// One run of `check` judges them all.
fn results(containers: &[Container]) -> Vec<Value> {
    let items: Vec<_> = containers.iter().map(Container::manifest).collect();
    let folder = Folder::with(&[(
        "pods.json",
        &json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
    )]);
    let results: Vec<Value> =
        serde_json::from_value(folder.report("pods.json")["results"].take()).unwrap();
    assert_eq!(results.len(), containers.len());
    results
}

#[test]
fn every_fix_passes_clears_its_finding_and_brings_no_shortage_of_memory() {
    let containers: Vec<_> =
        (0..300).map(|seed| Container::new(&mut Rng::with_seed(seed))).collect();
    // Each fix, with the container and the result that it was given for, and the check that it must clear.
    let mut fixes = Vec::new();
    let before = results(&containers);
    for (container, result) in containers.iter().zip(&before) {
        let is_refused = result["verdict"] == "refused";
        for finding in result["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| (it["outcome"] == "refused") == is_refused)
        {
            let ways = if is_refused {
                json!([result["fix"], result["or"]])
            } else {
                finding["fixes"].clone()
            };
            for fix in ways.as_array().unwrap().iter().filter_map(Value::as_str) {
                fixes.push((container.with(fix), result, finding["check"].as_str().unwrap()));
            }
        }
    }
    let mended: Vec<_> = fixes.iter().map(|it| it.0.clone()).collect();
    let is_short = |result: &Value| {
        words(&result["findings"], "check")
            .any(|id| id == "thin-headroom" || id.starts_with("memory-") || id.starts_with("heap-"))
    };
    for ((container, before, check), after) in fixes.iter().zip(results(&mended)) {
        let is_mended = after["verdict"] != "refused"
            && words(&after["findings"], "check").all(|id| id != *check);
        assert!(
            is_mended && is_short(&after) <= is_short(before),
            "{container:?}\n{before}\n{after}"
        );
    }
    let seen: BTreeSet<_> = fixes.iter().map(|it| it.2).collect();
    for check in [
        "cores-over-limit",
        "heap-over-limit",
        "local-threads-over-limit",
        "memory-over-limit",
        "thin-headroom",
    ] {
        assert!(seen.contains(check), "{seen:?}");
    }
}
