//! The chart's dashboard and alerts, on a Prometheus that scrapes a replica and the API server.

mod prometheus;

use std::collections::BTreeSet;
use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};

use self::prometheus::Prometheus;
use crate::audit::{add_executors, oom_kill};
use crate::harness::{Cluster, pods, submission};
use crate::policies::apply;
use crate::support::objects::{executor, healthy_executor, limit, merged, spark_container};
use crate::support::{PATIENCE, Webhook, eventually, repo_path};

const JOB: &str = "sparkfit-metrics";

#[test]
fn every_panel_shows_what_happened_and_alerts_follow_real_faults() {
    let cluster = Cluster::start();
    let (dashboard, rules) = rendered(&cluster);
    let mut webhook = cluster.start_webhook(&["--rescue", "--usage-interval=1s"]);
    let prometheus = Prometheus::start(cluster.dir(), &rules, &targets(&cluster, &webhook));
    eventually("both targets", PATIENCE, || (prometheus.value("up")? > 1.0).then_some(()));
    // SparkfitDown is pending until the rules are evaluated on that first scrape.
    eventually("no alert", PATIENCE, || prometheus.alerts().is_empty().then_some(()));

    run_jobs(&cluster);
    let hours = r#"count(sparkfit_reserved_core_hours_total{namespace="default"} and sparkfit_used_core_hours_total)"#;
    eventually("the jobs' hours", PATIENCE, || prometheus.value(hours));
    let expect = |alerts: &[&str]| {
        eventually(&format!("the alerts {alerts:?}"), PATIENCE, || {
            let active = prometheus.alerts();
            alerts.iter().all(|alert| active.iter().any(|it| it == alert)).then_some(())
        });
    };
    fs::write(&webhook.certificate.cert_file, "not a certificate").unwrap();
    expect(&["SparkfitCertificateFailing"]);

    // Ending the watch of policies makes the replica start another, which it no longer may.
    cluster.kubectl(&["delete", "clusterrolebinding", "sparkfit"], "").success();
    cluster.kubectl(&["delete", "crd", "sparkresourcepolicies.sparkfit.dev"], "").success();
    expect(&["SparkfitLookupsFailing", "SparkfitWatchStale"]);

    let queries = queries(&dashboard);
    for (panel, query) in &queries {
        eventually(&format!("data for {panel}: {query}"), PATIENCE, || prometheus.value(query));
    }
    // Each of these counters was born with its only count, which increase() alone would miss.
    for (panel, query) in &queries {
        if ["Would be refused", "OOM kills"].contains(panel) {
            assert_eq!(prometheus.value(query).map(f64::round), Some(1.0), "{panel}");
        }
    }

    webhook.process.kill();
    let configuration =
        "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/sparkfit";
    cluster.api.dry_run(&pods("default"), &healthy_executor()).unwrap_err();
    let hooks = cluster.api.get(configuration).unwrap().body["webhooks"].as_array().unwrap().len();
    let open = |hook| json!({"op": "replace", "path": format!("/webhooks/{hook}/failurePolicy"), "value": "Ignore"});
    cluster.api.patch(configuration, &(0..hooks).map(open).collect()).unwrap();
    eventually("an executor to get in unjudged", PATIENCE, || {
        cluster.api.dry_run(&pods("default"), &healthy_executor()).ok()
    });
    expect(&["SparkfitDown", "SparkfitFailingClosed", "SparkfitFailingOpen"]);

    // The other two take a week and a slow machine, so they are tried with other thresholds.
    let expressions = rules["groups"][0]["rules"].as_array().unwrap();
    let expression = |name: &str| {
        let rule = expressions.iter().find(|rule| rule["alert"] == name).unwrap();
        rule["expr"].as_str().unwrap()
    };
    for (alert, threshold, other) in
        [("SparkfitSlow", "> 0.5", "> 0"), ("SparkfitCertificateExpiring", "< 168", "< 1e9")]
    {
        let query = expression(alert).replace(threshold, other);
        let lately = format!("last_over_time(({query})[2m:1s])");
        assert!(prometheus.value(&lately).is_some(), "{alert}");
    }
    assert_eq!(expressions.len(), 8, "a new alert needs a fault here");
}

