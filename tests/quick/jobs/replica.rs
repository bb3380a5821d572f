//! A replica with no cluster: its table, and the records that it would have written.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::amount::Memory;
use sparkfit::entrances::pod;
use sparkfit::jobs::{
    Claim, Fleet, Identity, JobName, Outcome, Part, Placed, PodId, Precedent, Record, Revision,
    Run, Sighting, Stored, Table, record_name,
};
use sparkfit::manifest::PodManifest;

pub const DAY: i64 = 86_400;
pub const NAMESPACE: &str = "etl";

/// One replica, and the records that it has written.
#[derive(Default)]
pub struct Replica {
    pub table: Table,
    pub second: i64,
    /// The uids that its watch has shown.
    pub pods: HashSet<String>,
    pub records: HashMap<String, Record>,
    pub writes: usize,
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

pub fn manifest(role: &str, name: &str, container: &Value) -> Value {
    let labels =
        json!({"spark-role": role, "spark-app-selector": "spark-1", "spark-app-name": "job"});
    let metadata = json!({"namespace": NAMESPACE, "name": name, "uid": name, "labels": labels});
    json!({"metadata": metadata, "spec": {"containers": [container]}})
}

pub fn driver(name: &str) -> Value {
    let env = json!([{"name": "SPARK_DRIVER_BIND_ADDRESS"}]);
    let resources = json!({"limits": {"cpu": "1", "memory": "1Gi"}});
    manifest("driver", name, &json!({"args": ["driver"], "env": env, "resources": resources}))
}

pub fn executor(name: &str, mib: u64) -> Value {
    let env = json!([{"name": "SPARK_EXECUTOR_MEMORY", "value": "1g"}]);
    let resources = json!({"limits": {"cpu": "2", "memory": format!("{mib}Mi")}});
    manifest("executor", name, &json!({"env": env, "resources": resources}))
}

pub fn with(mut pod: Value, metadata: &Value) -> Value {
    json_patch::merge(&mut pod["metadata"], metadata);
    pod
}

pub fn owned_by(driver: &str, pod: Value) -> Value {
    with(pod, &json!({"ownerReferences": [{"kind": "Pod", "name": driver, "uid": driver}]}))
}

pub fn of_job(job: &str, pod: Value) -> Value {
    with(
        pod,
        &json!({"labels": {"spark-app-selector": format!("id-{job}"), "spark-app-name": job}}),
    )
}

pub fn killed(mut pod: Value) -> Value {
    let end = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": at(1)}});
    pod["status"] = json!({"containerStatuses": [{"name": "", "state": end}]});
    pod
}

/// Marked as the API server marks a pod that was resized, in the second 5.
pub fn resized(pod: Value) -> Value {
    with(pod, &json!({"managedFields": [{"subresource": "resize", "time": at(5)}]}))
}

pub fn parsed(pod: &Value) -> PodManifest {
    serde_json::from_value(pod.clone()).unwrap()
}

impl Replica {
    pub fn see(&mut self, pod: &Value, in_list: bool) -> Placed {
        let manifest = parsed(pod);
        self.pods.insert(manifest.metadata.uid.to_string());
        let pod = pod::read_without_scripts(&manifest);
        self.table
            .saw(&Sighting { manifest: &manifest, pod: pod.as_ref(), in_list }, at(self.second))
    }

    pub fn store(&mut self, pod: &Value) -> Placed {
        self.see(pod, false)
    }

    pub fn delete(&mut self, pod: &Value) {
        self.table.pod_gone(PodId::of(&parsed(pod).metadata.uid), at(self.second));
    }

    pub fn list(&mut self, pods: &[Value]) {
        let before = std::mem::take(&mut self.pods);
        for pod in pods {
            self.see(pod, true);
        }
        for uid in before.difference(&self.pods) {
            self.table.pod_gone(PodId::of(uid), at(self.second));
        }
        self.table.pods_listed(at(self.second), at(self.second));
    }

    pub fn judge(&mut self, pod: &Value, part: Part, verdict: Outcome) {
        let PodManifest { metadata, .. } = &parsed(pod);
        let identity = Identity::of(NAMESPACE, metadata);
        let run = Run { verdict: Some(verdict), ..Run::new(identity.id, at(self.second)) };
        let is_executor = matches!(part, Part::Executor { .. });
        if !self.table.knows(identity, part, &run) {
            let claim =
                Claim { job: JobName::of(metadata), part, run, notes: Vec::new(), fix: None };
            self.table.note(identity, is_executor.then_some(&*metadata.name), claim);
        }
    }

    pub fn review(&mut self, executor: &Value, verdict: Outcome) {
        self.judge(executor, Part::Executor { profile: 0, admitted: None }, verdict);
    }

    pub fn fleet(&self) -> Fleet {
        let PodManifest { metadata, .. } = &parsed(&owned_by("d", executor("", 1)));
        self.table.fleet(Identity::of(NAMESPACE, metadata), Some(0))
    }

    pub fn precedent(&self, executor: &Value) -> Option<Precedent> {
        let PodManifest { metadata, .. } = &parsed(executor);
        let identity = Identity::of(NAMESPACE, metadata);
        self.table
            .recall(identity, JobName::of(metadata), Some(metadata.profile()), at(self.second))
            .precedent
    }

    /// The memory limit that the precedent was given, in MiB.
    pub fn given(&self, executor: &Value) -> Option<u64> {
        self.precedent(executor)?.given.memory_limit.map(Memory::whole_mib)
    }

    /// Lets time pass, and does what the writer would.
    pub fn pass(&mut self, seconds: i64) {
        self.second += seconds;
        let now = at(self.second);
        for change in self.table.take_updates(now, usize::MAX) {
            let old = self.records.get(&change.record.job);
            let new = change.applied_to(old, now);
            if old != Some(&new) && self.table.has_room(&change) {
                self.writes += 1;
                self.table.stored(&stored(&new), now);
                self.records.insert(new.job.clone(), new);
            }
        }
        self.table.sweep(now);
        for revision in self.table.surplus_records(now) {
            self.table.record_gone(NAMESPACE, &revision.name);
            self.records.remove(&*revision.name);
        }
    }

    /// Starts afresh from the records, and then from these pods.
    pub fn restart(&mut self, pods: &[Value]) {
        self.pass(5);
        self.crash(pods);
    }

    /// The same, with no time for what is yet to be written.
    pub fn crash(&mut self, pods: &[Value]) {
        self.table = Table::default();
        for record in self.records.values() {
            self.table.stored(&stored(record), at(self.second));
        }
        self.list(pods);
    }
}

pub fn stored(record: &Record) -> Stored {
    let name = record_name(&record.job).into();
    let revision = Revision { namespace: NAMESPACE.into(), name, ..Revision::default() };
    Stored { revision, created: record.last_seen, record: Ok(record.clone()) }
}
