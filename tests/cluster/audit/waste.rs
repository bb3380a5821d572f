//! Hours, the jobs that waste most, and the page that opens with them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::seeds::{self, hours, hours_ago, record, run, store};
use super::{audit, report};
use crate::harness::Cluster;
use crate::support::assert_contains;
use crate::support::objects::merged;

/// Each job's namespace and name, then a run's core-hours and GiB-hours: reserved, and used.
#[rustfmt::skip]
const MEASURED: [(&str, &str, [u64; 4]); 12] = [
    ("ml", "train-ranker", [160, 700, 30, 90]),
    ("etl", "sessionize", [120, 400, 70, 300]),
    ("finance", "ledger-close", [60, 300, 20, 100]),
    ("etl", "clicks", [80, 200, 40, 150]),
    ("ml", "embeddings", [50, 240, 25, 200]),
    ("etl", "dedupe-orders", [40, 100, 20, 60]),
    ("finance", "fx-rates", [20, 60, 5, 20]),
    ("etl", "compact", [30, 90, 20, 70]),
    ("ml", "features", [24, 90, 16, 80]),
    ("finance", "invoices", [12, 40, 6, 30]),
    ("etl", "eleventh", [10, 500, 8, 10]),
    ("etl", "busy", [40, 80, 44, 80]),
];
/// The hours ago at which each job's runs ended.
const ENDS: [i64; 7] = [2, 26, 50, 74, 98, 122, 146];

fn add_measured(cluster: &Cluster, namespace: &str, job: &str, amounts: [u64; 4]) {
    let (requested, used) = (hours(amounts[0], amounts[1]), hours(amounts[2], amounts[3]));
    let runs = ENDS.map(|ago| {
        let mut usage = json!({"until": hours_ago(ago), "requested": requested, "used": used});
        if job == "train-ranker" {
            let size = json!({"cores": 4, "heap": "16Gi", "cpuRequest": "4", "memoryRequest": "18Gi", "memoryLimit": "18Gi"});
            usage["executor"] = json!({"size": size, "samples": 120, "seconds": 3600, "memory": "2Gi", "cpu": "800m"});
        }
        let mut fields = json!({"requested": requested, "usage": usage, "language": "jvm"});
        if job == "sessionize" && [2, 74].contains(&ago) {
            fields = merged(fields, &json!({"end": "failed", "oomKills": 3}));
        }
        fields["rescued"] = (job == "clicks" && ago < 50).into();
        run(&format!("{job}-{ago}"), ago, &fields)
    });
    store(cluster, namespace, &record(job, &runs));
}

#[test]
fn the_ten_jobs_that_waste_most_come_last_and_unmeasured_is_not_waste() {
    let cluster = seeds::cluster();
    for (namespace, team) in [("etl", "data"), ("finance", "data"), ("ml", "ml"), ("ads", "ads")] {
        cluster.namespace(namespace);
        let label = json!({"metadata": {"labels": {"team": team}}});
        cluster.api.patch(&format!("/api/v1/namespaces/{namespace}"), &label).unwrap();
    }
    for (namespace, job, amounts) in MEASURED {
        add_measured(&cluster, namespace, job, amounts);
    }
    let unmeasured = json!({"requested": hours(400, 900)});
    store(&cluster, "ads", &record("bidding", &[run("b", 30, &unmeasured)]));

    let args = ["--since=7d", "--by=team"];
    let report = report(&cluster.kubeconfig, &args);
    let waste = report["waste"].as_array().unwrap();
    let ranked: Vec<_> = waste.iter().map(|it| it["job"].as_str().unwrap()).collect();
    assert_eq!(ranked, MEASURED.map(|it| it.1)[..10]);
    assert_eq!(waste[0]["unused"], json!({"coreHours": 910.0, "gibHours": 4270.0}));
    let fix = waste[0]["fix"].as_str().unwrap();
    assert_contains(fix, "8g");
    assert_contains(fix, "request.cores=1");
    assert_eq!(waste[1]["fix"], Value::Null);
    let row = |at: usize| {
        let total = &report["totals"][at];
        json!([total["group"], total["requested"]["coreHours"], total["used"]["coreHours"]])
    };
    assert_eq!([row(0), row(2)], [json!(["ads", 400.0, null]), json!(["ml", 1638.0, 497.0])]);

    let text = audit(&cluster.kubeconfig, &args).success();
    let top_ten = text.trim_end().rsplit("\n\n").next().unwrap();
    assert!(top_ten.starts_with("MOST WASTE"), "{text}");
    assert_contains(top_ten, fix);
    assert_eq!(top_ten.lines().filter(|line| !line.starts_with(' ')).count(), 11);

    let page = audit(&cluster.kubeconfig, &[&args[..], &["-o=html"]].concat()).success();
    // The picture in docs/audit.md is of this page.
    fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join("audit.html"), &page).unwrap();
    let mut rest = &*page;
    for part in [
        "CPU reserved</dt><dd><b>4,922</b>",
        "CPU used</dt><dd><b>2,128</b>core-hours, or 47% of the 4,522 measured",
        "Failed runs</dt><dd><b>2</b>of 85 runs",
        "Rescued runs</dt><dd><b>2</b>",
        "By day",
        "ml/train-ranker",
        fix,
        "By team",
        "Jobs of data",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part} is next in {page}")).1;
    }
    let unmeasured = audit(&cluster.kubeconfig, &["-n=ads", "--since=7d", "-o=html"]).success();
    assert_contains(&unmeasured, "CPU used</dt><dd><b>-</b>not measured");
}
