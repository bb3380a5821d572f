//! Runs the cases in `tests/fixtures/cases`, whose README gives their format.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Process, repo_path, sparkfit};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    why: String,
    args: Vec<String>,
    exit: i32,
    checks: Vec<String>,
    #[serde(default)]
    not_checks: Vec<String>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    not_says: Vec<String>,
    most_findings: Option<usize>,
}

#[test]
fn advice() {
    hold("advice");
}

#[test]
fn commands() {
    hold("commands");
}

#[test]
fn containers() {
    hold("containers");
}

#[test]
fn files() {
    hold("files");
}

#[test]
fn operators() {
    hold("operators");
}

#[test]
fn policy() {
    hold("policy");
}

#[test]
fn settings() {
    hold("settings");
}

/// Runs every case in the folder of this name, and fails with all that do not hold.
#[track_caller]
fn hold(folder: &str) {
    let folder = repo_path("tests/fixtures/cases").join(folder);
    let cases: Vec<Case> =
        serde_json::from_str(&fs::read_to_string(folder.join("cases.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    let failures: Vec<String> = cases.iter().filter_map(|case| case.run(&folder).err()).collect();
    assert!(failures.is_empty(), "{} cases fail:\n\n{}", failures.len(), failures.join("\n\n"));
}

impl Case {
    fn run(&self, folder: &Path) -> Result<(), String> {
        let mut command = sparkfit();
        command.current_dir(folder).args(["check", "--output", "json"]).args(&self.args);
        let output = Process::run(&mut command, "");
        let report: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
        let results = items(&report["results"]);
        let findings = || results.iter().flat_map(|result| items(&result["findings"]));
        let found = |id: &&String| findings().any(|finding| finding["check"] == **id);
        let texts =
            findings().flat_map(|it| [&it["message"]].into_iter().chain(items(&it["fixes"])));
        let texts: Vec<&str> = texts.filter_map(Value::as_str).chain([&*output.stderr]).collect();
        let said = |part: &&String| texts.iter().any(|text| text.contains(*part));

        let fault = if output.status.code() != Some(self.exit) {
            format!("expected exit {}, got {}", self.exit, output.status)
        } else if self.exit != 2 && results.is_empty() {
            "nothing was judged".into()
        } else if self.exit == 2 && self.says.is_empty() {
            "any error exits 2, so the case must give its cause in `says`".into()
        } else if let Some(id) = self.checks.iter().find(|id| !found(id)) {
            format!("{id} is missing")
        } else if let Some(id) = self.not_checks.iter().find(found) {
            format!("{id} should not appear")
        } else if let Some(part) = self.says.iter().find(|part| !said(part)) {
            format!("{part:?} is not said")
        } else if let Some(part) = self.not_says.iter().find(said) {
            format!("{part:?} should not be said")
        } else if self.most_findings.is_some_and(|most| findings().count() > most) {
            "too many findings".into()
        } else {
            return Ok(());
        };
        let (why, args) = (&self.why, self.args.join(" "));
        Err(format!("{why} (check {args}): {fault}\n{}", texts.join("\n")))
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
