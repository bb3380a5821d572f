//! A busy week, as two replicas' tables record it from pods, on a simulated clock.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::entrances::pod;
use sparkfit::jobs::{
    Claim, Identity, JobName, Outcome, Part, PodId, Record, Revision, Run, Sighting, Stored, Table,
    record_name, start_of_day,
};
use sparkfit::manifest::PodManifest;

use super::seeds::{self, hours_ago, store};
use super::{audit, report};
use crate::support::assert_contains;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const NAMESPACES: [&str; 2] = ["etl", "ml"];
/// How many jobs run how often: 2,000 runs a day.
const SCHEDULES: [(usize, i64); 3] = [(1, 5 * MINUTE), (60, HOUR), (272, DAY)];

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Healthy,
    Failed,
    Killed,
    /// Its first executor is killed at once, and the next is larger.
    Rescued,
    /// That first executor.
    Outgrown,
    FullHeap,
    Evicted,
}

struct Planned {
    namespace: &'static str,
    job: String,
    id: String,
    start: i64,
    end: i64,
    fate: Fate,
    would_be_refused: bool,
}

#[derive(Default)]
struct Replicas {
    tables: [Table; 2],
    records: HashMap<(String, String), Record>,
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn plan(from: i64, to: i64) -> Vec<Planned> {
    let (mut rng, mut runs) = (Rng::with_seed(1), Vec::new());
    let periods = SCHEDULES.into_iter().flat_map(|(jobs, period)| vec![period; jobs]);
    for (index, period) in periods.enumerate() {
        let first = from + rng.i64(0..period / MINUTE) * MINUTE;
        for start in (0..).map(|n| first + n * period).take_while(|start| start + HOUR < to) {
            let troubles =
                [Fate::Failed, Fate::Killed, Fate::Rescued, Fate::FullHeap, Fate::Evicted];
            let is_early = start < from + 3 * DAY;
            // Some are always at fault, some are mended, some are spoiled, and some stop running.
            let would_be_refused = match index % 20 {
                1 => true,
                2 => is_early,
                3 => !is_early,
                4 if is_early => true,
                4 => break,
                _ => false,
            };
            runs.push(Planned {
                namespace: NAMESPACES[index / 20 % 2],
                job: format!("job-{index}"),
                id: format!("spark-{}", runs.len()),
                start,
                end: start + rng.i64(2..30) * MINUTE,
                fate: troubles.get(rng.usize(0..100)).copied().unwrap_or(Fate::Healthy),
                would_be_refused,
            });
        }
    }
    runs
}

impl Planned {
    /// A pod of 1 CPU, which runs or has ended with this code and reason.
    fn pod(&self, role: &str, exit: Option<(i32, &str)>) -> PodManifest {
        let (name, driver) = (format!("{}-{role}", self.id), format!("{}-driver", self.id));
        let dated = format!("{}-{}", self.job, at(self.start).strftime("%F"));
        let labels =
            json!({"spark-role": role, "spark-app-selector": self.id, "spark-app-name": dated});
        let mut metadata = json!({"namespace": self.namespace, "name": name, "uid": name, "labels": labels, "creationTimestamp": at(self.start)});
        let mut container = json!({"name": "spark", "args": [role], "resources": {"limits": {"cpu": "1", "memory": "2Gi"}}});
        if role == "driver" {
            container["env"] = json!([{"name": "SPARK_DRIVER_BIND_ADDRESS"}]);
        } else {
            container["env"] = json!([{"name": "SPARK_EXECUTOR_MEMORY", "value": "1g"}]);
            metadata["ownerReferences"] = json!([{"kind": "Pod", "name": driver, "uid": driver}]);
            if self.fate == Fate::Rescued {
                metadata["annotations"] = json!({"sparkfit.dev/rescued": "1536Mi"});
            } else if self.fate == Fate::Outgrown {
                metadata["uid"] = format!("{name}-first").into();
                container["resources"]["limits"]["memory"] = "1536Mi".into();
            }
        }
        let mut status = json!({"phase": "Running", "startTime": at(self.start)});
        if let Some((code, reason)) = exit {
            let end = json!({"exitCode": code, "reason": reason, "finishedAt": at(self.end)});
            status["containerStatuses"] = json!([{"name": "spark", "state": {"terminated": end}}]);
            status["phase"] = if code == 0 { "Succeeded" } else { "Failed" }.into();
            if reason == "Evicted" {
                status["reason"] = reason.into();
            }
        }
        let spec = json!({"nodeName": "node", "containers": [container]});
        serde_json::from_value(json!({"metadata": metadata, "spec": spec, "status": status}))
            .unwrap()
    }
}

impl Replicas {
    fn see(&mut self, manifest: &PodManifest, now: i64) {
        let pod = pod::read_without_scripts(manifest);
        for table in &mut self.tables {
            table.saw(&Sighting { manifest, pod: pod.as_ref(), in_list: false }, at(now));
        }
    }

    /// Only one replica gets the review.
    fn start(&mut self, run: &Planned, reviewer: usize) {
        let driver = run.pod("driver", None);
        self.see(&driver, run.start);
        let verdict = Run {
            verdict: Some(if run.would_be_refused { Outcome::Warned } else { Outcome::Admitted }),
            would: run.would_be_refused.then_some(Outcome::Refused),
            ..Run::new(&run.id, at(run.start))
        };
        let (job, part) = (JobName::of_pod(&driver), Part::Gate { forecast: None, fixed: None });
        let claim = Claim { job, part, run: verdict, notes: Vec::new(), fix: None };
        self.tables[reviewer].note(Identity::of(run.namespace, &driver.metadata), None, claim);
        if run.fate == Fate::Rescued {
            let (job, id) = (run.job.clone(), run.id.clone());
            let first = Planned { job, id, end: run.start, fate: Fate::Outgrown, ..*run };
            self.see(&first.pod("executor", None), run.start);
            self.see_end(&first.pod("executor", Some((137, "OOMKilled"))), run.start);
        }
        self.see(&run.pod("executor", None), run.start);
    }

