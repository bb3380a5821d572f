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
}

/// Runs every case in the folder of this name, and fails with all that do not hold.
#[track_caller]
pub fn hold(folder: &str) {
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

        let fault = if output.status.code() != Some(self.exit) {
            format!("expected exit {}, got {}", self.exit, output.status)
        } else if self.exit != 2 && results.is_empty() {
            "nothing was judged".into()
        } else if let Some(id) = self.checks.iter().find(|id| !found(id)) {
            format!("{id} is missing")
        } else if let Some(id) = self.not_checks.iter().find(found) {
            format!("{id} should not appear")
        } else {
            return Ok(());
        };
        let said: Vec<String> = findings()
            .map(|found| format!("  {} {} {}", found["outcome"], found["check"], found["message"]))
            .collect();
        let (why, args) = (&self.why, self.args.join(" "));
        Err(format!("{why} (check {args}): {fault}\n{}{}", said.join("\n"), output.stderr))
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
