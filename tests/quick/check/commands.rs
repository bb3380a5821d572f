//! spark-submit command lines.

use expect_test::expect_file;
use serde_json::{Value, json};

use super::{Folder, check};
use crate::support::recordings::{self, Submit};
use crate::support::{Process, assert_contains, check_ids, repo_path, sparkfit};

#[test]
fn every_recorded_job_gets_the_gates_verdict_as_a_command_and_as_reviews() {
    for job in recordings::jobs() {
        let folder = Folder::with(&[("namespace.json", &json!(job.namespace_objects).to_string())]);
        let conf = job
            .conf
            .iter()
            .map(|(key, value)| format!("--conf '{key}={value}'"))
            .collect::<Vec<_>>()
            .join(" ");
        let app = if job.python { "job.py" } else { "job.jar" };
        let command = format!(
            "--spark-version {} namespace.json -- spark-submit --master k8s://host --deploy-mode cluster {conf} {app}",
            job.spark
        );
        let reviews = job
            .reviews()
            .into_iter()
            .filter(|(step, _)| step != "executor-pod")
            .map(|(_, review)| review);

        for output in [
            folder.check(&command),
            folder.run(["namespace.json", "-"], &reviews.collect::<Value>().to_string()),
        ] {
            assert_eq!(
                output.status.code(),
                Some((job.expect.submit == Submit::Refuse).into()),
                "{}: {output:?}",
                job.name
            );
            for id in &job.expect.submit_checks {
                assert_contains(&output.stdout, &format!("refused  [{id}]"));
            }
        }
    }
}

#[test]
fn the_text_and_the_json_are_the_golden_ones() {
    let command = "-- spark-submit --driver-memory 2G --executor-memory 3G --executor-cores 4 --num-executors 3 \
        -c spark.kubernetes.executor.request.cores=2 -c spark.kubernetes.executor.limit.cores=2 \
        -c spark.memory.offHeap.enabled=true -c spark.memory.offHeap.size=1g -c spark.executor.pyspark.memory=1g job.py";
    expect_file![repo_path("tests/fixtures/messages/check.txt")].assert_eq(&check(command).stdout);
    expect_file![repo_path("tests/fixtures/messages/check.json")]
        .assert_eq(&check(&format!("--output json {command}")).stdout);
}

#[test]
fn a_flag_beats_conf_which_beats_the_properties_file_which_replaces_the_defaults() {
    let folder = Folder::with(&[
        ("job.conf", "spark.executor.cores 3"),
        ("spark-defaults.conf", "spark.executor.cores 2\nspark.executor.instances 7"),
    ]);
    for (args, cores, executors) in [
        ("", 2, 7),
        ("--properties-file job.conf", 3, 2),
        ("--properties-file job.conf --load-spark-defaults", 3, 7),
        (
            "-c spark.executor.cores=9 --conf=spark.executor.cores=4 --properties-file=job.conf",
            4,
            2,
        ),
        ("--executor-cores=5 --conf spark.executor.cores=4", 5, 7),
        ("job.jar --executor-cores 5", 2, 7),
    ] {
        let result = folder.result(&format!("spark-defaults.conf -- spark-submit {args}"));
        assert_eq!(
            [&result["pods"][1]["cores"], &result["totals"]["executors"]],
            [cores, executors],
            "{args}"
        );
    }
    let installed = Process::run(
        sparkfit().env("SPARK_CONF_DIR", folder.0.path()).args(["check", "--", "spark-submit"]),
        "",
    );
    assert_contains(&installed.stdout, "7 executors: 14 cores");
}

#[test]
fn mesos_and_standalone_take_their_totals_from_the_cap_on_cores() {
    for master in ["mesos://host", "spark://host"] {
        let output = check(&format!(
            "-- spark-submit --master {master} --executor-memory 3G --executor-cores 4 --total-executor-cores 13"
        ));
        assert_contains(&output.success(), "3 executors: 12 cores and 9 GiB of heap");
    }
}

#[test]
fn a_client_mode_driver_must_fit_its_container() {
    let with = |memory| {
        check(&format!(
            "--container-memory {memory} -- spark-submit --master k8s://host --driver-memory 2g"
        ))
    };
    assert_contains(&with("2047Mi").stdout, "refused  [heap-over-limit]");
    assert_contains(&with("2Gi").success(), "warned   [thin-headroom]");
    assert_eq!(check_ids(&with("3g").success()), ["executor-sizing"]);
}

#[test]
fn a_template_at_a_url_is_not_read_and_a_missing_one_is_an_error() {
    let with = |location| {
        check(&format!("-- spark-submit -c spark.kubernetes.driver.podTemplateFile={location}"))
    };
    assert_contains(&with("s3a://bucket/driver.yaml").success(), "[unreadable-value]");
    let missing = with("driver.yaml");
    assert_eq!(missing.status.code(), Some(2));
    assert_contains(&missing.stderr, "driver.yaml: No such file");
}

#[test]
fn a_command_that_spark_would_reject_exits_2() {
    for (line, cause) in [
        ("-- spark-submit --executor-core 2", "no option --executor-core"),
        ("-- spark-submit --conf", "--conf needs a value"),
        ("-- spark-submit --deploy-mode server", "--deploy-mode must be client or cluster"),
        ("-- spark-submit --properties-file absent.conf", "absent.conf: No such file"),
        ("-- ls", "must start with spark-submit"),
        ("--spark-version 2.4 -- spark-submit", "from 3.0 to"),
    ] {
        let output = check(line);
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert_contains(&output.stderr, cause);
    }
}

#[test]
fn completions_name_the_flags() {
    assert_contains(
        &Process::run(sparkfit().args(["completions", "bash"]), "").success(),
        "--spark-version",
    );
}
