//! Pods that die when a test says so.

use serde_json::{Value, json};

use super::{event, record_path, status};
use crate::harness::{Cluster, Release, Replica, pods};
use crate::jobs::site::Site;
use crate::support::net::metric_sum;
use crate::support::objects::{executor, limit, merged, spark_container};
use crate::support::{PATIENCE, assert_contains, eventually};

pub fn rescuing() -> Site {
    Site::start(Release::install(&["--set=rescue=true,shutdownDelaySeconds=0"]))
}

pub fn guaranteed() -> Value {
    let mut pod = small();
    pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1".into();
    pod
}

/// How many requests with these labels the API server has answered.
pub fn requests(cluster: &Cluster, labels: &[(&str, &str)]) -> f64 {
    metric_sum(&cluster.api.metrics(), "apiserver_request_total", labels)
}

/// A client-mode run of the job that has its namespace's name.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub cluster: &'a Cluster,
    replicas: &'a [Replica],
    pub job: &'a str,
    pub id: &'a str,
}

pub fn small() -> Value {
    executor("1", "512m", "1", "896Mi")
}

pub fn memory(pod: &Value) -> [&str; 2] {
    ["requests", "limits"]
        .map(|side| spark_container(pod)["resources"][side]["memory"].as_str().unwrap())
}

impl<'a> Run<'a> {
    pub fn new(site: &'a Site, job: &'a str) -> Self {
        site.cluster().namespace(job);
        Self { cluster: site.cluster(), replicas: &site.replicas, job, id: "first" }
    }

    /// Another run of the same job.
    pub fn named(self, id: &'a str) -> Self {
        Self { id, ..self }
    }

    pub fn labelled(self, pod: Value) -> Value {
        let labels = json!({"spark-app-selector": self.id, "spark-app-name": self.job});
        let name = format!("exec-{:x}", fastrand::u64(..));
        merged(pod, &json!({"metadata": {"name": name, "labels": labels}}))
    }

    pub fn path(self, pod: &Value) -> String {
        format!("{}/{}", pods(self.job), pod["metadata"]["name"].as_str().unwrap())
    }

    #[track_caller]
    pub fn create(self, pod: Value) -> Value {
        self.cluster.create(self.job, &self.labelled(pod)).unwrap().body
    }

    #[track_caller]
    pub fn set_status(self, pod: &Value, status: &Value) {
        self.cluster.api.patch(&format!("{}/status", self.path(pod)), status).unwrap();
    }

    #[track_caller]
    pub fn start(self, pod: Value) -> Value {
        let pod = self.create(pod);
        self.set_status(&pod, &status::running(&pod));
        pod
    }

    /// Returns once every replica has seen it die, and it has been deleted.
    #[track_caller]
    pub fn kill(self, pod: &Value) {
        let counts = || {
            self.replicas.iter().map(|it| metric_sum(&it.metrics(), "sparkfit_kills_total", &[]))
        };
        let expected: Vec<_> = counts().map(|count| count + 1.0).collect();
        self.set_status(pod, &status::oom_killed(pod));
        self.cluster.api.delete(&self.path(pod)).unwrap();
        eventually("the kill to be counted", PATIENCE, || {
            counts().eq(expected.clone()).then_some(())
        });
    }

    pub fn current(self, pod: &Value) -> Value {
        self.cluster.api.get(&self.path(pod)).unwrap().body
    }

    #[track_caller]
    pub fn unconfirmed_resize(self, pod: &Value, to: &str) -> Value {
        eventually(&format!("a resize to {to}"), PATIENCE, || {
            Some(self.current(pod)).filter(|pod| limit(pod, "memory") == to)
        })
    }

    /// Waits for a resize, and confirms it as a kubelet does.
    #[track_caller]
    pub fn resized(self, pod: &Value, to: &str) -> Value {
        let pod = self.unconfirmed_resize(pod, to);
        self.set_status(&pod, &status::running(&pod));
        pod
    }

    /// Waits until this holds of the job's record.
    #[track_caller]
    pub fn record(self, holds: impl Fn(&Value) -> bool) -> Value {
        eventually("the job's record", PATIENCE, || {
            Some(self.cluster.api.get(&record_path(self.job, self.job)).ok()?.body).filter(&holds)
        })
    }

    pub fn is_giving(self, expected: &str) -> bool {
        let reply = self.cluster.api.dry_run(&pods(self.job), &self.labelled(small()));
        limit(&reply.unwrap().body, "memory") == expected
    }

    /// Waits until new executors get this limit.
    #[track_caller]
    pub fn gives(self, expected: &str) {
        eventually(&format!("new executors to get {expected}"), PATIENCE, || {
            self.is_giving(expected).then_some(())
        });
    }

    #[track_caller]
    pub fn event_says(self, reason: &str, words: &str) {
        assert_contains(event(self.cluster, self.job, reason)["message"].as_str().unwrap(), words);
    }
}
