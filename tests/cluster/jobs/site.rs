//! A release with two replicas, and the applications that run under it.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::harness::{Cluster, Refusal, Release, Replica, Reply, pods, records, submission};
use crate::support::net::metric_sum;
use crate::support::objects::{creation, executor, merged, policy};
use crate::support::{PATIENCE, eventually};

pub const NAMESPACE: &str = "etl";
pub const POLICIES: &str = "/apis/sparkfit.dev/v1alpha1/sparkresourcepolicies";

pub struct Site {
    pub replicas: Vec<Replica>,
    pub release: Release,
    counter: Cell<u32>,
}

/// What a Spark driver would do, without the JVM.
pub struct Application {
    pub job: String,
    pub id: String,
    /// The executor that it asks for.
    pub executor: Value,
}

impl Site {
    pub fn start(release: Release) -> Self {
        let mut site = Self { replicas: Vec::new(), release, counter: Cell::new(0) };
        site.cluster().namespace(NAMESPACE);
        site.cluster().namespace("canary");
        site.restart(|_| {});
        site
    }

    pub fn cluster(&self) -> &Cluster {
        &self.release.cluster
    }

    /// Kills both replicas, which thus write nothing more, and starts new ones after `outage`.
    pub fn restart(&mut self, outage: impl FnOnce(&Self)) {
        self.release.kill(self.replicas.drain(..));
        outage(self);
        self.replicas = self.release.start::<2>().into();
        self.release.wait_until_called();
    }

    /// Creates or replaces a policy, or with `None` deletes it.
    pub fn set_policy(&self, name: &str, spec: Option<&Value>) {
        let (api, path) = (&self.cluster().api, format!("{POLICIES}/{name}"));
        let done = match (spec, api.get(&path).is_ok()) {
            (Some(spec), true) => {
                api.patch(&path, &json!([{"op": "replace", "path": "/spec", "value": spec}]))
            }
            (Some(spec), false) => api.create(POLICIES, &policy(name, spec)),
            (None, true) => api.delete(&path),
            (None, false) => return,
        };
        done.unwrap();
    }

    pub fn label(&self, namespace: &str, labels: &Value) {
        let path = format!("/api/v1/namespaces/{namespace}");
        self.cluster().api.patch(&path, &json!({"metadata": {"labels": labels}})).unwrap();
    }

    /// Waits until both replicas have seen every change to policies and namespaces so far. Watches
    /// keep their order, so it is enough that they see one more of each.
    pub fn settle(&self) {
        let round = self.next();
        let labels = json!({"round": round.to_string()});
        let bound = json!({"minCores": 9000 + round});
        let spec = json!({"namespaceSelector": {"matchLabels": labels}, "executor": bound});
        self.set_policy("canary", Some(&spec));
        self.label("canary", &labels);
        let expected = (9000 + round).to_string();
        eventually("both replicas to catch up", PATIENCE, || {
            let responses = self.ask_each("canary", &executor("1", "1g", "1", "2Gi"));
            responses.iter().all(|it| it.to_string().contains(&expected)).then_some(())
        });
    }

    /// Each replica's response to a dry run.
    pub fn ask_each(&self, namespace: &str, object: &Value) -> Vec<Value> {
        let request = json!({"request": {"namespace": namespace, "dryRun": true}});
        let review = merged(creation(object), &request);
        self.replicas.iter().map(|replica| self.release.connect(replica).review(&review)).collect()
    }

    /// A driver outside the cluster, which has yet to ask for an executor.
    pub fn client_mode(&self, job: &str, executor: Value) -> Application {
        let id = format!("spark-{}", self.next());
        let labels = json!({"spark-app-selector": id, "spark-app-name": job});
        let executor = merged(executor, &json!({"metadata": {"labels": labels}}));
        Application { job: job.into(), id, executor }
    }

    /// Submits a driver pod and its settings.
    pub fn cluster_mode(
        &self,
        job: &str,
        executor: Value,
        properties: &str,
    ) -> Result<Application, Refusal> {
        let mut application = self.client_mode(job, executor);
        let [driver, settings] = submission(&application.id, Some("1"), properties);
        let driver = merged(driver, &json!({"metadata": {"labels": {"spark-app-name": job}}}));
        let driver = self.cluster().create(NAMESPACE, &driver)?.body;
        self.cluster().create_for(&driver, settings)?;
        let metadata = &driver["metadata"];
        let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]});
        application.executor["metadata"]["ownerReferences"] = json!([owner]);
        Ok(application)
    }

    pub fn next_executor(&self, application: &Application) -> Result<Reply, Refusal> {
        let name = json!({"metadata": {"name": format!("executor-{}", self.next())}});
        self.cluster().create(NAMESPACE, &merged(application.executor.clone(), &name))
    }

    pub fn delete_executors(&self) {
        let selected = format!("{}?labelSelector=spark-role%3Dexecutor", pods(NAMESPACE));
        self.cluster().api.delete(&selected).unwrap();
    }

    /// Waits until the record of this name exists and `holds` of it.
    #[track_caller]
    pub fn record(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("the record {name}"), PATIENCE, || {
            let record = self.cluster().api.get(&format!("{}/{name}", records(NAMESPACE))).ok()?;
            holds(&record.body).then_some(record.body)
        })
    }

    /// Waits until the application's entry among its record's precedents has this field.
    #[track_caller]
    pub fn recorded(&self, application: &Application, field: &str) {
        self.record(&application.job, |record| {
            let mut precedents = record["precedents"].as_array().into_iter().flatten();
            precedents.any(|it| it["application"] == application.id && !it[field].is_null())
        });
    }

    /// A metric's sum over both replicas.
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        self.replicas.iter().map(|replica| metric_sum(&replica.metrics(), name, labels)).sum()
    }

    /// The position of the replica that holds the Lease.
    pub fn acting(&self) -> usize {
        eventually("a replica to act", PATIENCE, || {
            self.replicas
                .iter()
                .position(|it| metric_sum(&it.metrics(), "sparkfit_acting", &[]) == 1.0)
        })
    }

    fn next(&self) -> u32 {
        self.counter.replace(self.counter.get() + 1) + 1
    }
}
