//! Many executors, and many jobs.

use std::thread;

use serde_json::json;
use sparkfit::jobs::{MAX_RECORDS, MAX_RECORDS_IN_NAMESPACE};

use super::site::{NAMESPACE, Site};
use crate::harness::{Release, pods, records};
use crate::support::net::metric_sum;
use crate::support::objects::{
    client_driver, creation, healthy_executor, merged, throttled_executor,
};
use crate::support::{PATIENCE, eventually};

#[test]
fn three_thousand_executors_cause_no_look_up_and_under_ten_writes() {
    let site = Site::start(Release::install(&[]));
    let api = &site.cluster().api;
    let requests = |verbs: &[&str], resources: &[&str]| -> f64 {
        let metrics = api.metrics();
        let pairs = verbs.iter().flat_map(|verb| resources.iter().map(move |it| (*verb, *it)));
        let labels = pairs.map(|(verb, resource)| [("verb", verb), ("resource", resource)]);
        labels.map(|labels| metric_sum(&metrics, "apiserver_request_total", &labels)).sum()
    };
    let look_ups = || requests(&["GET", "LIST"], &["pods", "configmaps"]);
    let writes = || requests(&["POST", "PUT", "PATCH", "APPLY", "DELETE"], &["sparkjobrecords"]);
    let application = site.cluster_mode("large", throttled_executor(), "").unwrap();
    let before = look_ups();
    assert!(before > 0.0, "the gate's look-ups are counted");

    let name = json!({"metadata": {"name": null, "generateName": "executor-"}});
    let executor = merged(application.executor, &name);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..750).for_each(|_| drop(api.create(&pods(NAMESPACE), &executor).unwrap()));
            });
        }
    });
    site.record("large", |record| record["runs"][0]["reserved"]["executors"] == 3000);
    let events = site.cluster().events(NAMESPACE).len();
    println!("{} writes of the record, and {events} Event", writes());
    assert_eq!((look_ups() - before, events), (0.0, 1));
    assert!((1.0..9.0).contains(&writes()));
}

#[test]
fn ten_thousand_jobs_stay_within_the_caps_and_evict_no_running_one() {
    let site = Site::start(Release::install(&[]));
    let api = &site.cluster().api;
    let running = site.client_mode("running", healthy_executor());
    site.next_executor(&running).unwrap();
    site.recorded(&running, "amounts");

    // The first has 1,500 jobs, and the others 500 each.
    let others = (0..17).map(|index| format!("team-{index}"));
    let namespaces: Vec<String> =
        [NAMESPACE; 3].map(String::from).into_iter().chain(others).collect();
    for namespace in &namespaces {
        site.cluster().namespace(namespace);
    }
    let mut connections: Vec<_> = site.replicas.iter().map(|it| site.release.connect(it)).collect();
    let refused = creation(&client_driver(&["spark-submit", "--driver-memory", "2G", "job.jar"]));
    let check_caps = || {
        let counts = [records(NAMESPACE), "/apis/sparkfit.dev/v1alpha1/sparkjobrecords".into()];
        let [in_namespace, in_all] = counts.map(|path| api.count(&path));
        assert!(
            in_namespace <= MAX_RECORDS_IN_NAMESPACE && in_all <= MAX_RECORDS,
            "{in_namespace}, {in_all}"
        );
        in_all
    };
    for index in 0..10_000 {
        let name = json!({"metadata": {"name": format!("job-{index}"), "labels": {"spark-app-selector": null}}});
        let request = json!({"request": {"namespace": namespaces[index / 500], "object": name}});
        let response = connections[index % 2].review(&merged(refused.clone(), &request));
        assert_eq!(response["allowed"], false);
        if index % 250 == 0 {
            check_caps();
        }
    }
    // By then both caps would have been passed. Waiting for the rest would only take longer.
    let kept = eventually("6,200 records to be written", PATIENCE * 5, || {
        let kept = check_caps();
        (site.metric("sparkfit_record_writes_total", &[("result", "written")]) > 6200.0)
            .then_some(kept)
    });
    assert!(kept > MAX_RECORDS * 9 / 10, "only {kept} are kept");
    site.recorded(&running, "amounts");
}
