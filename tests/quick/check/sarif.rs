//! `--output sarif`

use expect_test::expect_file;
use serde_json::Value;

use super::samples::{DEPLOYMENT, SCRIPT, TEMPLATE};
use crate::check::Folder;
use crate::support::objects::throttled_executor;
use crate::support::repo_path;

fn indented(text: &str, by: usize) -> String {
    text.lines().flat_map(|line| [" ".repeat(by), line.into(), "\n".into()]).collect()
}

#[test]
fn a_finding_is_on_the_line_of_the_value_at_fault() {
    let settings = "spark.executor.cores 1\nspark.executor.cores=4\n# spark.executor.cores 8\nspark.kubernetes.executor.limit.cores 2\n";
    let held = |key, text| format!("kind: ConfigMap\ndata:\n  {key}: |\n{}", indented(text, 4));
    let healthy = TEMPLATE.replace("cores: 4", "cores: 2");
    let list =
        format!("kind: List\nitems:\n-\n{}-\n{}", indented(&healthy, 2), indented(TEMPLATE, 2));
    let pod = serde_json::to_string_pretty(&throttled_executor()).unwrap();
    for (name, text, line) in [
        ("job.sh", SCRIPT.into(), "--executor-cores \"$CORES\" \\"),
        ("job.conf", settings.into(), "spark.executor.cores=4"),
        ("job.yaml", TEMPLATE.into(), "cores: 4"),
        ("job.yaml", format!("{healthy}---\n# next\n{TEMPLATE}").replace('\n', "\r\n"), "cores: 4"),
        ("job.yaml", list, "cores: 4"),
        ("job.yaml", DEPLOYMENT.into(), "--driver-memory 4g"),
        ("job.yaml", held("job.yaml", TEMPLATE), "cores: 4"),
        ("job.yaml", held("spark-defaults.conf", settings), "spark.executor.cores=4"),
        ("job.yaml", held("run.sh", &format!("\n{SCRIPT}")), "--executor-cores \"$CORES\" \\"),
        ("job.sh", format!("true\nkubectl apply -f - <<END\n{TEMPLATE}END"), "cores: 4"),
        ("pod.json", pod, "\"name\": \"SPARK_EXECUTOR_CORES\","),
    ] {
        let output = Folder::with(&[(name, &text)]).check("--output sarif .");
        let log: Value = serde_json::from_str(&output.stdout).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap();
        let error = results.iter().find(|result| result["level"] == "error").expect(&text);
        let location = &error["locations"][0]["physicalLocation"];
        let number = usize::try_from(location["region"]["startLine"].as_u64().unwrap()).unwrap();
        assert_eq!(location["artifactLocation"]["uri"], name);
        assert_eq!(text.lines().nth(number - 1).unwrap().trim(), line, "{text}");
    }
}

#[test]
fn the_log_has_the_shape_that_the_schema_was_checked_on() {
    let folder = Folder::with(&[
        ("my jobs/run #1.sh", SCRIPT),
        ("broken.yaml", "kind: SparkApplication\nspec: ["),
        ("job.py", "conf.set('spark.executor.memory', '8g')"),
    ]);
    let mut log: Value = serde_json::from_str(&folder.check("--output sarif .").stdout).unwrap();
    let run = &mut log["runs"][0];
    let rules = run["tool"]["driver"]["rules"].take();
    let is_described = |id: &Value| rules.as_array().unwrap().iter().any(|rule| rule["id"] == *id);
    for result in run["results"].as_array_mut().unwrap() {
        assert!(is_described(&result["ruleId"]), "{result}");
        result["message"]["text"] = "...".into();
    }
    run["tool"]["driver"]["rules"] = vec![rules[0].clone()].into();
    run["tool"]["driver"]["version"] = "0".into();
    expect_file![repo_path("tests/fixtures/messages/check.sarif")].assert_eq(&format!("{log:#}\n"));
}
