//! Each check's messages and fixes.
//!
//! `tests/fixtures/checks/ID.txt` holds commands, each after `$ sparkfit check`, and under each what
//! that check says of it. `UPDATE_EXPECT=1` rewrites the latter.

use std::fmt::Write;
use std::fs;

use expect_test::expect_file;
use serde_json::Value;
use sparkfit::checks;

use super::Folder;
use crate::support::repo_path;

const PROMPT: &str = "$ sparkfit check ";

/// Those that no file can raise have tests of their own.
const NEED_A_CLUSTER: &[&str] = &["oversized", "stuck-pending", "quota-full"];

fn ids() -> impl Iterator<Item = &'static str> {
    checks::ALL.iter().map(|check| check.id).filter(|id| !NEED_A_CLUSTER.contains(id))
}

fn commands(id: &str) -> Vec<String> {
    let text = fs::read_to_string(repo_path(&format!("tests/fixtures/checks/{id}.txt"))).expect(id);
    text.lines().filter_map(|line| line.strip_prefix(PROMPT)).map(String::from).collect()
}

fn folder_of_inputs() -> Folder {
    let folder = Folder::with(&[]);
    for entry in
        fs::read_dir(repo_path("tests/fixtures/checks/inputs")).unwrap().map(Result::unwrap)
    {
        folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    folder
}

fn findings(folder: &Folder, command: &str, id: &str) -> Vec<Value> {
    let all: Vec<Value> =
        serde_json::from_value(folder.result(command)["findings"].take()).unwrap();
    all.into_iter().filter(|finding| finding["check"] == id).collect()
}

fn fixes(finding: &Value) -> Vec<&str> {
    finding["fixes"].as_array().unwrap().iter().map(|fix| fix.as_str().unwrap()).collect()
}

#[test]
fn every_check_says_what_its_fixture_shows() {
    let folder = folder_of_inputs();
    for id in ids() {
        let mut text = String::new();
        for command in commands(id) {
            writeln!(text, "{PROMPT}{command}").unwrap();
            for finding in findings(&folder, &command, id) {
                let [outcome, message] =
                    ["outcome", "message"].map(|field| finding[field].as_str().unwrap());
                writeln!(text, "{outcome}: {message}").unwrap();
                for fix in fixes(&finding) {
                    writeln!(text, "  Fix: {fix}").unwrap();
                }
            }
            text.push('\n');
        }
        assert!(text.contains(": "), "no command in its fixture raises {id}");
        expect_file![repo_path(&format!("tests/fixtures/checks/{id}.txt"))].assert_eq(&text);
    }
}

#[test]
fn each_fix_clears_its_finding() {
    // These are about a pod that has died, and their fixes are for the job's next run.
    let is_of_the_past = |id: &&str| ["oom-killed", "heap-exhausted", "evicted"].contains(id);
    for id in ids().filter(|id| !is_of_the_past(id)) {
        for command in commands(id) {
            let before = findings(&folder_of_inputs(), &command, id);
            for (finding, fix) in before
                .iter()
                .flat_map(|finding| fixes(finding).into_iter().map(move |fix| (finding, fix)))
            {
                if ["add a node ", "keep the files on disk", "give task group "]
                    .iter()
                    .any(|words| fix.starts_with(words))
                {
                    continue;
                }
                let folder = folder_of_inputs();
                let fixed = fix
                    .split(" and ")
                    .fold(command.clone(), |command, edit| follow(&folder, &command, edit));
                let after = findings(&folder, &fixed, id);
                assert!(
                    after.len() < before.len() && !after.contains(finding),
                    "{fixed}: {after:?}"
                );
            }
        }
    }
}

/// Does what a developer would on reading `edit`.
fn follow(folder: &Folder, command: &str, edit: &str) -> String {
    let mut words = shlex::split(command).unwrap();
    let position = |words: &[String], start: &str| {
        words.iter().position(|word| word.starts_with(start)).expect(edit)
    };
    if let Some((setting, role)) =
        edit.strip_suffix(" pod template").and_then(|rest| rest.split_once(" in the "))
    {
        let file = words[position(&words, &format!("spark.kubernetes.{role}.podTemplateFile="))]
            .split_once('=')
            .unwrap()
            .1;
        let mut pod: Value =
            serde_saphyr::from_str(&fs::read_to_string(folder.0.path().join(file)).unwrap())
                .unwrap();
        let (field, value) = match setting.strip_prefix("remove ") {
            Some(field) => (field, "null"),
            None => setting.split_once(": ").unwrap(),
        };
        let pointer = match field.split_once("].") {
            Some((_volume, rest)) => format!("/spec/volumes/0/{rest}"),
            None => format!("/spec/containers/0/{field}"),
        };
        *pod.pointer_mut(&pointer.replace('.', "/")).expect(edit) =
            serde_json::from_str(value).unwrap();
        folder.write(file, pod.to_string());
    } else if let Some(name) = edit.strip_prefix("remove ") {
        let at = position(&words, name.rsplit(' ').next().unwrap());
        let start = if name.starts_with("--") { at } else { at - 1 };
        words.drain(start..=start + 1);
    } else if let Some((flag, key)) = edit.split_once(" in ") {
        let at = position(&words, key);
        words[at] = format!("{} {flag}", words[at]);
    } else {
        assert!(edit.starts_with("--"), "{edit} cannot be pasted");
        for pair in shlex::split(edit).unwrap().chunks(2) {
            if pair[0].starts_with("--container-") {
                let at = position(&words, &pair[0]);
                words[at + 1].clone_from(&pair[1]);
            } else {
                let application = words.len() - 1;
                words.splice(application..application, pair.to_vec());
            }
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap()
}
