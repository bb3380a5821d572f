//! Files and folders that would take too much time or memory.

use std::process::Command;

use serde_json::json;

use super::Folder;
use super::samples::SCRIPT;
use crate::support::assert_contains;
use crate::support::objects::kubeflow;

#[test]
fn a_file_past_a_limit_is_refused_with_that_limit() {
    let applications = r#"{"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplicationList", "items": ["#;
    let settings =
        |count| (0..count).map(|n| format!("spark.executor.k{n}=1\n")).collect::<Vec<_>>().concat();
    for (name, text, limit) in [
        ("a.json", format!("[{}1]", "1,".repeat(1_000_000)), "800,000 keys and values"),
        (
            "a.json",
            format!(r#"{{"kind": "Pod", "a": [{}1]}}"#, "1,".repeat(100_000)),
            "100,000 values",
        ),
        ("a.json", format!("{applications}{}{{}}]}}", "{},".repeat(10_000)), "10000 jobs"),
        (
            "a.json",
            kubeflow(&json!({"sparkConf": {"spark.a": "a".repeat(5 << 20)}})).to_string(),
            "10000 settings, or of 4 MiB",
        ),
        ("a.json", r#"{"kind": "ResourceQuota"}"#.repeat(101), "100 LimitRanges and quotas"),
        ("a.conf", settings(10_001), "10000 settings"),
        ("a.conf", settings(60_000), "1 MiB"),
    ] {
        let output =
            Folder::with(&[(name, &text), ("job.sh", SCRIPT)]).check(&format!("{name} job.sh"));
        assert_eq!(output.status.code(), Some(2), "{limit}");
        assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
        assert_contains(&output.stderr, &format!("limit of {limit}"));
        assert_contains(&output.stdout, "[cores-over-limit]");
    }
}

#[test]
fn the_texts_in_a_file_share_its_limit_on_values() {
    let list = format!("[{}1]", "1,".repeat(600_000));
    let mut reader = sparkfit::manifest::yaml::FileReader::default();
    assert!(reader.items(&list).is_ok());
    assert_contains(&reader.items(&list).err().unwrap().cause, "800,000");
}

#[test]
fn a_pipe_in_place_of_an_ignore_file_is_passed_over() {
    let folder = Folder::with(&[("a/b/job.sh", SCRIPT), (".git/info/keep", "")]);
    let pipes = [".gitignore", "a/.ignore", "a/b/.gitignore", ".git/info/exclude"];
    assert!(Command::new("mkfifo").current_dir(&folder.0).args(pipes).status().unwrap().success());
    for path in [".", "a/b"] {
        assert_contains(&folder.check(path).stdout, "[cores-over-limit]");
    }
}

#[test]
fn the_ignore_rules_of_the_folders_above_apply_and_the_nearest_wins() {
    let folder = Folder::with(&[
        (".gitignore", "*.sh\n/jobs/old/\n"),
        ("jobs/.gitignore", "!kept.sh\n"),
        ("jobs/kept.sh", SCRIPT),
        ("jobs/other.sh", SCRIPT),
        ("jobs/old/kept.sh", SCRIPT),
    ]);
    let report = folder.report("jobs");
    let sources: Vec<_> =
        report["results"].as_array().unwrap().iter().map(|it| &it["source"]).collect();
    assert_eq!(sources, ["jobs/kept.sh"]);
}
