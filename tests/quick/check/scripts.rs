//! Shell scripts as files, and the texts that files hold.

use serde_json::json;

use super::samples::{REFUSED, SCRIPT, TEMPLATE, findings, findings_of};
use crate::check::Folder;
use crate::support::assert_contains;

#[test]
fn each_command_of_a_script_is_judged_with_the_files_beside_it() {
    let script = "export SPARK_EXECUTOR_CORES=4\n\
        spark-submit --properties-file small.conf a.jar\n\
        spark-submit --properties-file small.conf --executor-cores 2 b.jar\n\
        spark-submit --properties-file absent.conf c.jar\n";
    let folder = Folder::with(&[
        ("jobs/run.sh", script),
        ("jobs/small.conf", "spark.kubernetes.executor.limit.cores 2"),
    ]);
    let report = folder.report("jobs/run.sh");
    assert_eq!(findings(&report), [REFUSED, "", "warned unreadable-value"]);
    assert_eq!(report["results"][1]["object"], "spark-submit at line 3");
}

#[test]
fn a_script_is_never_run() {
    let script = "touch ran; spark-submit --executor-memory $(touch ran) `touch ran`";
    let folder = Folder::with(&[("run.sh", script)]);
    assert_contains(&folder.check("run.sh").success(), "[unreadable-value]");
    assert!(!folder.0.path().join("ran").exists());
}

#[test]
fn what_a_script_leaves_unsaid_is_never_refused() {
    let quota = "kind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {limits.cpu: 100, requests.memory: 900Mi}}";
    let folder = Folder::with(&[("quota.yaml", quota), ("run.sh", "spark-submit $OPTIONS a.jar")]);
    assert_contains(&folder.check("quota.yaml run.sh").success(), "[unreadable-value]");
    assert_eq!(folder.check("quota.yaml -- spark-submit a.jar").status.code(), Some(1));
}

#[test]
fn a_script_that_does_not_parse_is_an_unreadable_value() {
    let folder = Folder::with(&[
        ("plain.sh", "spark-submit a.jar; fi (\n"),
        ("sizing.sh", "spark-submit --executor-memory 1m <application>\n"),
    ]);
    assert_contains(&folder.check("plain.sh").success(), "warned   [unreadable-value]");
    let sizing = folder.check("sizing.sh");
    assert_eq!(sizing.status.code(), Some(2));
    assert_contains(&sizing.stdout, "warned   [unreadable-value]");
}

#[test]
fn spark_is_found_in_the_texts_and_objects_that_others_hold() {
    let application = TEMPLATE.replace("{{ params.count }}", "1");
    let settings = "spark.executor.cores 4\nspark.kubernetes.executor.limit.cores 2\n";
    let command =
        "spark-submit --executor-cores 4 -c spark.kubernetes.executor.limit.cores=2 a.jar";
    let container = json!({"image": "spark", "command": ["sh", "-c", command.replace("a.jar", "--deploy-mode cluster a.jar")]});
    let config_map = |key: &str, text: &str| json!({"kind": "ConfigMap", "data": {key: text}});
    let workflow = |step| json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": {"templates": [step]}});
    for holder in [
        config_map("spark-defaults.conf", settings),
        config_map("spark.properties", settings),
        config_map("run.sh", SCRIPT),
        config_map("job", &application),
        config_map("inner.yaml", &config_map("run.sh", SCRIPT).to_string()),
        workflow(json!({"resource": {"manifest": application}})),
        workflow(json!({"container": container})),
        json!({"apiVersion": "tekton.dev/v1", "kind": "Task", "spec": {"steps": [container]}}),
        json!({"apiVersion": "x.test/v1", "kind": "Rollout", "spec": {"template": {"spec": {"containers": [container]}}}}),
        json!({"jobs": {"submit": {"steps": [{"run": command}]}}}),
        json!({"sparkConf": {"spark.executor.cores": 4, "spark.kubernetes.executor.limit.cores": "2"}}),
    ] {
        assert_eq!(findings_of("holder.json", &holder.to_string()), [REFUSED], "{holder}");
    }
    let applied = format!(
        "CORES=4\nkubectl apply -f - <<END\n{}END\n",
        application.replace("cores: 4", "cores: $CORES")
    );
    assert_eq!(findings_of("apply.sh", &applied), [REFUSED]);
}

#[test]
fn what_an_object_holds_is_in_that_objects_namespace() {
    let range = "kind: LimitRange\nmetadata: {name: r, namespace: small}\nspec: {limits: [{type: Container, max: {memory: 2Gi}, default: {cpu: 1}}]}";
    for (namespace, expected) in [("small", "refused never-fits"), ("large", "")] {
        let data = json!({"spark-defaults.conf": "spark.executor.memory 8g"});
        let holder =
            json!({"kind": "ConfigMap", "metadata": {"namespace": namespace}, "data": data});
        let folder = Folder::with(&[("range.yaml", range), ("holder.json", &holder.to_string())]);
        assert_eq!(findings(&folder.report(".")), [expected]);
    }
}

#[test]
fn no_password_is_repeated() {
    let url = "https://me:hunter2@host/x";
    let script = format!(
        "PASSWORD=hunter2\n\
        spark-submit --master k8s://{url} --executor-memory \"2g -Dpassword=$PASSWORD\" {url}.jar\n\
        spark-submit --properties-file {url} -c spark.kubernetes.executor.podTemplateFile={url} a.jar\n\
        spark-submit \"--password $PASSWORD\" a.jar\n"
    );
    let folder = Folder::with(&[
        ("run.sh", &script),
        ("broken.sh", "spark-submit --executor-cores 2 -c password=hunter2 ("),
        ("broken.yaml", "kind: SparkApplication\npassword: 'hunter2\n"),
    ]);
    for line in [
        ".".into(),
        url.into(),
        format!("--policy {url}"),
        format!("--spark-version {url} ."),
        format!("-- {url}"),
        format!("-- spark-submit --properties-file {url}"),
        "-- spark-submit --properties-file s3a://bucket/x?token=hunter2".into(),
        format!("-- spark-submit -c spark.kubernetes.driver.podTemplateFile=file:{url}"),
        format!(
            "-- spark-submit -c spark.kubernetes.namespace={url} -c spark.executor.memeory={url}"
        ),
    ] {
        for format in ["text", "json", "sarif"] {
            let output = folder.check(&format!("--verbose --output {format} {line}"));
            let all = output.stdout + &output.stderr;
            assert!(!all.is_empty() && !all.contains("hunter2"), "{line}: {all}");
        }
    }
}