fn rendered(cluster: &Cluster) -> (Value, Value) {
    let chart = repo_path("manifests/chart");
    let values = "--set=monitoring.alerts=true,monitoring.dashboard=true";
    let args = ["template", "sparkfit", chart.to_str().unwrap(), "--namespace=sparkfit", values];
    let objects: Vec<Value> = serde_saphyr::from_multiple(&cluster.helm(&args).success()).unwrap();
    let config_map = objects.iter().find(|it| it["metadata"]["labels"]["grafana_dashboard"] == "1");
    let dashboard = config_map.unwrap()["data"]["sparkfit.json"].as_str().unwrap();
    let rules = objects.iter().find(|it| it["kind"] == "PrometheusRule").unwrap();
    (serde_json::from_str(dashboard).unwrap(), rules["spec"].clone())
}

/// Labelled as the Prometheus Operator would label them.
fn targets(cluster: &Cluster, webhook: &Webhook) -> Value {
    let kubeconfig: Value =
        serde_json::from_slice(&fs::read(&cluster.kubeconfig).unwrap()).unwrap();
    json!([
        {
            "job_name": JOB,
            "honor_labels": true,
            "static_configs": [{"targets": [webhook.admin_address], "labels": {"namespace": "sparkfit"}}],
        },
        {
            "job_name": "apiserver",
            "scrape_interval": "3s",
            "scheme": "https",
            "tls_config": {"insecure_skip_verify": true},
            "bearer_token": kubeconfig["users"][0]["user"]["token"],
            "static_configs": [{"targets": [cluster.api.url.trim_start_matches("https://")]}],
            "metric_relabel_configs": [
                {"source_labels": ["__name__"], "regex": "apiserver_admission_webhook_.*", "action": "keep"},
            ],
        },
    ])
}

/// Each panel's title and queries, with Grafana's variables filled in.
fn queries(dashboard: &Value) -> BTreeSet<(&str, String)> {
    let mut queries = BTreeSet::new();
    for panel in dashboard["panels"].as_array().unwrap() {
        for target in panel["targets"].as_array().unwrap() {
            let query = target["expr"].as_str().unwrap().replace("$job", JOB);
            let query = query.replace("$__range", "1h").replace("$__rate_interval", "5m");
            queries.insert((panel["title"].as_str().unwrap(), query));
        }
    }
    queries
}

/// A trial's warning, a refusal, and an OOM kill whose rescue is cut short by its cap.
fn run_jobs(cluster: &Cluster) {
    let trial = json!({"action": "warn", "driver": {"maxMemory": "1Gi"}, "priority": -1});
    apply(cluster, "trial", &trial);
    let spec =
        json!({"action": "enforce", "executor": {"maxCores": 4}, "rescue": {"maxGrowth": 1.2}});
    apply(cluster, "cap", &spec);
    cluster.create("default", &submission("trial", None, "")[0]).unwrap();
    cluster.api.dry_run(&pods("default"), &executor("8", "1g", "8", "2Gi")).unwrap_err();

    add_executors(cluster, "default", "hungry", &healthy_executor(), 2);
    let running = json!({"status": {"phase": "Running"}});
    cluster.api.patch(&format!("{}/hungry-1/status", pods("default")), &running).unwrap();
    let survivor = cluster.api.get(&format!("{}/hungry-1", pods("default"))).unwrap().body;
    let used = json!([{"name": spark_container(&survivor)["name"], "usage": {"cpu": "1", "memory": "1Gi"}}]);
    cluster.install_metrics_api();
    cluster.report_use(&survivor, Timestamp::now(), "15s", &used);
    oom_kill(cluster, "default", "hungry-0");
    let labels = json!({"metadata": {"labels": {"spark-app-selector": "hungry"}}});
    eventually("a rescued executor", PATIENCE, || {
        let next = cluster.api.dry_run(&pods("default"), &merged(healthy_executor(), &labels));
        (limit(&next.unwrap().body, "memory") != "2Gi").then_some(())
    });
}
