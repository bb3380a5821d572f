//! 100 policies and 5,000 namespaces, watched on a real API server.

use serde_json::json;

use crate::harness::Cluster;
use crate::load::{NAMESPACES, ROUND, Target, Traffic, Until};
use crate::support::Webhook;
use crate::support::objects::policy;
use crate::{in_parallel, median, mib, rounds};

const POLICIES: u64 = 100;

pub fn run() {
    let setups = [
        ("none", None),
        ("each for its own team", Some(true)),
        ("all for every namespace", Some(false)),
    ];
    let clusters = setups.map(|(_, selective)| populated(selective));
    let Traffic { review, expected, .. } = Traffic::admitted();
    let reviews = [review];
    let rounds = rounds(|| {
        clusters.each_ref().map(|(_, webhook)| {
            Target::of(webhook).measure(&reviews, expected, Until::Elapsed(ROUND))
        })
    });

    println!(
        "| Policies | Reviews per CPU-second | Against none | Peak memory, MiB |\n|---|--:|--:|--:|"
    );
    let rate = |index: usize| median(rounds.iter().map(|round| round[index].per_cpu_second));
    for (index, (name, _)) in setups.into_iter().enumerate() {
        let ratios = rounds.iter().map(|it| it[index].per_cpu_second / it[0].per_cpu_second);
        let change = 100.0 * (median(ratios) - 1.0);
        let memory = mib(clusters[index].1.process.peak_rss());
        println!("| {name} | {:.0} | {change:+.0}% | {memory:.1} |", rate(index));
    }
}

fn populated(selective: Option<bool>) -> (Cluster, Webhook) {
    let cluster = Cluster::start();
    // This installs the CRD and the ServiceAccount.
    drop(cluster.start_webhook(&[]));
    if let Some(selective) = selective {
        let labels =
            |index: u64| json!({"team": format!("t{}", index % POLICIES), "tier": "batch"});
        in_parallel(0..NAMESPACES, |index| {
            let namespace =
                json!({"metadata": {"name": format!("team-{index:04}"), "labels": labels(index)}});
            cluster.api.create("/api/v1/namespaces", &namespace).unwrap();
        });
        for index in 0..POLICIES {
            let spec = json!({
                "namespaceSelector": {"matchLabels": selective.then(|| labels(index))},
                "checks": {"thin-headroom": "warn"},
                "executor": {"minCores": 1, "maxCores": 16, "maxMemory": "64Gi"},
                "application": {"maxCores": 400},
                "exemptions": [{"namespace": format!("team-{index:04}"), "checks": ["idle-cpu"], "reason": "a trial"}],
            });
            cluster
                .api
                .create(
                    "/apis/sparkfit.dev/v1alpha1/sparkresourcepolicies",
                    &policy(&format!("p{index}"), &spec),
                )
                .unwrap();
        }
    }
    let webhook = cluster.start_webhook(&[]);
    (cluster, webhook)
}
