//! One mistake in each kind of file that `check` reads.

use serde_json::Value;

use crate::check::Folder;
use crate::check::files::resaved;

pub const REFUSED: &str = "refused cores-over-limit, refused request-over-limit";

/// Four cores under a limit of two, which is [`REFUSED`].
pub const SCRIPT: &str = r#"#!/bin/bash
set -euo pipefail
CORES=4
OPTIONS=(--conf spark.kubernetes.executor.limit.cores=2)

"$SPARK_HOME/bin/spark-submit" --master k8s://https://host --deploy-mode cluster \
  "${OPTIONS[@]}" \
  --executor-cores "$CORES" \
  local:///job.jar "$@"
"#;

/// The same.
pub const TEMPLATE: &str = r#"apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: job-{{ ds }}
spec:
  driver:
    cores: 1
  executor:
    instances: {{ params.count }}
    cores: 4
    coreLimit: "2"
"#;

/// A heap of 4g in 1Gi.
pub const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
spec:
  template:
    spec:
      containers:
        - name: main
          command: [sh, -c]
          args:
            - |
              pip install -q pyspark
              exec start-connect-server.sh --master local[1] \\
                --driver-memory 4g
          resources:
            limits: {memory: 1Gi}
        - name: proxy
          resources:
            limits: {memory: 64Mi}
";

/// The outcome and the check of each finding that is not advice, for each result.
pub fn findings(report: &Value) -> Vec<String> {
    let of_result = |result: &Value| {
        let all = result["findings"].as_array().unwrap().iter();
        let said = all.filter(|it| it["outcome"] != "advised").map(|it| {
            format!("{} {}", it["outcome"].as_str().unwrap(), it["check"].as_str().unwrap())
        });
        let mut said: Vec<String> = said.collect();
        said.dedup();
        said.join(", ")
    };
    report["results"].as_array().unwrap().iter().map(of_result).collect()
}

pub fn findings_of(name: &str, text: &str) -> Vec<String> {
    findings(&Folder::with(&[(name, text)]).report(name))
}

#[test]
fn a_file_as_windows_and_editors_save_it_gives_the_same_findings() {
    let folder = Folder::with(&[]);
    for (name, clean) in [("job.sh", SCRIPT), ("job.yaml", TEMPLATE), ("server.yaml", DEPLOYMENT)] {
        folder.write(name, clean);
        let expected = folder.result(name)["findings"].take();
        assert_eq!(expected[0]["outcome"], "refused", "{name}");
        for saved in resaved(clean) {
            for name in [name, "unnamed"] {
                folder.write(name, &saved);
                let found = folder.result(name)["findings"].take();
                assert_eq!(found, expected, "{:?}", String::from_utf8_lossy(&saved));
            }
        }
    }
}
