//! Reviews and Events that wait for the API server must not hold up the others.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};

use super::api_server::{Answer, ApiServer};
use crate::support::objects::{creation, executor, merged, spark_pod};
use crate::support::{PATIENCE, Webhook, assert_contains, eventually};

fn owned_by_driver() -> Value {
    json!({"ownerReferences": [{"kind": "Pod", "name": "driver", "uid": "1"}]})
}

fn settings(properties: &str, hive_site: &str) -> Value {
    let data = json!({"spark.properties": properties, "hive-site.xml": hive_site});
    creation(
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": owned_by_driver(), "data": data}),
    )
}

#[test]
fn large_reviews_make_their_look_ups_side_by_side() {
    all_wait_at_the_same_time(4, 600 << 10);
}

#[test]
fn so_do_small_ones() {
    all_wait_at_the_same_time(24, 15 << 10);
}

fn all_wait_at_the_same_time(reviews: usize, bytes: usize) {
    let api = ApiServer::start(|request| {
        if request.target.contains("/pods/driver") { Answer::Silence } else { Answer::Usual }
    });
    let webhook = Webhook::start(&api.args());
    let review = settings("spark.executor.cores=1", &"x".repeat(bytes)).to_string();
    // A busy machine may spread one round over more than a look-up's deadline.
    eventually("all to wait at the same time", PATIENCE, || {
        let looked_up = || api.seen(|request| request.target.contains("/pods/driver")).len();
        let (before, fewest) = (looked_up(), AtomicUsize::new(usize::MAX));
        thread::scope(|scope| {
            for _ in 0..reviews {
                scope.spawn(|| {
                    assert_eq!(webhook.post("/mutate", review.as_bytes()).0, 200);
                    fewest.fetch_min(looked_up() - before, Ordering::Relaxed);
                });
            }
        });
        (fewest.into_inner() >= reviews).then_some(())
    });
}

#[test]
fn a_crowd_with_large_templates_is_judged_on_its_templates() {
    let env: Vec<_> =
        (0..400).map(|n| json!({"name": format!("V{n}"), "value": "x".repeat(1000)})).collect();
    let container = json!({"name": "spark", "env": env, "resources": {"limits": {"cpu": "1"}}});
    let template = json!({"spec": {"containers": [container]}}).to_string();
    let driver = merged(
        spark_pod(
            "driver",
            &json!({"args": ["driver"], "env": [{"name": "SPARK_DRIVER_BIND_ADDRESS"}]}),
        ),
        &json!({"spec": {"volumes": [{"name": "pod-template-volume", "configMap": {"name": "template"}}]}}),
    );
    let api = ApiServer::start(move |request| match &request.target {
        target if target.contains("/pods/driver") => Answer::Json(200, driver.clone()),
        target if target.contains("/configmaps/template") => {
            Answer::Json(200, json!({"data": {"podspec-configmap-key": template}}))
        }
        _ => Answer::Usual,
    });
    let webhook = Webhook::start(&api.args());
    let review =
        settings("spark.executor.cores=4\nspark.kubernetes.executor.podTemplateFile=t", "");
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                let response = webhook.review("/mutate", &review);
                assert_eq!(response["allowed"], false, "{response}");
                assert_contains(&response["status"].to_string(), "[cores-over-limit]");
            });
        }
    });
}

#[test]
fn a_review_that_names_another_uid_learns_nothing_of_a_pod() {
    let answer_with = |pod: Option<Value>| {
        let api = ApiServer::start(move |request| match &pod {
            Some(pod) if request.target.contains("/pods/driver") => Answer::Json(200, pod.clone()),
            _ => Answer::Usual,
        });
        Webhook::start(&api.args()).review("/mutate", &settings("spark.executor.cores=1", ""))
    };
    let absent = answer_with(None);
    assert_contains(&absent["warnings"].to_string(), "it does not exist");
    for role in ["driver", "other"] {
        let pod = merged(spark_pod(role, &json!({})), &json!({"metadata": {"uid": "2"}}));
        assert_eq!(answer_with(Some(pod)), absent);
    }
}

#[test]
fn events_that_wait_for_their_pods_hold_up_no_other() {
    let api = ApiServer::start(|request| {
        if request.target.contains("/pods/") { Answer::Silence } else { Answer::Usual }
    });
    let webhook = Webhook::start(&api.args());
    let warn_of = |name: &str, metadata: &Value| {
        let named = json!({"name": name, "labels": {"spark-app-selector": name}});
        let metadata = json!({"metadata": merged(named, metadata)});
        webhook
            .review("/mutate", &creation(&merged(executor("1", "1g", "1", "1200Mi"), &metadata)));
    };
    (0..24).for_each(|index| warn_of(&format!("unstored-{index}"), &json!({})));
    eventually("their look-ups", PATIENCE, || api.seen(|it| it.target.contains("/pods/")).pop());

    warn_of("stored", &owned_by_driver());
    let event =
        eventually("an Event", PATIENCE, || api.seen(|it| it.target.contains("/events")).pop());
    assert_eq!(event.body["involvedObject"]["name"], "driver");
    assert_contains(&webhook.metrics(), "sparkfit_events_dropped_total 0\n");
    // Replicas of different builds must agree on it.
    assert_eq!(event.body["metadata"]["name"], "sparkfit.thin-headroom.9870edbc1b31ead5");
}
