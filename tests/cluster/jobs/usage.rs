//! Ends, hours and use, with two replicas and the metrics API's stand-in.

use jiff::Timestamp;
use serde_json::json;

use super::site::{NAMESPACE, Site};
use crate::harness::{Release, pods};
use crate::rescue::status;
use crate::support::objects::{healthy_executor, spark_container};
use crate::support::{PATIENCE, Signal, eventually};

#[test]
fn use_is_measured_once_there_is_a_metrics_api_and_across_a_change_of_the_acting_replica() {
    let mut site =
        Site::start(Release::install(&["--set=usageIntervalSeconds=1,shutdownDelaySeconds=0"]));
    let nightly = site.cluster_mode("nightly-2027-01-02", healthy_executor(), "").unwrap();
    let pod = site.next_executor(&nightly).unwrap().body;
    let path = |name: &serde_json::Value| format!("{}/{}", pods(NAMESPACE), name.as_str().unwrap());
    site.cluster()
        .api
        .patch(&format!("{}/status", path(&pod["metadata"]["name"])), &status::running(&pod))
        .unwrap();
    site.record("nightly", |record| record["runs"][0]["reserved"]["executors"] == 1);

    site.cluster().install_metrics_api();
    let start = Timestamp::now();
    for (round, memory) in [(0, "900Mi"), (1, "300Mi")] {
        let containers = json!([{"name": spark_container(&pod)["name"], "usage": {"cpu": "360m", "memory": memory}}]);
        site.cluster().report_use(
            &pod,
            start + jiff::SignedDuration::from_secs(10 * round),
            "10s",
            &containers,
        );
        eventually("the sample to be counted", PATIENCE, || {
            (site.metric("sparkfit_used_core_hours_total", &[("namespace", NAMESPACE)]) > 0.0)
                .then_some(())
        });
        if round == 0 {
            let acting = site.acting();
            site.replicas[acting].process.signal(Signal::TERM);
            site.replicas[acting].process.wait(PATIENCE).success();
            site.release.kill([site.replicas.remove(acting)]);
        }
    }

    let driver = path(&nightly.executor["metadata"]["ownerReferences"][0]["name"]);
    site.cluster().api.delete(&driver).unwrap();
    let record = site.record("nightly", |record| record["runs"][0]["end"] == "stopped");
    let (run, usage) = (&record["runs"][0], &record["runs"][0]["usage"]);
    assert_eq!(usage["used"], json!({"millicoreSeconds": 7200, "mibSeconds": 12_000}), "{run}");
    assert_eq!(
        [&usage["executor"]["memory"], &usage["executor"]["size"]["heap"]],
        ["900Mi", "1024Mi"]
    );
    assert!(run["requested"]["mibSeconds"].as_u64() >= Some(2048), "{run}");
    let table = site.cluster().kubectl(&["get", "sparkjobrecords", "-n", NAMESPACE], "").success();
    assert!(table.contains(" stopped "), "{table}");
}
