//! Deaths, their explanations, and how far a job's pods grow. The cluster tests follow them through
//! the watch.

mod caps;
mod explanations;
mod growth;
mod quotas;

use jiff::Timestamp;
use k8s_openapi::api::core::v1 as core;
use serde_json::{Value, json};
use sparkfit::amount::Memory;
use sparkfit::decision::rescue::Rescue;
use sparkfit::decision::{Circumstances, Decision, judge};
use sparkfit::entrances::Subject;
use sparkfit::entrances::pod::{self, Terms};
use sparkfit::jobs::{Commitments, Declared, Fleet, Kill};
use sparkfit::manifest::status::Cause;
use sparkfit::namespace::{Held, Host, LimitRange, Namespace, Nodes, Quota};
use sparkfit::policy::{Mode, Policies, Policy};
use sparkfit::workload::Pod;

use crate::support::objects::{executor, merged, policy};

/// A 512m heap in 896 MiB, as Spark sizes it.
fn small() -> Value {
    executor("1", "512m", "1", "896Mi")
}

fn read(manifest: &Value) -> Pod {
    pod::read(&serde_json::from_value(manifest.clone()).unwrap(), Terms::Submitter).unwrap()
}

/// A job that `--rescue` looks after, and the cluster around it.
struct Case {
    kill: Kill,
    fleet: Fleet,
    commitments: Commitments,
    grown_from: Option<Memory>,
    by_default: bool,
    mode: Mode,
    policies: Policies,
    namespace: Namespace,
    nodes: Nodes,
}

impl Case {
    /// A pod that was declared like this one has been OOM-killed under this limit.
    fn killed(manifest: &Value, mib: u64) -> Self {
        let declared = Declared::of(&read(manifest)).unwrap();
        Self {
            kill: Kill::new(Cause::OomKilled, declared, Memory::mib(mib), Timestamp::UNIX_EPOCH),
            fleet: Fleet::default(),
            commitments: Commitments::default(),
            grown_from: None,
            by_default: true,
            mode: Mode::Enforce,
            policies: Policies::default(),
            namespace: Namespace::default(),
            nodes: Nodes::default(),
        }
    }

    fn policy(self, spec: &Value) -> Self {
        let policy = Policy::from_manifest(&policy("tier", spec)).unwrap();
        Self { policies: [policy.into()].into_iter().collect(), ..self }
    }

    fn limit_range(mut self, item: &Value) -> Self {
        let object = json!({"metadata": {"name": "range"}, "spec": {"limits": [item]}});
        let object: core::LimitRange = serde_json::from_value(object).unwrap();
        self.namespace.limit_ranges.push(LimitRange::from(&object).into());
        self
    }

    fn quota(mut self, resource: &str, hard: u64, used: u64) -> Self {
        let [hard, used] = [hard, used].map(|mib| json!({resource: format!("{mib}Mi")}));
        let object = serde_json::from_value(json!({"status": {"hard": hard, "used": used}}));
        self.namespace.quotas.push(Quota::enforced(&object.unwrap()).into());
        self
    }

    /// The application has had `most` executors of 896 MiB, and has `live`.
    fn fleet(mut self, live: u32, most: u32) -> Self {
        let each = Held { requests: Memory::mib(896), limits: Memory::mib(896) };
        self.fleet = Fleet { live, most, ..self.fleet };
        self.commitments.missing = each.times(most - live);
        self
    }

    /// Each has 4 CPUs, this many MiB, and these other fields.
    fn nodes(self, nodes: &[(u64, Value)]) -> Self {
        let host = |(mib, fields): &(u64, Value)| {
            let status =
                json!({"status": {"allocatable": {"cpu": "4", "memory": format!("{mib}Mi")}}});
            Host::of(&serde_json::from_value(merged(status, fields)).unwrap()).unwrap().into()
        };
        Self { nodes: nodes.iter().map(host).collect(), ..self }
    }

    fn with<T>(&self, act: impl FnOnce(Circumstances) -> T) -> T {
        let Self { by_default, fleet, commitments, grown_from, mode, .. } = *self;
        act(Circumstances {
            nodes: &self.nodes,
            mode,
            rescue: Rescue { by_default, kills: &self.kill.into(), fleet, commitments, grown_from },
            shows_advice: false,
            ..Circumstances::new("default", &self.namespace, &self.policies, Timestamp::UNIX_EPOCH)
        })
    }

    fn decide(&self, manifest: &Value) -> Decision {
        self.with(|circumstances| judge(&Subject::Pod(read(manifest).into()), &circumstances))
    }

    /// The memory request and limit in MiB that a new pod is stored with, and the cap that held it.
    #[track_caller]
    fn admit(&self, manifest: &Value) -> (u64, u64, &'static str) {
        let (decision, mut pod) = (self.decide(manifest), read(manifest));
        assert!(!decision.refuses(), "{}", decision.refusal());
        decision.repairs.iter().for_each(|repair| repair.change.apply(&mut pod));
        let has = pod.memory.container();
        let cap = decision.growth.and_then(|growth| growth.cap).map_or("", |cap| cap.name());
        (has.request.unwrap().whole_mib(), has.limit.unwrap().whole_mib(), cap)
    }
}
