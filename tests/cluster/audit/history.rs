//! What `--since` makes of records.

use serde_json::{Value, json};

use super::seeds::{self, assert_reads, entries, hours, hours_ago, record, run, store};
use super::{audit, report};
use crate::harness::{Cluster, pods, records, submission};
use crate::policies::apply;
use crate::support::objects::merged;
use crate::support::{PATIENCE, Process, assert_contains, eventually, sparkfit};

fn held_back() -> Value {
    json!({"verdict": "warned", "would": "refused"})
}

#[test]
fn an_ended_job_gets_the_one_fix_that_clears_all_its_faults() {
    let cluster = Cluster::start();
    let _webhook = cluster.start_webhook(&["--mode=warn"]);
    apply(&cluster, "small", &json!({"executor": {"maxCores": 4, "maxMemory": "8Gi"}}));
    let settings = ["spark.executor.cores=8", "spark.executor.memory=30g"];
    let properties = format!("spark.app.name=large\n{}", settings.join("\n"));
    cluster.submit("default", &submission("spark-1", None, &properties)).unwrap();
    let fix = |list: &str| {
        let report = report(&cluster.kubeconfig, &["--since=1h"]);
        let job = report[list].as_array()?.iter().find(|it| it["job"] == "large")?;
        job["fix"].as_str().map(String::from)
    };
    let of_running = fix("applications").unwrap();
    cluster.api.delete(&pods("default")).unwrap();
    let of_ended = eventually("the record's fix", PATIENCE, || fix("ended"));
    assert_eq!(of_ended, of_running);

    let check = |fix: &str| {
        let mut check = sparkfit();
        check.env("KUBECONFIG", &cluster.kubeconfig);
        check.args(["check", "--cluster", "--", "spark-submit", "--master=k8s://https://k"]);
        check.args(settings.iter().flat_map(|it| ["--conf", it])).args(fix.split_whitespace());
        Process::run(check.arg("a.jar"), "").status.code()
    };
    assert_eq!([check(""), check(&of_ended)], [Some(1), Some(0)], "{of_ended}");
    let text = audit(&cluster.kubeconfig, &["--since=1h"]).stdout;
    assert_eq!(text.matches("Fix: ").count(), 1, "{text}");
    assert_reads(&text, "large", "would be refused");
}

#[test]
fn a_job_reads_as_its_last_run_did_under_any_of_its_names() {
    let cluster = seeds::cluster();
    let add = |record: Value| store(&cluster, "default", &record);
    // As 0.2.0 stored them: a record for each dated name, and no ends.
    for (job, last) in [("clicks", held_back()), ("mended", json!({}))] {
        for day in 1..=3 {
            let reserved = json!({"executors": 2, "cpu": "3", "memory": "3Gi"});
            let old = json!({"application": format!("{job}{day}"), "started": hours_ago(100 - 24 * day), "verdict": "admitted", "reserved": reserved, "oomKills": 1});
            let old = merged(old, &if day == 3 { last.clone() } else { held_back() });
            add(record(&format!("{job}-2027-01-0{day}"), &[old]));
        }
    }
    add(record("mended", &[run("mended4", 2, &json!({}))]));
    // Apache's operator gives each run the same id.
    add(record("apache", &[run("a", 1, &json!({"driver": "new"})), run("a", 5, &held_back())]));
    let pod = json!({"application": "client@1", "started": hours_ago(3), "verdict": "admitted"});
    add(record("client", &[run("c", 1, &json!({})), merged(pod, &held_back())]));
    add(record("barred", &[run("b", 1, &json!({"verdict": "refused", "end": "failed"}))]));
    for (job, verdict, fields) in [
        ("died", "warned", json!({"end": "failed", "heapFailures": 1})),
        ("saved", "repaired", json!({"rescued": true})),
    ] {
        let killed = json!({"verdict": verdict, "oomKills": 1, "checks": ["oom-killed"]});
        let note = json!({"at": hours_ago(1), "verdict": verdict, "check": "oom-killed", "application": job, "message": "It was killed."});
        let record = record(job, &[run(job, 1, &merged(killed, &fields))]);
        add(merged(record, &json!({"findings": [note]})));
    }
    add(record("recovered", &[run("r2", 1, &json!({})), run("r1", 9, &json!({"end": "failed"}))]));

    let text = audit(&cluster.kubeconfig, &["--since=7d"]).stdout;
    for (job, state) in [
        ("clicks", "would be refused"),
        ("mended", "admitted"),
        ("apache", "admitted"),
        ("client", "would be refused"),
        ("barred", "refused"),
        ("died", "failed"),
        ("saved", "rescued"),
        ("recovered", "admitted"),
    ] {
        assert_reads(&text, job, state);
    }
    assert_contains(&text, "8 ended jobs: 3 would be refused, 0 repaired.");
    let report = report(&cluster.kubeconfig, &["--since=7d"]);
    assert_eq!(entries(&report, "mended")[0]["history"]["runs"], 4);
    assert_eq!(entries(&report, "clicks")[0]["history"]["requested"], Value::Null);
    let total = &report["totals"][0];
    let counts = ["runs", "failedRuns", "rescuedRuns", "oomKills", "heapFailures"];
    assert_eq!(counts.map(|key| &total[key]), [15, 2, 1, 8, 1]);
    assert_eq!(total["reserved"]["millicores"], 0, "no two of those peaks held at once");

    a_long_run_brings_only_the_periods_hours(&cluster);
}

fn a_long_run_brings_only_the_periods_hours(cluster: &Cluster) {
    cluster.namespace("stream");
    let month = json!({"started": hours_ago(720), "requested": hours(7200, 720)});
    store(cluster, "stream", &record("stream", &[run("s", 0, &month)]));
    let report = report(&cluster.kubeconfig, &["-n=stream", "--since=3d"]);
    let cores = |of: &Value| of["requested"]["coreHours"].as_f64().unwrap_or_default();
    let days = report["days"].as_array().unwrap();
    assert_eq!(report["totals"][0]["runs"], 1);
    assert!((cores(&report["totals"][0]) - 720.0).abs() < 1.0, "{report}");
    assert!((days.iter().map(cores).sum::<f64>() - 720.0).abs() < 1.0, "{report}");
    assert!((cores(&days[1]) - 240.0).abs() < 0.1, "{report}");
}

#[test]
fn a_period_that_the_cap_may_have_cut_is_never_an_all_clear() {
    let cluster = seeds::cluster();
    let add = |job: &str, ago, fields: &Value| {
        store(&cluster, "default", &record(job, &[run(job, ago, fields)]));
    };
    let told = |since| {
        let output = audit(&cluster.kubeconfig, &["--since", since]);
        let says = |text: &str| text.contains("Namespace default is at its cap on records");
        (output.status.code().unwrap(), says(&output.stdout), says(&output.stderr))
    };
    for index in 1..800 {
        add(&format!("job-{index}"), 30, &held_back());
    }
    assert_eq!(told("7d"), (1, false, false), "under the cap");
    add("plain", 20, &json!({}));
    assert_eq!(told("7d"), (2, false, true), "it may have come after a refusal went");
    assert_eq!(told("10h"), (0, false, false), "what went is older than the period");
    cluster.api.delete(&format!("{}/plain", records("default"))).unwrap();
    add("job-800", 20, &held_back());
    assert_eq!(told("7d"), (2, false, true), "refusals may have gone");
    assert_eq!(told("25h"), (1, true, false), "but only from before the oldest that is left");
    for index in 0..800 {
        add(&format!("plain-{index}"), 20, &json!({}));
    }
    assert_eq!(told("7d"), (1, true, false), "plain history goes first");
}
