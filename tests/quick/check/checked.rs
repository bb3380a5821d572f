//! The JSON report of `check`, as tests read it.

use serde_json::Value;

use crate::support::{Process, sparkfit};

/// What `check` made of its input.
pub struct Checked(Vec<Value>);

impl Checked {
    #[track_caller]
    fn run(args: &[&str], stdin: &str) -> Self {
        let output = Process::run(sparkfit().args(["check", "--output", "json"]).args(args), stdin);
        let report: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        Self(report["results"].as_array().unwrap().clone())
    }

    #[track_caller]
    pub fn objects(objects: &[Value]) -> Self {
        Self::run(&["-"], &Value::from(objects).to_string())
    }

    #[track_caller]
    pub fn object(object: &Value) -> Self {
        Self::run(&["-"], &object.to_string())
    }

    /// `line` is split as a shell would.
    #[track_caller]
    pub fn line(line: &str) -> Self {
        let words = shlex::split(line).unwrap();
        Self::run(&words.iter().map(String::as_str).collect::<Vec<_>>(), "")
    }

    fn findings(&self) -> impl Iterator<Item = &Value> {
        let all = self.0.iter().flat_map(|result| result["findings"].as_array().unwrap());
        all.filter(|finding| finding["outcome"] != "advised")
    }

    /// Such as `refused heap-over-limit, warned ignored-setting`, or `fine`, or `not judged`.
    pub fn summary(&self) -> String {
        let line = |it: &Value| format!("{} {}", it["outcome"], it["check"]).replace('"', "");
        let mut lines: Vec<String> = self.findings().map(line).collect();
        lines.sort();
        lines.dedup();
        match (self.0.is_empty(), lines.is_empty()) {
            (true, _) => "not judged".into(),
            (false, true) => "fine".into(),
            (false, false) => lines.join(", "),
        }
    }

    /// Every message and fix.
    pub fn said(&self) -> String {
        let texts = self.findings().flat_map(|finding| {
            [&finding["message"]].into_iter().chain(finding["fixes"].as_array().unwrap())
        });
        texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }

    /// A size of the first pod of this role, in MiB.
    #[track_caller]
    pub fn mib(&self, role: &str, field: &str) -> u64 {
        let mut pods = self.0.iter().flat_map(|result| result["pods"].as_array().unwrap());
        pods.find(|pod| pod["role"] == role).unwrap()[field].as_u64().unwrap() >> 20
    }
}
