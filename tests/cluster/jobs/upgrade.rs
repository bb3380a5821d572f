//! From the last release's chart to this one.

use serde_json::json;

use super::site::{NAMESPACE, POLICIES, Site};
use crate::harness::Release;
use crate::support::objects::{healthy_executor, merged, policy};
use crate::support::{PATIENCE, assert_contains, eventually};

#[test]
fn an_upgrade_keeps_the_policies_and_the_ca_and_disturbs_no_running_job() {
    let release =
        Release::install_from("tests/fixtures/previous-chart", &["--set=failClosed=true"]);
    let api = &release.cluster.api;
    // With the old rights a replica makes its certificates, and never turns ready.
    let [replica] = release.launch();
    let ca = eventually("the CA to be published", PATIENCE, || {
        let ca = release.secret("ca.crt");
        (!ca.is_empty() && release.bundles().iter().all(|bundle| *bundle == ca)).then_some(ca)
    });
    drop(replica);

    release.cluster.namespace(NAMESPACE);
    let labels =
        json!({"metadata": {"labels": {"spark-app-selector": "older", "spark-app-name": "old"}}});
    let executor = merged(healthy_executor(), &labels);
    release.cluster.create(NAMESPACE, &executor).unwrap();
    let stored =
        api.create(POLICIES, &policy("cap", &json!({"executor": {"maxCores": 1}}))).unwrap();
    let status =
        json!({"status": {"observedGeneration": 1, "effectiveSince": "2026-01-01T00:00:00Z"}});
    api.patch(&format!("{POLICIES}/cap/status"), &status).unwrap();

    release.upgrade(&["--reset-then-reuse-values"]);
    let site = Site::start(release);
    assert_eq!(site.release.secret("ca.crt"), ca);
    assert!(site.release.bundles().iter().all(|bundle| *bundle == ca));
    let kept = site.cluster().api.get(&format!("{POLICIES}/cap")).unwrap().body;
    assert_eq!(
        [&kept["metadata"]["uid"], &kept["spec"]],
        [&stored.body["metadata"]["uid"], &stored.body["spec"]]
    );

    let mut job = site.client_mode("old", healthy_executor());
    assert_contains(&site.next_executor(&job).unwrap_err().message, "[pod-out-of-bounds]");
    (job.id, job.executor) = ("older".into(), executor);
    assert_eq!(
        site.next_executor(&job).unwrap().body["spec"]["containers"][0]["env"],
        job.executor["spec"]["containers"][0]["env"]
    );
    site.recorded(&job, "amounts");
    for replica in &site.replicas {
        let log = replica.process.stderr();
        assert!(!log.contains("forbidden"), "a right is missing: {log}");
    }
}
