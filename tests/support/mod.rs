//! What the quick tests, the cluster tests and the benchmarks share.

pub mod costly;
pub mod net;
pub mod objects;
pub mod oracle;
mod process;
mod property;
pub mod recordings;
mod wait;
mod webhook;
pub mod wire;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use process::{Output, Process, Signal};
pub use property::for_all;
pub use wait::{PATIENCE, eventually};
pub use webhook::{Webhook, listening};

/// The built binary, or the one that `SPARKFIT_BINARY` names, in an empty environment.
pub fn sparkfit() -> Command {
    let binary = std::env::var_os("SPARKFIT_BINARY");
    let mut command = Command::new(binary.unwrap_or_else(|| env!("CARGO_BIN_EXE_sparkfit").into()));
    // Tests that run inside a pod must not reach that pod's cluster.
    command.env_clear();
    command
}

/// The check ids in brackets in a message, in order, without repeats.
pub fn check_ids(text: &str) -> Vec<&str> {
    let mut ids = Vec::new();
    for (id, _) in text.split('[').filter_map(|rest| rest.split_once("] ")) {
        if sparkfit::checks::ALL.iter().any(|check| check.id == id) && !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The absolute path of a file in the repository.
pub fn repo_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}
