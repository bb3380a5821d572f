//! Folders, and what is said of many results and of none.

use super::samples::{DEPLOYMENT, SCRIPT, TEMPLATE};
use crate::check::Folder;
use crate::support::assert_contains;

const HEALTHY: &str = "spark.executor.cores 2\nspark.executor.memory 4g\n";
const PYTHON: &str = "SparkSession.builder.config('spark.executor.memory', '8g')\n";

#[test]
fn a_folder_prints_what_needs_attention_and_a_summary() {
    let folder = Folder::with(&[
        (".gitignore", "build/\n"),
        ("build/ignored.sh", SCRIPT),
        (".git/hooks/ignored.sh", SCRIPT),
        ("conf/spark-defaults.conf", HEALTHY),
        ("conf/application.conf", "spark.executor.memory = \"2g\"\n"),
        ("conf/nginx.conf", "server {}"),
        ("dags/job.yaml", TEMPLATE),
        ("dags/dag.py", PYTHON),
        (".ci/run.sh", SCRIPT),
        ("other/broken.yaml", "kind: [Service"),
        ("other/settings.json", "// pyspark\n{a: b: c}"),
        ("other/app.jar", "PK\0spark.executor.memory"),
        ("Dockerfile", "FROM spark:4.0.0\nCOPY . /app"),
    ]);
    let output = folder.check(".");
    assert_eq!((output.status.code(), output.stderr.as_str()), (Some(1), ""));
    for part in [
        ".ci/run.sh, spark-submit at line 6, on Spark",
        "dags/job.yaml, SparkApplication job-{{...}}",
        "sparkfit does not run Python",
        "\n  conf/application.conf\n",
        "\n  Dockerfile\n",
    ] {
        assert_contains(&output.stdout, part);
    }
    assert!(
        output.stdout.ends_with("3 judged: 2 refused, 1 admitted. 4 not judged.\n"),
        "{output:?}"
    );
    for quiet in ["ignored", "spark-defaults.conf", "nginx", "broken", "app.jar", "in all"] {
        assert!(!output.stdout.contains(quiet), "{quiet}: {output:?}");
    }
    let verbose = folder.check("--verbose .").stdout;
    assert_contains(&verbose, "conf/spark-defaults.conf, on Spark");
    assert_contains(&verbose, "in all");
}

#[test]
fn one_bad_file_does_not_stop_the_rest() {
    let folder =
        Folder::with(&[("a.yaml", "kind: SparkApplication\nspec: ["), ("b.yaml", DEPLOYMENT)]);
    let output = folder.check(".");
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&output.stderr, "a.yaml: line 2");
    assert_contains(&output.stdout, "[heap-over-limit]");
}

#[cfg(unix)]
#[test]
fn a_folder_with_a_loop_and_a_device_in_it_is_read_to_its_end() {
    let script = "spark-submit --properties-file /dev/zero a.jar";
    let folder = Folder::with(&[("run.sh", script)]);
    for (target, name) in [(".", "loop"), ("/dev/zero", "zero.yaml"), ("absent", "dangling.sh")] {
        std::os::unix::fs::symlink(target, folder.0.path().join(name)).unwrap();
    }
    assert_contains(&folder.check(".").success(), "[unreadable-value]");
}

#[test]
fn a_named_file_that_sizes_a_job_and_gets_no_verdict_exits_2_unless_another_does() {
    let unknown = "apiVersion: x.test/v1\nkind: SparkJob\nspec: {executor: {memory: 2g}}";
    let values = "image: spark\nexecutor:\n  memory: 2g\n";
    for (name, text) in [("job.py", PYTHON), ("job.yaml", unknown), ("values.yaml", values)] {
        let folder = Folder::with(&[(name, text), ("a.conf", HEALTHY)]);
        let alone = folder.check(name);
        assert_eq!(alone.status.code(), Some(2), "{name}");
        assert_contains(&alone.stderr, "sparkfit check -- spark-submit");
        assert_contains(&folder.check(&format!("{name} a.conf")).success(), &format!("\n  {name}"));
        assert_eq!(folder.report(".")["notJudged"][0]["source"], name);
    }
    let mention = Folder::with(&[("job.py", "import pyspark")]);
    assert_contains(&mention.check("job.py").success(), "\n  job.py\n");
}
