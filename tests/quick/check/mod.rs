//! `sparkfit check`

mod commands;
mod files;
mod golden;

use std::ffi::OsStr;
use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Output, Process, sparkfit};

/// A folder in which to run `check`.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, stdin: &str) -> Output {
        Process::run(sparkfit().current_dir(&self.0).arg("check").args(args), stdin)
    }

    /// `line` is split as a shell would.
    fn check(&self, line: &str) -> Output {
        self.run(shlex::split(line).unwrap(), "")
    }

    /// The JSON for the last thing judged.
    #[track_caller]
    fn result(&self, line: &str) -> Value {
        let output = self.check(&format!("--output json {line}"));
        assert_eq!(output.stderr, "", "{line}");
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        report["results"].as_array().unwrap().last().expect(line).clone()
    }
}

fn check(line: &str) -> Output {
    Folder::with(&[]).check(line)
}
