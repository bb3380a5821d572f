//! What happens while replicas or the API server are away.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::certificates::agreed_bundle;
use crate::harness::release::{CONFIGURATIONS, Release, pod};
use crate::harness::{Api, Spark, config_maps, pods};
use crate::support::net::metric_sum;
use crate::support::{PATIENCE, Signal, eventually};

const NO_SETTINGS: [(&str, &str); 0] = [];

fn settings(labels: &Value) -> Value {
    let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": "driver", "uid": "1"});
    json!({
        "metadata": {"generateName": "conf-", "labels": labels, "ownerReferences": [owner]},
        "data": {"spark.properties": "spark.executor.cores=1"},
    })
}

/// A release whose replicas worked, and were then killed.
fn killed(args: &[&str]) -> Release {
    let release = Release::install(args);
    let replicas = release.start::<2>();
    release.wait_until_called();
    drop(replicas);
    release
}

/// Reads the series that the chart's alert reads.
fn assert_failed_open(api: &Api, hooks: &[&str]) {
    let metrics = api.metrics();
    for hook in hooks {
        let labels = [("name", &*format!("{hook}.sparkfit.dev"))];
        let name = "apiserver_admission_webhook_fail_open_count";
        assert!(metric_sum(&metrics, name, &labels) > 0.0, "{hook}");
    }
}

#[test]
fn with_every_replica_killed_everything_is_still_created() {
    let Release { cluster, .. } = &killed(&[]);
    Spark::V3_5.submit(cluster, "default", NO_SETTINGS).success();
    assert_eq!(cluster.spark_pods("default", "driver").len(), 1);
    cluster.api.create(&pods("default"), &pod("executor")).unwrap();
    assert_failed_open(&cluster.api, &["drivers", "submissions", "executors"]);
}

#[test]
fn failing_closed_stops_only_new_submissions() {
    let release = killed(&["--set=failClosed=true"]);
    let (cluster, api) = (&release.cluster, &release.cluster.api);
    let submitted = Spark::V3_5.submit(cluster, "default", NO_SETTINGS);
    assert_eq!(submitted.status.code(), Some(1));
    assert!(submitted.stderr.contains("drivers.sparkfit.dev"));
    assert_eq!(api.list(&pods("default")).len(), 0);
    let gate = api.create(&config_maps("default"), &settings(&json!({})));
    assert!(gate.unwrap_err().message.contains("submissions.sparkfit"));
    let labels = [("error_type", "calling_webhook_error")];
    let name = "apiserver_admission_webhook_rejection_count";
    assert!(metric_sum(&api.metrics(), name, &labels) >= 2.0);

    let mut ordinary = pod("none");
    ordinary["metadata"]["labels"].take();
    for pod in [ordinary, pod("executor")] {
        api.create(&pods("default"), &pod).unwrap();
    }
    for config_map in [
        json!({"metadata": {"name": "empty"}}),
        json!({"metadata": {"name": "unowned"}, "data": {"spark.properties": ""}}),
        settings(&json!({"spark-role": "executor"})),
    ] {
        api.create(&config_maps("default"), &config_map).unwrap();
    }
    for namespace in ["kube-system", "sparkfit"] {
        cluster.namespace(namespace);
        api.create(&pods(namespace), &pod("driver")).unwrap();
    }

    // The way out that docs/troubleshooting.md gives.
    release.upgrade(&["--set=failClosed=true,mode=warn"]);
    eventually("a driver to be admitted", PATIENCE, || {
        api.create(&pods("default"), &pod("driver")).ok()
    });
}

