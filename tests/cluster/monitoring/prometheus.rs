//! A real Prometheus on loopback.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{free_port, tools};
use crate::support::net::client_trusting;
use crate::support::{PATIENCE, Process, eventually};

pub struct Prometheus {
    _process: Process,
    url: String,
}

impl Prometheus {
    /// `rules` is a rule file's content, and `targets` its `scrape_configs`.
    pub fn start(dir: &Path, rules: &Value, targets: &Value) -> Self {
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": targets,
        });
        fs::write(dir.join("rules.json"), rules.to_string()).unwrap();
        fs::write(dir.join("prometheus.json"), config.to_string()).unwrap();
        let address = format!("127.0.0.1:{}", free_port());
        let mut command =
            tools::isolated(tools::installed("prometheus").join("bin/prometheus"), dir);
        command.current_dir(dir).args(["--config.file=prometheus.json", "--web.listen-address"]);
        let mut process = Process::spawn(command.arg(&address));
        let url = format!("http://{address}");
        eventually("Prometheus to be ready", PATIENCE, || {
            process.assert_running();
            let reply = client_trusting("").get(format!("{url}/-/ready")).call().ok()?;
            reply.status().is_success().then_some(())
        });
        Self { _process: process, url }
    }

    /// The series of an instant query, which must be valid.
    pub fn query(&self, query: &str) -> Vec<Value> {
        let request = client_trusting("").get(format!("{}/api/v1/query", self.url));
        let mut reply: Value =
            request.query("query", query).call().unwrap().into_body().read_json().unwrap();
        assert_eq!(reply["status"], "success", "{query}: {reply}");
        serde_json::from_value(reply["data"]["result"].take()).unwrap()
    }

    /// The sum of a query's series, if it has any.
    pub fn value(&self, query: &str) -> Option<f64> {
        let number = |series: &Value| series["value"][1].as_str().unwrap().parse::<f64>().unwrap();
        self.query(query).iter().map(number).reduce(|sum, value| sum + value)
    }

    /// The alerts that fire, or wait out their `for`.
    pub fn alerts(&self) -> Vec<String> {
        let series = self.query("sort(count by (alertname) (ALERTS))");
        series.iter().map(|it| it["metric"]["alertname"].as_str().unwrap().into()).collect()
    }
}
