//! Jobs of random sizes, and what the API server says of them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::submission;
use crate::support::objects::merged;

#[derive(Clone, Debug)]
pub struct Job {
    pub namespace: &'static str,
    pub name: String,
    pub settings: Vec<String>,
}

pub fn one_of<T: Clone>(random: &mut Rng, values: &[T]) -> T {
    values[random.usize(..values.len())].clone()
}

impl Job {
    pub fn random(random: &mut Rng, namespaces: &[&'static str], name: String) -> Self {
        let cores = one_of(random, &[1, 2, 2, 4, 4, 6, 12]);
        let mut settings = vec![
            format!("spark.app.name={name}"),
            format!("spark.executor.cores={cores}"),
            format!("spark.executor.memory={}g", one_of(random, &[1, 4, 4, 8, 20])),
            format!("spark.executor.instances={}", one_of(random, &[1, 3, 10, 10, 60])),
            "spark.kubernetes.driver.limit.cores=1".into(),
        ];
        let extra: &[&str] = match random.u8(..10) {
            0 => &[
                "spark.kubernetes.executor.request.cores=1",
                "spark.kubernetes.executor.limit.cores=2",
            ],
            1 => &["spark.executor.memoryOverhead=200m"],
            2 => &["spark.dynamicAllocation.enabled=true"],
            _ => &[],
        };
        settings.extend(extra.iter().map(ToString::to_string));
        Self { namespace: one_of(random, namespaces), name, settings }
    }

    /// The driver pod and the ConfigMap of one run.
    pub fn objects(&self, run: &str) -> [Value; 2] {
        let [driver, config_map] =
            submission(&format!("{}-{run}", self.name), Some("1"), &self.settings.join("\n"));
        [
            merged(driver, &json!({"metadata": {"labels": {"spark-app-name": self.name}}})),
            config_map,
        ]
    }

    pub fn command(&self) -> Vec<String> {
        let start = "spark-submit --master k8s://https://127.0.0.1 --deploy-mode cluster";
        let namespace = format!("spark.kubernetes.namespace={}", self.namespace);
        let settings = self.settings.iter().chain([&namespace]).flat_map(|it| ["--conf", it]);
        start.split(' ').chain(settings).chain(["job.jar"]).map(String::from).collect()
    }
}
