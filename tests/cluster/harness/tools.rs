//! The programs that `tests/cluster/install-tools` installs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder of one finished install, such as `kubernetes` or `spark-4.3.0`.
pub fn installed(name: &str) -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let tools = variable("SPARKFIT_TOOLS").unwrap_or_else(|| {
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        cache.expect("HOME is set").join("sparkfit-tests")
    });
    let folder = tools.join(name);
    assert!(
        folder.join(".installed").exists(),
        "{} is not installed: run tests/cluster/install-tools",
        folder.display()
    );
    folder
}

/// A command for `etcd`, `kube-apiserver`, `kubectl`, `helm` or `opa`, isolated in `home`.
pub fn kubernetes(program: &str, home: &Path) -> Command {
    isolated(installed("kubernetes").join("bin").join(program), home)
}

/// A command that sees none of the user's clusters, proxies or settings, and keeps its files in `home`.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("HOME", home)
        .env("TMPDIR", home);
    command
}
