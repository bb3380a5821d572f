//! What the quick tests, the cluster tests and the benchmarks share.

pub mod net;
pub mod oracle;
mod process;
pub mod recordings;
mod wait;
mod webhook;

use std::path::{Path, PathBuf};

pub use process::{Output, Process, Signal};
pub use wait::{PATIENCE, eventually};
pub use webhook::Webhook;

/// The absolute path of a file in the repository.
pub fn repo_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}
