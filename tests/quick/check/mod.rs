//! `sparkfit check`

mod checked;
mod commands;
pub mod files;
mod folders;
mod golden;
mod limits;
mod noise;
mod samples;
mod sarif;
mod scripts;
mod templates;

use std::ffi::OsStr;
use std::fs;

use serde_json::Value;
use tempfile::TempDir;

pub use self::checked::Checked;
use crate::support::{Output, Process, sparkfit};

/// A folder in which to run `check`.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, stdin: &str) -> Output {
        Process::run(sparkfit().current_dir(&self.0).arg("check").args(args), stdin)
    }

    /// `line` is split as a shell would.
    pub fn check(&self, line: &str) -> Output {
        self.run(shlex::split(line).unwrap(), "")
    }

    /// The whole JSON report.
    pub fn report(&self, line: &str) -> Value {
        serde_json::from_str(&self.check(&format!("--output json {line}")).stdout).expect(line)
    }

    /// The JSON for the last thing judged.
    #[track_caller]
    pub fn result(&self, line: &str) -> Value {
        let output = self.check(&format!("--output json {line}"));
        assert_eq!(output.stderr, "", "{line}");
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        report["results"].as_array().unwrap().last().expect(line).clone()
    }
}

fn check(line: &str) -> Output {
    Folder::with(&[]).check(line)
}
