//! What a real repository holds beside its jobs.

use super::Folder;
use super::samples::{REFUSED, TEMPLATE, findings, findings_of};
use crate::support::assert_contains;

#[test]
fn a_launchers_name_in_a_list_or_in_prose_is_no_launch() {
    for line in [
        "pyspark",
        "pyspark>=3.5",
        "pyspark == 3.5.1 # new",
        "pyspark --hash=sha256:0",
        "pyspark = \"*\"",
        "bin/spark-submit",
        "spark-submit is how jobs start",
    ] {
        for name in ["requirements.txt", "Pipfile"] {
            let report = Folder::with(&[(name, &format!("requests\n{line}\n"))]).report(".");
            assert!(
                findings(&report).is_empty() && report["errors"][0].is_null(),
                "{line}: {report}"
            );
        }
    }
    for (name, text) in [
        ("run", "spark-submit job.py"),
        ("run", "pyspark --num-executors 3"),
        ("run.sh", "pyspark"),
    ] {
        assert_eq!(findings_of(name, text).len(), 1, "{text}");
    }
}

#[test]
fn settings_that_size_no_job_are_not_judged() {
    for (text, jobs) in [
        ("spark.history.store.hybridStore.maxMemoryUsage 2g\nspark.driver.log.dfsDir /logs", 0),
        ("spark.master k8s://host\nspark.history.ui.port 18080", 0),
        ("spark.worker.cleanup.enabled true", 0),
        ("spark.sql.shuffle.partitions 8\nspark.eventLog.enabled true", 0),
        ("spark.history.ui.port 18080\nspark.executor.memory 2g", 1),
        ("spark.excutor.memory 2g", 1),
        ("spark.master k8s://host", 1),
    ] {
        assert_eq!(findings_of("spark-defaults.conf", text).len(), jobs, "{text}");
    }
}

#[test]
fn a_broken_file_fails_its_folder_only_if_it_may_hide_a_size() {
    for (name, text, may_hide) in [
        ("a.yaml", "kind: Service\nmetadata: {name: spark", false),
        ("a.yaml", "kind: Pod\nmetadata: {name: spark-ui}\nspec: 1", false),
        ("a.properties", "spark.home=C:\\users\\me", false),
        ("a.yaml", "kind: SparkApplication\nmetadata: {name: a", true),
        ("a.yaml", "kind: LimitRange\nmetadata: {name: a", true),
        ("a.yaml", "kind: Job\nspec: {containers: [{args: [pyspark", true),
        ("a.properties", "spark.executor.cores=2\nspark.home=C:\\users\\me", true),
    ] {
        let folder = Folder::with(&[(name, text)]);
        let in_folder = folder.check(".");
        assert_eq!(in_folder.status.code(), Some(if may_hide { 2 } else { 0 }), "{text}");
        assert_contains(&(in_folder.stdout + &in_folder.stderr), name);
        assert_contains(&folder.check(name).stderr, ": line ");
    }
}

#[test]
fn a_scripts_placeholder_is_an_unknown_value() {
    let plain = TEMPLATE.replace("{{ ds }}", "a").replace("{{ params.count }}", "2");
    for placeholder in ["{NAME}", "{args.name}", "@NAME@", "%NAME%"] {
        let in_image = format!("{plain}  image: {placeholder}/spark:3.5.3\n");
        assert_eq!(findings_of("job.yaml", &in_image), [REFUSED], "{placeholder}");
        let in_size = plain.replace("cores: 4", &format!("cores: {placeholder}"));
        assert_eq!(findings_of("job.yaml", &in_size), ["warned unreadable-value"], "{placeholder}");
    }
}

#[test]
fn a_template_gets_one_warning_that_says_how_to_render_it() {
    let fields = ["cores", "coreLimit", "memory", "memoryOverhead"]
        .map(|it| format!("    {it}: {{{{ .x }}}}\n"))
        .concat();
    let text = format!(
        "apiVersion: sparkoperator.k8s.io/v1beta2\nkind: SparkApplication\nspec:\n  driver:\n{fields}  executor:\n{fields}    {{{{ toYaml .more }}}}\n"
    );
    let result = Folder::with(&[("app.yaml", &text)]).result("app.yaml");
    let [finding] = &result["findings"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_contains(finding["message"].as_str().unwrap(), "helm template CHART | sparkfit check -");
}
