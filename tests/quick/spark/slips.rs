//! Values and names with a slip in them. The slip is named, and the fix keeps what was meant.

use serde_json::json;

use crate::check::{Checked, Folder};
use crate::support::assert_contains;
use crate::support::objects::{application, kubeflow};

/// The findings of this check on one settings file, as JSON text.
#[track_caller]
fn said_of(text: &str, check: &str) -> String {
    let result = Folder::with(&[("job.conf", text)]).result("job.conf");
    let findings = result["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["check"] == check).map(ToString::to_string).collect()
}

#[test]
fn the_fix_for_a_value_is_what_its_author_meant() {
    for (key, written, cause, meant) in [
        ("executor.memory", "8g # large joins", "comment", "8g"),
        ("executor.memory", "8g # costs $5", "comment", "8g"),
        ("executor.memory", "1.5g#more", "comment", "1536m"),
        ("driver.memory", "6g // more", "comment", "6g"),
        ("executor.memory", "\"8g\"", "quotes", "8g"),
        ("executor.memory", "8g;", "punctuation", "8g"),
        ("executor.memory", "8g\u{a0}", "U+00A0", "8g"),
        ("executor.memory", "8 gigs", "unit", "8g"),
        ("executor.memory", "2,5g", "unit", "2560m"),
        ("executor.memory", "8.0", "unit", "8g"),
        ("executor.memoryOverhead", "3g # Python", "comment", "3g"),
        ("executor.memoryOverheadFactor", "0.4 # Python", "comment", "0.4"),
        ("executor.memoryOverheadFactor", "40%", "number", "0.4"),
        ("submit.deployMode", "cluster # always", "comment", "cluster"),
        ("master", "k8s://host # staging", "comment", "k8s://host"),
        ("executor.cores", "5 # each", "comment", "5"),
        ("executor.cores", "4 cores", "whole number", "4"),
        ("executor.instances", "30 # at night", "comment", "30"),
        ("executor.instances", "1,000", "whole number", "1000"),
        ("dynamicAllocation.enabled", "true # cheaper", "comment", "true"),
        ("kubernetes.executor.limit.cores", "6 # a node", "comment", "6"),
        ("kubernetes.executor.limit.cores", "1,5", "quantity", "1500m"),
    ] {
        let said = said_of(&format!("spark.{key} {written}"), "invalid-value");
        assert_contains(&said, cause);
        assert_contains(&said, &format!("\"--conf spark.{key}={meant}\""));
    }
    assert!(!said_of("spark.executor.memory 8g # hunter2", "invalid-value").contains("hunter2"));
}

#[test]
fn a_key_with_a_character_that_does_not_show_is_reported() {
    for line in [
        "spark.executor.memory\u{a0}8g",
        "spark.executor.memory\u{a0} 8g",
        "spark.executor.memory\u{a0}=\u{a0}8g",
        "\u{a0}spark.executor.memory 8g",
        "spark.executor.\u{200b}memory 8g",
    ] {
        let said = said_of(line, "ignored-setting");
        assert_contains(&said, "U+");
        assert_contains(&said, "--conf spark.executor.memory=8g");
    }
}

#[test]
fn an_option_from_a_word_processor_is_reported() {
    for line in [
        "spark-submit \u{2013}executor-cores 4 job.jar",
        "spark-submit \u{2014}conf spark.password=hunter2 job.jar",
        "spark-submit \u{2013}\u{2013}conf=spark.password=hunter2 job.jar",
        "spark-submit \u{a0}--executor-cores 4 job.jar",
        "spark-submit \u{a0} --executor-cores 4 job.jar",
        "spark-submit --conf \u{201c}spark.executor.cores=4\u{201d} job.jar",
        "pyspark \u{2013}executor-cores 4",
    ] {
        let checked = Checked::line(&format!("-- {line}"));
        assert_eq!(checked.summary(), "warned ignored-setting", "{line}");
        assert_contains(&checked.said(), "U+");
        assert!(!checked.said().contains("hunter2"), "{line}");
    }
    let dashed = Checked::line("-- spark-submit \u{2013}executor-cores 4 job.jar");
    assert_contains(&dashed.said(), "--executor-cores 4 and remove");
    assert_eq!(Checked::line("-- spark-submit job.jar \u{2013}conf x").summary(), "fine");
    let joined = Folder::with(&[]).check("-- spark-submit --executor-cores\u{a0}4 job.jar");
    assert_contains(&joined.stderr, "U+00A0");
}

#[test]
fn an_unknown_option_is_not_repeated_if_it_may_hold_a_password() {
    for (word, shown) in [
        ("-phunter2", "option -p..."),
        ("--passwordhunter2", "option --p..."),
        ("--password=hunter2", "option --password"),
        ("-conf", "option -conf"),
    ] {
        let folder = Folder::with(&[("job.sh", &format!("spark-submit {word} job.jar"))]);
        for format in ["text", "json", "sarif"] {
            let output = folder.check(&format!("-o {format} job.sh -- spark-submit {word}"));
            assert_contains(&output.stderr, shown);
            assert!(!(output.stdout + &output.stderr).contains("hunter"), "{word}");
        }
    }
}

#[test]
fn a_bad_quantity_is_refused_where_the_api_server_would_see_it() {
    let spark =
        |limits| json!({"name": "a", "command": ["spark-submit", "a.py"], "resources": limits});
    let job = |containers| {
        application("batch/v1", "Job", &json!({"template": {"spec": {"containers": containers}}}))
    };
    let sidecar = json!({"name": "b", "resources": {"limits": {"memory": "512mb"}}});
    for (containers, fix) in [
        (
            json!([spark(json!({"limits": {"memory": "4g"}}))]),
            "[0].resources.limits.memory: \"4Gi\"",
        ),
        (json!([spark(json!({"requests": {"memory": "1.5GB"}}))]), "memory: \"1536Mi\""),
        (json!([spark(json!({"limits": {"cpu": "2 cores"}}))]), "cpu: \"2\""),
        (json!([spark(json!({})), sidecar]), "[1].resources.limits.memory: \"512Mi\""),
    ] {
        let checked = Checked::object(&job(containers));
        assert_eq!(checked.summary(), "refused invalid-value");
        assert_contains(&checked.said(), fix);
    }
    // Spark overwrites the memory of a template.
    let template = json!({"spec": {"containers": [{"resources": {"limits": {"memory": "4g"}}}]}});
    let overwritten = Checked::object(&kubeflow(&json!({"executor": {"template": template}})));
    assert_eq!(overwritten.summary(), "warned unreadable-value");
}

#[test]
fn a_servers_cores_are_not_held_against_its_limit() {
    for server in ["start-connect-server.sh", "start-thriftserver.sh"] {
        let line = format!("--container-cpu 1 -- {server} --master k8s://host --driver-cores 4");
        assert_eq!(Checked::line(&line).summary(), "fine", "{server}");
    }
}
