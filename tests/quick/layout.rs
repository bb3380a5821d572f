//! The shape of the source: what may use what, and the page that is made from the checks' files.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use sparkfit::checks::{self, Severity};

use crate::support::repo_path;

const LAST_PURE_MODULE: &str = "decision";
#[rustfmt::skip]
const IMPURE: [&str; 11] = [
    "kube::", "tokio::", "hyper::", "clap::", "std::fs", "std::env", "std::net", "std::path",
    "Instant", "SystemTime", "::now",
];

/// In the order of src/lib.rs.
fn modules() -> Vec<String> {
    let lib = fs::read_to_string(repo_path("src/lib.rs")).unwrap();
    let names = lib.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    names.map(String::from).collect()
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) if path.exists() => vec![path.into()],
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// Each file of a module, without its comments.
fn code(module: &str) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text.lines().filter(|line| !line.trim_start().starts_with("//")).collect())
    };
    files(&repo_path("src").join(module)).into_iter().map(read).collect()
}

/// The top-level modules that `code` names.
fn used_modules(code: &str) -> Vec<&str> {
    let first_word =
        |path| str::split(str::trim_start(path), |c: char| !c.is_alphanumeric()).next().unwrap();
    let paths = code.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![path],
    });
    paths.map(first_word).collect()
}

#[test]
fn a_module_uses_only_those_before_it() {
    let modules = modules();
    assert_eq!(
        modules.len() + 2,
        fs::read_dir(repo_path("src")).unwrap().count(),
        "with lib and main"
    );
    for (position, module) in modules.iter().enumerate() {
        for (path, code) in code(module) {
            for used in used_modules(&code) {
                let is_later = modules[position + 1..].iter().any(|later| later == used);
                assert!(!is_later, "{} uses {used}", path.display());
            }
        }
    }
}

#[test]
fn the_core_knows_no_cluster_runtime_file_or_clock() {
    let modules = modules();
    let last = modules.iter().position(|module| module == LAST_PURE_MODULE).unwrap();
    for (path, code) in modules[..=last].iter().flat_map(|module| code(module)) {
        for name in IMPURE {
            assert!(!code.contains(name), "{} names {name}", path.display());
        }
    }
}

#[test]
fn the_page_of_checks_is_current() {
    let path = repo_path("docs/checks.md");
    let mut page = fs::read_to_string(&path).unwrap();
    page.truncate(page.find("-->\n").unwrap() + "-->\n".len());

    let mut checks = checks::ALL.to_vec();
    checks.sort_by_key(|check| check.default);
    page.push_str("\n| By default | Checks |\n|---|---|\n");
    for group in checks.chunk_by(|a, b| a.default == b.default) {
        let verb = match group[0].default {
            Severity::Enforce => "Refuses",
            Severity::Warn => "Warns",
            Severity::Advise => "Advises",
        };
        let links: Vec<_> = group.iter().map(|check| format!("[{0}](#{0})", check.id)).collect();
        writeln!(page, "| {verb} | {} |", links.join(", ")).unwrap();
    }
    for id in checks.iter().map(|check| check.id) {
        let source =
            fs::read_to_string(repo_path(&format!("src/checks/{}.rs", id.replace('-', "_"))))
                .unwrap();
        let section: Vec<&str> =
            source.lines().map_while(|line| line.strip_prefix("//!")).collect();
        assert!(!section.is_empty(), "the file of {id} must open with its documentation");
        writeln!(page, "\n## {id}\n").unwrap();
        for line in section {
            writeln!(page, "{}", line.strip_prefix(' ').unwrap_or(line)).unwrap();
        }
    }
    expect_file![path].assert_eq(&page);
}
