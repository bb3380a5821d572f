//! Manifests and settings files.

use serde_json::json;

use super::Folder;
use crate::support::objects::{merged, policy, throttled_executor};
use crate::support::{assert_contains, check_ids};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: executor
  labels: {spark-role: executor}
spec:
  containers:
    - name: spark
      env:
        - {name: SPARK_EXECUTOR_CORES, value: '3'}
      resources:
        requests: {cpu: '1.5'}
        limits: {cpu: '1.5'}
";

const CONF: &str = "\
spark.executor.cores 3
spark.kubernetes.executor.limit.cores 2
";

/// As Windows, editors and people save them.
pub fn resaved(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let as_text = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "  \n"),
        format!("\u{feff}{text}"),
        format!("\n\n{text}\n\n"),
        text.trim_end().into(),
    ];
    as_text.map(String::into_bytes).into_iter().chain([utf16]).collect()
}

#[test]
fn a_file_as_people_save_it_gives_the_same_findings() {
    let json = serde_json::to_string_pretty(&throttled_executor()).unwrap();
    let yaml_forms = vec![
        format!("# An executor\n---\n{POD}---\nkind: Service\n---\n"),
        POD.replace('\'', ""),
        POD.replace("requests: {", "requests: &same {")
            .replace("limits: {cpu: '1.5'}", "limits: {<<: *same}"),
    ];
    let json_forms = vec![
        json.replace("  ", "\t"),
        format!("{{\"kind\": \"Service\", \"note\": \"\\ud83d\\ude00\u{7f}\"}}\n{json}"),
        format!(r#"{{"kind": "List", "items": [{json}]}}"#),
    ];
    let conf_forms = ["=", "\t", " = ", ":", "    "]
        .map(|separator| format!("# C:\\users\n{}", CONF.replace(' ', separator)));

    let folder = Folder::with(&[]);
    for (name, clean, forms) in [
        ("pod.yaml", POD, yaml_forms),
        ("pod.json", &json, json_forms),
        ("spark-defaults.conf", CONF, conf_forms.into()),
    ] {
        folder.write(name, clean);
        let expected = folder.result(name)["findings"].take();
        assert_eq!(expected[0]["check"], "cores-over-limit");
        for saved in resaved(clean).into_iter().chain(forms.into_iter().map(String::into_bytes)) {
            // With no extension, the contents must tell.
            for name in [name, "unnamed"] {
                folder.write(name, &saved);
                assert_eq!(
                    folder.result(name)["findings"],
                    expected,
                    "{}",
                    String::from_utf8_lossy(&saved)
                );
            }
        }
    }
}

#[test]
fn an_unreadable_file_exits_2_with_its_line_and_the_others_are_still_checked() {
    let bomb: String = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect::<Vec<_>>()
        .concat();
    for (name, text, cause) in [
        ("bad.yaml", "kind: Pod\nspec: [1,\nx: }".into(), "bad.yaml: line 2"),
        (
            "bad.yaml",
            "kind: Service\n---\nkind: Pod\nspec: {containers: 1}".into(),
            "line 3: spec.containers: expected a list",
        ),
        ("bad.yaml", "some words".into(), "expected a Kubernetes object"),
        ("bad.yaml", format!("a0: &a0 x\n{bomb}"), "bad.yaml: line "),
        ("bad.json", "[".repeat(10_000), "bad.json: line 1"),
        (
            "bad.json",
            "{}\n\n{\"kind\": \"Pod\", \"spec\": 1}".into(),
            "line 3: spec: expected a map",
        ),
        ("bad.conf", "spark.a=1\nspark.b=\\uXYZ".into(), "bad.conf: line 2"),
        ("big.yaml", " ".repeat(17 << 20), "larger than the limit of 16 MiB"),
    ] {
        let output =
            Folder::with(&[(name, &text), ("pod.yaml", POD)]).check(&format!("{name} pod.yaml"));
        assert_eq!(output.status.code(), Some(2), "{cause}");
        assert_contains(&output.stderr, cause);
        assert_contains(&output.stdout, "[cores-over-limit]");
    }
}

#[test]
fn input_with_no_spark_in_it_says_so() {
    for text in ["", "# nothing\n", "kind: Service\n", "kind: Service\nmetadata: {name: spark}"] {
        assert_contains(&Folder::with(&[]).run(["-"], text).success(), "No Spark in the input");
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let evil = "\u{1b}]0;x\u{7}\u{9b}31m";
    let pod = merged(throttled_executor(), &json!({"metadata": {"name": evil}}));
    let folder = Folder::with(&[
        (evil, &pod.to_string().replace('\u{9b}', "\\u009b")),
        ("a.conf", &format!("spark.executor.cores={evil}")),
    ]);
    for format in ["text", "json"] {
        // Otherwise escapes would be stripped on their way to a pipe, and hide a fault.
        let mut command = crate::support::sparkfit();
        command.current_dir(&folder.0).env("CLICOLOR_FORCE", "1").args([
            "check",
            "-o",
            format,
            evil,
            "a.conf",
            &format!("{evil}.absent"),
        ]);
        let output = crate::support::Process::run(&mut command, "");
        let all = output.stdout + &output.stderr;
        assert_contains(&all, "invalid-value");
        assert!(!all.contains("\u{1b}]") && !all.contains(['\u{7}', '\u{9b}']), "{all:?}");
    }
}

#[test]
fn a_namespace_among_the_inputs_decides_which_policies_and_limits_apply() {
    let selective = policy(
        "teams",
        &json!({"namespaceSelector": {"matchLabels": {"team": "a"}}, "executor": {"minCores": 2}}),
    );
    let range = "kind: LimitRange\nmetadata: {name: small, namespace: a}\nspec: {limits: [{type: Container, max: {memory: 1Gi}}]}";
    let folder = Folder::with(&[
        ("policy.json", &selective.to_string()),
        (
            "a.yaml",
            &format!("kind: Namespace\nmetadata: {{name: a, labels: {{team: a}}}}\n---\n{range}"),
        ),
        ("b.yaml", "kind: Namespace\nmetadata: {name: b}"),
    ]);
    for (args, expected) in [
        ("a.yaml -- spark-submit", &["never-fits", "pod-out-of-bounds"][..]),
        ("-n b a.yaml b.yaml -- spark-submit", &[]),
        ("a.yaml b.yaml -- spark-submit -c spark.kubernetes.namespace=b", &[]),
    ] {
        let output = folder.check(&format!("--policy policy.json {args}"));
        let mut found = check_ids(&output.stdout);
        found.retain(|&id| id != "executor-sizing");
        assert_eq!(found, expected, "{args}");
    }
}