#[test]
fn failing_closed_never_blocks_a_resize_or_an_applications_update() {
    let release = Release::install(&["--set=failClosed=true"]);
    let api = &release.cluster.api;
    release.cluster.install_operator_crds();
    let applications = "/apis/spark.apache.org/v1/namespaces/default/sparkapplications";
    let application = |name| {
        let metadata = json!({"name": name, "finalizers": ["sparkfit.dev/test"]});
        json!({"apiVersion": "spark.apache.org/v1", "kind": "SparkApplication", "metadata": metadata})
    };
    let resources = |cpu| json!({"requests": {"cpu": cpu}});
    let mut driver = pod("driver");
    driver["metadata"]["name"] = json!("driver");
    driver["spec"]["containers"][0]["resources"] = resources("1");

    let replicas = release.start::<1>();
    release.wait_until_called();
    api.create(&pods("default"), &driver).unwrap();
    eventually("the CRD to be served", PATIENCE, || {
        api.create(applications, &application("old")).ok()
    });
    drop(replicas);

    let refusal = api.create(applications, &application("new")).unwrap_err();
    assert!(refusal.message.contains("applications.sparkfit.dev"));
    let release_it = json!({"metadata": {"finalizers": null}});
    api.patch(&format!("{applications}/old"), &release_it).unwrap();
    let resize = json!({"spec": {"containers": [{"name": "main", "resources": resources("2")}]}});
    api.strategic_patch(&format!("{}/driver/resize", pods("default")), &resize).unwrap();
    assert_failed_open(api, &["application-updates", "resizes"]);
}

#[test]
fn a_hung_replica_holds_a_pod_only_for_the_timeout() {
    let release = Release::install(&["--set=failClosed=true,webhooks.timeoutSeconds=3"]);
    let [mut replica] = release.start();
    release.wait_until_called();
    replica.process.signal(Signal::STOP);

    let (api, started) = (&release.cluster.api, Instant::now());
    api.create(&pods("default"), &pod("executor")).unwrap();
    let refusal = api.create(&pods("default"), &pod("driver")).unwrap_err();
    assert!(refusal.message.contains("timeout=3s"), "{refusal:?}");
    // Two calls time out: the executor's and the driver's first.
    assert!(started.elapsed() < Duration::from_secs(25));
}

#[test]
fn a_rolling_restart_loses_no_review() {
    let release = Release::install(&["--set=failClosed=true"]);
    let old = release.start::<2>();
    let mut new = Vec::new();
    release.loses_no_review_during(|| {
        for mut replica in old {
            new.extend(release.start::<1>());
            replica.process.signal(Signal::TERM);
            // kube-proxy learns of a terminating pod only after the pod does.
            sleep(Duration::from_secs(1));
            release.service.remove(replica.address);
            replica.process.wait(PATIENCE).success();
        }
    });
}

#[test]
fn after_an_api_server_restart_the_watches_recover() {
    let mut release = Release::install(&["--set=failClosed=true"]);
    let replicas = release.start::<2>();
    release.cluster.restart_api_server();
    let api = &release.cluster.api;

    let wipe = json!([{"op": "remove", "path": "/webhooks/1/clientConfig/caBundle"}]);
    // The second wipe comes just after a round, so only a watch can notice it in time.
    for deadline in [PATIENCE, Duration::from_secs(45)] {
        api.patch(CONFIGURATIONS[0], &wipe).unwrap();
        eventually("the bundle", deadline, || agreed_bundle(&release, &replicas));
    }
    release.wait_until_called();

    let limit = json!({"type": "Container", "default": {"cpu": "400m"}});
    let range = json!({"metadata": {"name": "small"}, "spec": {"limits": [limit]}});
    let ranges = "/api/v1/namespaces/default/limitranges";
    api.create(ranges, &range).unwrap();
    // Only the LimitRange says that the executors' request of 1 CPU will be over their limit.
    let conf = [("spark.kubernetes.driver.request.cores", "250m")];
    let refused = eventually("the LimitRange to count", PATIENCE, || {
        let submitted = Spark::V3_5.submit(&release.cluster, "default", conf);
        (!submitted.status.success()).then_some(submitted.stderr)
    });
    assert!(refused.contains("[request-over-limit]"), "{refused}");
}
