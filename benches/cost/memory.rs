//! A replica's memory in a very large cluster, through a relist of everything at once.
//!
//! A stand-in API server makes up the lists, since a real one would take many minutes to store them.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::jobs::MAX_RECORDS;

use crate::mib;
use crate::stand_in::{Answer, ApiServer, Request};
use crate::support::net::metric_sum;
use crate::support::objects::merged;
use crate::support::{PATIENCE, Webhook, eventually, recordings};

const NAMESPACES: usize = 15_000;
const APPLICATIONS: usize = 5_000;
const EXECUTORS: usize = 10;
const PODS_EACH: usize = 1 + EXECUTORS;
const TARGET_MIB: f64 = 128.0;
const MEASURED_TARGET_MIB: f64 = 160.0;

/// A resource, how many objects it has, and the object at an index.
type Collection = (&'static str, usize, fn(usize) -> Value);

const COLLECTIONS: [Collection; 5] = [
    ("namespaces", NAMESPACES, namespace),
    ("limitranges", NAMESPACES, limit_range),
    ("resourcequotas", NAMESPACES, quota),
    ("sparkjobrecords", MAX_RECORDS, record),
    ("pods", APPLICATIONS * EXECUTORS, |index| pod(index / EXECUTORS, 1 + index % EXECUTORS)),
];

pub fn run() {
    let [relist, has_metrics] = [(); 2].map(|()| Arc::new(OnceLock::new()));
    let api = ApiServer::start({
        let (relist, expired) = (relist.clone(), COLLECTIONS.map(|_| OnceLock::new()));
        let has_metrics = has_metrics.clone();
        move |request| {
            if request.target.contains("metrics.k8s.io") {
                let count = has_metrics.get().map_or(0, |()| APPLICATIONS * PODS_EACH);
                return Answer::list(&(0..count).map(sample).collect::<Vec<_>>(), "");
            }
            if let Some((_, index)) = request.target.split_once("/sparkjobrecords/job-")
                && request.method == "GET"
            {
                return Answer::Json(200, record(index.parse().unwrap()));
            }
            if request.lists("pods") && request.selects("driver") {
                return page(("pods", APPLICATIONS, |index| pod(index, 0)), request);
            }
            for (&collection, expired) in COLLECTIONS.iter().zip(&expired) {
                if request.lists(collection.0) {
                    return page(collection, request);
                }
                if request.watches(collection.0) && expired.set(()).is_ok() {
                    relist.wait();
                    return Answer::expired();
                }
            }
            Answer::Usual
        }
    });

    println!("| After | Seconds | Resident, MiB | Peak, MiB |\n|---|--:|--:|--:|");
    let started = Instant::now();
    let webhook = Webhook::start(&[&api.args()[..], &["--usage-interval=5s"]].concat());
    let row = |stage, started: Instant| {
        let (process, seconds) = (&webhook.process, started.elapsed().as_secs_f64());
        let (resident, peak) = (mib(process.memory("VmRSS").unwrap()), mib(process.peak_rss()));
        println!("| {stage} | {seconds:.1} | {resident:.1} | {peak:.1} |");
    };
    row("the first list", started);

    let started = Instant::now();
    relist.set(()).unwrap();
    eventually("everything to be listed again", PATIENCE, || {
        let is_watched_again = |&(resource, ..): &Collection| {
            api.seen(|it| it.watches(resource) && !it.selects("driver")).len() > 1
        };
        COLLECTIONS.iter().all(is_watched_again).then_some(())
    });
    row("a relist", started);

    let metrics = webhook.metrics();
    let held =
        ["sparkfit_applications", "sparkfit_records"].map(|it| metric_sum(&metrics, it, &[]));
    assert_eq!(
        held.map(|count| count.to_string()),
        [APPLICATIONS, MAX_RECORDS].map(|it| it.to_string())
    );
    let verdict = |target| if mib(webhook.process.peak_rss()) < target { "under" } else { "OVER" };
    let unmeasured = verdict(TARGET_MIB);

    let (started, lists) =
        (Instant::now(), || api.seen(|it| it.target.contains("metrics.k8s.io")).len());
    has_metrics.set(()).unwrap();
    let (before, cpu_before) = (lists(), webhook.process.cpu_time());
    eventually("three rounds of samples", PATIENCE, || (lists() > before + 3).then_some(()));
    assert!(metric_sum(&webhook.metrics(), "sparkfit_used_core_hours_total", &[]) > 0.0);
    row("three rounds of samples", started);
    let cpu = webhook.process.cpu_time().saturating_sub(cpu_before) / 3;
    println!(
        "\n{NAMESPACES} namespaces with a quota and a LimitRange each, {} pods of {APPLICATIONS} \
         applications and {MAX_RECORDS} records of 20 runs: {unmeasured} the target of {TARGET_MIB} MiB.",
        APPLICATIONS * PODS_EACH
    );
    println!(
        "With every pod measured: {} the target of {MEASURED_TARGET_MIB} MiB, and at most {cpu:.1?} of CPU time a round.",
        verdict(MEASURED_TARGET_MIB)
    );
}

fn sample(index: usize) -> Value {
    let (application, number) = (index / PODS_EACH, index % PODS_EACH);
    let name = if number == 0 { "spark-kubernetes-driver" } else { "spark-kubernetes-executor" };
    let usage = json!({"cpu": format!("{}n", index * 40_000), "memory": "734003Ki"});
    json!({
        "metadata": metadata(&format!("job-{application}-{number}"), application),
        "timestamp": Timestamp::now(), "window": "15s", "containers": [{"name": name, "usage": usage}],
    })
}

fn page((_, count, object): Collection, request: &Request) -> Answer {
    let parameter = |name| {
        let mut pairs = request.target.split(['?', '&']).filter_map(|pair| pair.split_once('='));
        pairs.find(|&(key, _)| key == name).map_or(0, |(_, value)| value.parse().unwrap())
    };
    let end = count.min(parameter("continue") + parameter("limit"));
    let items: Vec<Value> = (parameter("continue")..end).map(object).collect();
    Answer::list(&items, &if end < count { end.to_string() } else { String::new() })
}

fn metadata(name: &str, team: usize) -> Value {
    let (namespace, uid) = (format!("team-{team:05}"), uid(name));
    json!({"name": name, "namespace": namespace, "uid": uid, "resourceVersion": "1"})
}

fn uid(name: &str) -> String {
    format!("{:036x}", sparkfit::jobs::fingerprint(&[name]))
}

fn namespace(team: usize) -> Value {
    let name = format!("team-{team:05}");
    let labels = json!({"kubernetes.io/metadata.name": name, "team": name, "tier": "batch"});
    json!({"metadata": {"name": name, "labels": labels, "resourceVersion": "1"}})
}

fn limit_range(team: usize) -> Value {
    let size = json!({"cpu": "8", "memory": "32Gi"});
    let limits =
        json!([{"type": "Container", "max": size, "default": size, "defaultRequest": size}]);
    json!({"metadata": metadata("limits", team), "spec": {"limits": limits}})
}

fn quota(team: usize) -> Value {
    let hard = json!({"requests.cpu": "400", "requests.memory": "2Ti", "limits.memory": "2Ti", "pods": "500"});
    json!({"metadata": metadata("quota", team), "spec": {"hard": hard}, "status": {"hard": hard, "used": hard}})
}

fn application_id(application: usize, run: usize) -> String {
    format!("spark-{run:02}{application:030}")
}

/// One that real Spark built. Number 0 is the driver.
fn pod(application: usize, number: usize) -> Value {
    static RECORDED: OnceLock<[Value; 2]> = OnceLock::new();
    let [driver, executor] = RECORDED.get_or_init(|| {
        let job = recordings::job("three-executors");
        ["driver-pod", "executor-pod"]
            .map(|step| job.review(step).unwrap()["request"]["object"].take())
    });
    let name = |number| format!("job-{application}-{number}");
    let mut metadata = metadata(&name(number), application);
    metadata["labels"] = json!({
        "spark-app-selector": application_id(application, 0),
        "spark-app-name": format!("job-{application}"),
    });
    if number > 0 {
        metadata["ownerReferences"] =
            json!([{"kind": "Pod", "name": name(0), "uid": uid(&name(0))}]);
    }
    let recorded = if number == 0 { driver } else { executor };
    merged(recorded.clone(), &json!({"metadata": metadata, "status": {"phase": "Running"}}))
}

pub fn record(application: usize) -> Value {
    let (job, now) = (format!("job-{application}"), Timestamp::now());
    let checks = ["cores-over-limit", "thin-headroom", "tmpfs-over-headroom"];
    let run = |run| {
        json!({
            "application": application_id(application, run), "started": now, "verdict": "repaired",
            "user": "system:serviceaccount:airflow:airflow-worker", "checks": checks,
            "reserved": {"executors": 10, "cpu": "100", "memory": "100Gi"},
        })
    };
    let finding = |check| {
        let text = "x".repeat(300);
        json!({"at": now, "verdict": "warned", "check": check, "message": text, "fix": text})
    };
    let size = json!({"cores": 1, "heap": "1Gi", "cpuRequest": "1", "memoryLimit": "1408Mi"});
    json!({
        "metadata": metadata(&job, application),
        "job": job,
        "lastSeen": now,
        "runs": (0..20).map(run).collect::<Value>(),
        "findings": checks.map(finding),
        "precedents": [{
            "application": application_id(application, 0), "driver": uid(&format!("{job}-0")),
            "endsWithDriver": true, "lastSeen": now, "amounts": {"since": now, "asked": size, "given": size},
        }],
        "kills": [{
            "cause": "oom-killed", "declared": {"profile": 0, "limit": "1408Mi"}, "limit": "1408Mi",
            "peers": 10, "others": "1408Mi", "at": now,
        }],
    })
}
