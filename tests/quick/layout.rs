//! The shape of the source: what may use what, and the page that is made from the checks' files.

use std::collections::{BTreeMap, BTreeSet};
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

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names by which other files can use this one: its module's, its items', and those of the
/// methods that it adds to the types of other files.
fn offered(path: &Path) -> BTreeSet<String> {
    let module = if path.ends_with("mod.rs") { path.parent().unwrap() } else { path };
    let mut names = BTreeSet::from([module.file_stem().unwrap().to_str().unwrap().to_owned()]);
    let (text, mut is_foreign) = (fs::read_to_string(path).unwrap(), false);
    for line in text.lines() {
        if line.starts_with("impl") {
            let name = words(line).find(|word| word.starts_with(char::is_uppercase)).unwrap();
            let defines = |kind| text.contains(&format!("{kind} {name}"));
            is_foreign = !line.contains(" for ") && !defines("struct") && !defines("enum");
        }
        let kinds = ["fn", "struct", "enum", "trait", "type", "const"];
        let name = words(line).skip_while(|word| !kinds.contains(word)).nth(1);
        if line.starts_with("    pub") && is_foreign {
            names.extend(name.map(|method| format!(".{method}(")));
        } else if line.starts_with("pub")
            || (path.ends_with("mod.rs") && line.starts_with(char::is_lowercase))
        {
            names.extend(name.map(String::from));
        }
    }
    names
}

/// The words of its imports from its own folder, and the modules that it names in a path.
/// A re-export is a use only of a type that the file names again.
fn imported<'a>(code: &'a str, folder: &str) -> BTreeSet<&'a str> {
    let own = ["use super::", "use self::", &format!("use crate::{}::", folder.replace('/', "::"))];
    let mut names = BTreeSet::new();
    for statement in code.split(';') {
        match own.iter().find_map(|start| statement.split_once(start)) {
            Some((before, import)) if !before.ends_with("pub ") => names.extend(words(import)),
            Some((_, export)) => names.extend(words(export).filter(|name| {
                name.starts_with(char::is_uppercase)
                    && words(code).filter(|it| it == name).count() > 1
            })),
            None => {
                let starts = statement.rsplit("::").skip(1).filter_map(|it| words(it).last());
                names.extend(starts.filter(|name| code.contains(&format!("mod {name};"))));
            }
        }
    }
    names
}

#[test]
fn no_files_use_each_other() {
    for folder in ["commands/check", "decision"] {
        let files = code(folder);
        let offers: Vec<_> = files.iter().map(|(path, _)| (path, offered(path))).collect();
        let mut graph: BTreeMap<&PathBuf, Vec<&PathBuf>> = BTreeMap::new();
        for (path, code) in &files {
            let imported = imported(code, folder);
            let is_used = |name: &String| {
                imported.contains(&**name) || (name.starts_with('.') && code.contains(name))
            };
            let used =
                offers.iter().filter(|(other, names)| *other != path && names.iter().any(is_used));
            graph.insert(path, used.map(|&(other, _)| other).collect());
        }
        assert!(
            graph.values().flatten().count() >= files.len(),
            "the imports of {folder} were read"
        );
        // Files that use none of the rest are taken away, until only circles and their users are left.
        while let Some((&leaf, _)) = graph.iter().find(|(_, used)| used.is_empty()) {
            graph.remove(leaf);
            for used in graph.values_mut() {
                used.retain(|&other| other != leaf);
            }
        }
        assert!(graph.is_empty(), "these use each other: {graph:#?}");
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