    fn end(&mut self, run: &Planned) {
        let of_executor = match run.fate {
            Fate::Killed => (137, "OOMKilled"),
            Fate::FullHeap => (52, "Error"),
            Fate::Evicted => (143, "Evicted"),
            _ => (0, "Completed"),
        };
        let of_driver = if run.fate == Fate::Failed { (1, "Error") } else { (0, "Completed") };
        for (role, exit) in [("executor", of_executor), ("driver", of_driver)] {
            self.see_end(&run.pod(role, Some(exit)), run.end);
        }
    }

    fn see_end(&mut self, pod: &PodManifest, now: i64) {
        self.see(pod, now);
        for table in &mut self.tables {
            table.pod_gone(PodId::of(&pod.metadata.uid), at(now));
        }
    }

    fn write(&mut self, now: Timestamp) {
        let updates: Vec<_> =
            self.tables.iter_mut().flat_map(|it| it.take_updates(now, usize::MAX)).collect();
        for update in updates {
            let key = (update.namespace.to_string(), update.record.job.clone());
            let record = update.applied_to(self.records.get(&key), now);
            let (namespace, name) = (update.namespace, record_name(&record.job).into());
            let revision = Revision { namespace, name, ..Revision::default() };
            let stored = Stored { revision, created: now, record: Ok(record) };
            self.tables.iter_mut().for_each(|table| table.stored(&stored, now));
            self.records.insert(key, stored.record.unwrap());
        }
    }
}

fn simulate(runs: &[Planned]) -> HashMap<(String, String), Record> {
    let mut events: BTreeMap<i64, Vec<usize>> = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        for second in [run.start, run.end] {
            events.entry(second).or_default().push(index);
        }
    }
    let mut replicas = Replicas::default();
    for (now, indexes) in events {
        for index in indexes {
            match &runs[index] {
                run if run.start == now => replicas.start(run, index % 2),
                run => replicas.end(run),
            }
        }
        replicas.write(at(now + 30));
        if now % (10 * MINUTE) == 0 {
            replicas.tables.iter_mut().for_each(|table| table.sweep(at(now + 30)));
        }
    }
    replicas.records
}

#[test]
fn a_week_of_2000_runs_a_day_is_counted_exactly() {
    let from = start_of_day(hours_ago(7 * 24)).as_second() - 3 * HOUR;
    let runs = plan(from, hours_ago(0).as_second());
    let records = simulate(&runs);
    assert_eq!(records.len(), 333, "a job has one record, whatever the date in its name");
    let cluster = seeds::cluster();
    for namespace in NAMESPACES {
        cluster.namespace(namespace);
    }
    for ((namespace, _), record) in &records {
        store(&cluster, namespace, &json!(record));
    }

    for (period, length) in [("7d", 7 * 24), ("2d", 48), ("1h", 1)] {
        let earliest = start_of_day(hours_ago(length));
        let report = report(&cluster.kubeconfig, &["--since", period, "--by=team"]);
        let since: Timestamp = report["since"].as_str().unwrap().parse().unwrap();
        assert!(earliest <= since && since <= hours_ago(length - 1), "{period} from {since}");
        let says_so = report["notes"].to_string().contains("The period starts at midnight");
        assert_eq!(says_so, since == start_of_day(since), "{}", report["notes"]);
        let within: Vec<_> = runs.iter().filter(|run| at(run.end) >= since).collect();
        assert!(period != "7d" || within.len() > 13_000, "{}", within.len());
        assert_counts(&report, &within);
    }
    let output = audit(&cluster.kubeconfig, &["--since=7d"]);
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&output.stdout, "333 ended jobs: 51 would be refused");
}

fn assert_counts(report: &Value, runs: &[&Planned]) {
    let count = |fate| runs.iter().filter(|run| run.fate == fate).count();
    for (field, expected) in [
        ("runs", runs.len()),
        ("refusedRuns", runs.iter().filter(|run| run.would_be_refused).count()),
        ("failedRuns", count(Fate::Failed)),
        ("oomKills", count(Fate::Killed) + count(Fate::Rescued)),
        ("rescuedRuns", count(Fate::Rescued)),
        ("heapFailures", count(Fate::FullHeap)),
        ("evictions", count(Fate::Evicted)),
    ] {
        assert_eq!(report["totals"][0][field], expected, "{field} since {}", report["since"]);
        let days = report["days"].as_array().unwrap().iter();
        assert_eq!(days.map(|day| day[field].as_u64().unwrap()).sum::<u64>(), expected as u64);
    }

    let last_runs: BTreeMap<&str, bool> =
        runs.iter().map(|run| (&*run.job, run.would_be_refused)).collect();
    let expected: BTreeSet<_> = last_runs.into_iter().filter(|it| it.1).map(|it| it.0).collect();
    let named = report["ended"].as_array().unwrap().iter().filter(|it| it["would"] == "refused");
    assert_eq!(named.map(|it| it["job"].as_str().unwrap()).collect::<BTreeSet<_>>(), expected);

    if runs.len() > 2000 {
        let minutes: i64 = runs.iter().map(|run| (run.end - run.start) / MINUTE).sum();
        let truth = 2.0 * f64::from(i32::try_from(minutes).unwrap()) / 60.0;
        let told = report["totals"][0]["requested"]["coreHours"].as_f64().unwrap();
        assert!((told / truth - 1.0).abs() < 0.005, "{told} core-hours, and not {truth}");
    }
}
