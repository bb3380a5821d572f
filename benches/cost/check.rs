//! `sparkfit check` on files and folders, and `kyverno apply` on the same pods.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::Cost;
use crate::goal;
use crate::harness::{recorded_object, tools};
use crate::inputs::{self, HEALTHY_JOB, THROTTLED_JOB};
use crate::support::objects::merged;
use crate::support::{recordings, repo_path, sparkfit};

/// One healthy input of each sort, or one with too many cores.
struct Samples {
    executor: String,
    application: String,
    script: String,
    defaults: String,
}

/// Stands for an object's name in a sample.
const NAME: &str = "sample-name";

impl Samples {
    fn healthy() -> Self {
        Self::new(HEALTHY_JOB, 2)
    }

    fn throttled() -> Self {
        Self::new(THROTTLED_JOB, 4)
    }

    fn new(job: &str, cores: u32) -> Self {
        let yaml = |object: Value| {
            serde_saphyr::to_string(&merged(object, &json!({"metadata": {"name": NAME}}))).unwrap()
        };
        Self {
            executor: yaml(recorded_object(&recordings::job(job), "executor-pod").unwrap()),
            application: yaml(inputs::application(cores)),
            script: inputs::file("submit.sh").replace("CORES=2", &format!("CORES={cores}")),
            defaults: inputs::file("spark-defaults.conf")
                + &format!("spark.executor.cores {cores}\n"),
        }
    }
}

pub fn run() {
    let dir = TempDir::new().unwrap();
    let samples = [Samples::healthy(), Samples::throttled()];
    against_kyverno(dir.path(), &samples);
    mixed_folder(dir.path(), &samples);
}

fn against_kyverno(dir: &Path, [healthy, throttled]: &[Samples; 2]) {
    println!(
        "\n| Pods | `check`, CPU ms | MiB | `kyverno apply`, CPU ms | MiB | Kyverno's CPU time over ours |\n|---|--:|--:|--:|--:|--:|"
    );
    let row = |what: &str, path: &Path, count: usize, verdict: &str, kyvernos_summary: &str| {
        let ours = Cost::typical(|| check(path, count, verdict));
        let mut kyverno = tools::isolated(tools::installed("kyverno").join("bin/kyverno"), dir);
        kyverno.arg("apply").arg(repo_path("benches/kyverno.yaml")).arg("--resource").arg(path);
        let theirs = Cost::of(&mut kyverno, &[kyvernos_summary]);
        println!(
            "| {what} | {:.1} | {:.1} | {:.0} | {:.1} | {} |",
            ours.cpu_ms,
            ours.peak_mib,
            theirs.cpu_ms,
            theirs.peak_mib,
            goal::at_least(theirs.cpu_ms / ours.cpu_ms, 30.0),
        );
    };
    let file = one_file(dir, &healthy.executor, 1000);
    row("1,000 healthy, in a file", &file, 1000, "admitted", "pass: 1000, fail: 0,");
    let files = folder(dir, &[("pod.yaml", &throttled.executor)], 1000);
    row("1,000 throttled, in a folder", &files, 1000, "repaired", "pass: 0, fail: 1000,");
}

/// A repository: half of its files hold a job, and one job in five is refused.
fn mixed_folder(dir: &Path, [healthy, throttled]: &[Samples; 2]) {
    let service =
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports: [{port: 80}]\n";
    let python =
        "from pyspark.sql import SparkSession\n\nspark = SparkSession.builder.getOrCreate()\n";
    let prose = "The orders of each day are cleaned, and joined with the customers.\n".repeat(60);
    let query = "select id, sum(total) from orders group by id;\n".repeat(40);
    let lock = json!({"packages": vec![json!({"name": "left-pad", "version": "1.3.0"}); 200]});
    let files = [
        ("executor.yaml", &*healthy.executor),
        ("application.yaml", &healthy.application),
        ("throttled.yaml", &throttled.application),
        ("submit.sh", &healthy.script),
        ("spark-defaults.conf", &healthy.defaults),
        ("service.yaml", service),
        ("job.py", python),
        ("README.md", &prose),
        ("report.sql", &query),
        ("lock.json", &lock.to_string()),
    ];
    let (path, copies) = (folder(dir, &files, 1000), 1000);
    let summary = format!("{} judged: {copies} refused, {} admitted.", 5 * copies, 4 * copies);
    let cost = Cost::typical(|| Cost::of(sparkfit().arg("check").arg(&path), &[&summary]));
    println!(
        "\nA folder of 10,000 mixed files takes {:.0} ms of CPU time and {:.0} MiB.",
        cost.cpu_ms, cost.peak_mib
    );
}

fn check(path: &Path, count: usize, verdict: &str) -> Cost {
    Cost::of(sparkfit().arg("check").arg(path), &[&format!("{count} judged: {count} {verdict}.")])
}

fn one_file(dir: &Path, manifest: &str, copies: usize) -> PathBuf {
    let documents: Vec<String> =
        (0..copies).map(|copy| named(manifest, "all.yaml", copy)).collect();
    write(dir, &format!("{copies}.yaml"), &documents.join("---\n"))
}

/// A new folder, with this many copies of each file.
fn folder(dir: &Path, files: &[(&str, &str)], copies: usize) -> PathBuf {
    let folder = TempDir::with_prefix_in("jobs-", dir).unwrap().keep();
    for copy in 0..copies {
        for (file, text) in files {
            write(&folder, &format!("{copy}-{file}"), &named(text, file, copy));
        }
    }
    folder
}

fn named(text: &str, file: &str, copy: usize) -> String {
    text.replace(NAME, &format!("{copy}-{file}"))
}

fn write(dir: &Path, name: &str, text: &str) -> PathBuf {
    let path = dir.join(name);
    fs::write(&path, text).unwrap();
    path
}
