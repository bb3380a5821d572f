//! Watches of an API server that stalls, denies a kind or has them list again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::api_server::{Answer, ApiServer, Request};
use crate::support::net::{Certificate, client_trusting, metric_sum};
use crate::support::objects::{creation, kubeflow, merged, policy};
use crate::support::{
    PATIENCE, Process, Webhook, assert_contains, eventually, listening, sparkfit,
};

const POLICIES: &str = "sparkresourcepolicies";

fn admits_two_cores(webhook: &Webhook, namespace: &str) -> bool {
    let job = kubeflow(&json!({"executor": {"cores": 2}}));
    let review = merged(creation(&job), &json!({"request": {"namespace": namespace}}));
    webhook.review("/mutate", &review)["allowed"] == true
}

#[test]
fn a_list_that_never_answers_is_named_reported_and_tried_again() {
    let answered = AtomicBool::new(false);
    let api = ApiServer::start(move |request| {
        let stalls = request.lists("limitranges") && !answered.swap(true, Ordering::Relaxed);
        if stalls { Answer::Silence } else { Answer::Usual }
    });
    let dir = TempDir::new().unwrap();
    Certificate::create_in(dir.path());
    let mut process = Process::spawn(
        sparkfit()
            .current_dir(&dir)
            .args(["serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"])
            .args(["--tls-cert=tls.crt", "--tls-key=tls.key"])
            .args(api.args()),
    );
    let [_, admin] = listening(&mut process);
    let get = |path| {
        let response = client_trusting("").get(format!("http://{admin}/{path}")).call().unwrap();
        response.into_body().read_to_string().unwrap()
    };
    for readiness in ["waiting for the first list of limitranges\n", "ok\n"] {
        eventually(readiness, PATIENCE, || (get("readyz") == readiness).then_some(()));
    }
    assert_contains(
        &process.stderr(),
        r#""cannot watch","resource":"limitranges","error":"the API server did not answer in time""#,
    );
    let counted = |name| metric_sum(&get("metrics"), name, &[("resource", "limitranges")]);
    assert_eq!(counted("sparkfit_lookup_failures_total"), 1.0);
    assert_eq!(counted("sparkfit_watch_stale"), 0.0);
}

#[test]
fn a_404_keeps_the_policies_and_says_so() {
    let listed = AtomicBool::new(false);
    let api = ApiServer::start(move |request| {
        if request.lists(POLICIES) && !listed.swap(true, Ordering::Relaxed) {
            Answer::list(&[policy("small", &json!({"executor": {"maxCores": 1}}))], "")
        } else if request.lists(POLICIES) || request.watches(POLICIES) {
            Answer::failure(404)
        } else {
            Answer::Usual
        }
    });
    let webhook = Webhook::start(&api.args());
    let counted = |name| metric_sum(&webhook.metrics(), name, &[("resource", POLICIES)]);
    eventually("the watch and a list to fail", PATIENCE, || {
        (counted("sparkfit_lookup_failures_total") >= 2.0).then_some(())
    });
    assert_eq!(counted("sparkfit_watch_stale"), 1.0);
    assert_contains(
        &webhook.process.stderr(),
        r#""cannot watch","resource":"sparkresourcepolicies""#,
    );
    assert!(!admits_two_cores(&webhook, "default"));
}

#[test]
fn a_watch_that_is_throttled_says_so_at_once() {
    let api = ApiServer::start(|request| {
        if request.watches("namespaces") { Answer::failure(429) } else { Answer::Usual }
    });
    let webhook = Webhook::start(&api.args());
    let complaint = r#""cannot watch","resource":"namespaces","error":"error 429""#;
    eventually("a log line", PATIENCE, || {
        webhook.process.stderr().contains(complaint).then_some(())
    });
    assert!(
        api.seen(|request| request.watches("namespaces")).len() < 15,
        "kube retried in silence"
    );
}

#[test]
fn kinds_that_are_not_installed_or_not_granted_are_named_once_and_gone_without() {
    let api = ApiServer::start(|request| match request {
        _ if request.lists(POLICIES) => Answer::failure(404),
        _ if request.lists("nodes") => Answer::failure(403),
        _ => Answer::Usual,
    });
    let webhook = Webhook::start(&api.args());
    eventually("more tries", PATIENCE, || {
        (api.seen(|it| it.lists(POLICIES)).len() > 2).then_some(())
    });
    for resource in [POLICIES, "nodes"] {
        let logs = webhook.logs().into_iter().filter(|line| line["resource"] == resource);
        let said: Vec<Value> = logs.map(|mut line| line["message"].take()).collect();
        assert_eq!(said, ["going on without a resource"], "{resource}");
    }
}

/// One page of a list that has an object for each namespace from `first` on.
fn page(request: &Request, resource: &str, first: usize, all: usize) -> Answer {
    let token = request.target.split(['?', '&']).find_map(|part| part.strip_prefix("continue="));
    let start = token.map_or(first, |token| token.parse().unwrap());
    let end = all.min(start + 250);
    let object = |index| {
        let name = format!("team-{index}");
        let metadata = json!({"name": "limits", "namespace": name});
        match resource {
            "namespaces" => json!({"metadata": {"name": name, "labels": {"team": name}}}),
            "limitranges" => {
                json!({"metadata": metadata, "spec": {"limits": [{"type": "Container", "max": {"cpu": "1"}}]}})
            }
            _ => json!({"metadata": metadata, "status": {"hard": {"requests.memory": "64Gi"}}}),
        }
    };
    let next = if end < all { end.to_string() } else { String::new() };
    Answer::list(&(start..end).map(object).collect::<Vec<_>>(), &next)
}

#[test]
fn a_relist_forgets_what_is_gone_and_takes_little_memory() {
    const NAMESPACES: usize = 15_000;
    const RESOURCES: [&str; 3] = ["namespaces", "limitranges", "resourcequotas"];
    let expired = RESOURCES.map(|_| AtomicBool::new(false));
    let api = ApiServer::start(move |request| {
        for (resource, expired) in RESOURCES.into_iter().zip(&expired) {
            if request.lists(resource) {
                let first = expired.load(Ordering::Relaxed).into();
                return page(request, resource, first, NAMESPACES);
            }
            if request.watches(resource) && !expired.swap(true, Ordering::Relaxed) {
                return Answer::expired();
            }
        }
        Answer::Usual
    });
    let webhook = Webhook::start(&api.args());
    eventually("the second lists", PATIENCE, || {
        RESOURCES.iter().all(|kind| api.seen(|it| it.watches(kind)).len() == 2).then_some(())
    });
    let admitted = ["team-0", "team-1", "team-14999"].map(|name| admits_two_cores(&webhook, name));
    assert_eq!(admitted, [true, false, false]);
    let peak = webhook.process.peak_rss() >> 20;
    println!("peak memory: {peak} MiB");
    assert!(peak < 100);
}

#[test]
fn a_watch_that_stays_silent_after_a_restore_is_reported_and_lists_again() {
    let was_listed = AtomicBool::new(false);
    let api = ApiServer::start(move |request| {
        if !request.lists(POLICIES) || was_listed.swap(true, Ordering::Relaxed) {
            return Answer::Usual;
        }
        let newer = json!({"metadata": {"resourceVersion": "900"}});
        Answer::list(&[merged(policy("small", &json!({"executor": {"maxCores": 1}})), &newer)], "")
    });
    let webhook = Webhook::start(&api.args());
    assert!(!admits_two_cores(&webhook, "default"));
    eventually("the policy to be forgotten", PATIENCE, || {
        admits_two_cores(&webhook, "default").then_some(())
    });
    assert_contains(&webhook.process.stderr(), "gone back to an older state");
}

#[test]
fn a_replica_gives_the_lease_up_while_a_watch_fails() {
    let fails = Arc::new(AtomicBool::new(false));
    let api = ApiServer::start({
        let fails = fails.clone();
        move |request| match request {
            _ if request.watches("limitranges") => Answer::expired(),
            _ if request.lists("limitranges") && fails.load(Ordering::Relaxed) => {
                Answer::failure(500)
            }
            _ => Answer::Usual,
        }
    });
    let webhook = Webhook::start(&api.args());
    for (is_failing, acting) in [(false, 1.0), (true, 0.0), (false, 1.0)] {
        fails.store(is_failing, Ordering::Relaxed);
        eventually("the Lease to follow the watch", PATIENCE, || {
            (metric_sum(&webhook.metrics(), "sparkfit_acting", &[]) == acting).then_some(())
        });
    }
}

#[test]
fn deletions_that_are_turned_away_are_tried_again_ever_more_slowly() {
    let api = ApiServer::start(|request| {
        let record = |index| {
            let name = format!("job-{index}");
            let metadata = json!({"namespace": "default", "name": name, "uid": name});
            json!({"metadata": metadata, "job": name, "lastSeen": Timestamp::now()})
        };
        match request {
            _ if request.method == "DELETE" => Answer::failure(429),
            _ if request.lists("sparkjobrecords") => {
                Answer::list(&(0..900).map(record).collect::<Vec<_>>(), "")
            }
            _ => Answer::Usual,
        }
    });
    let webhook = Webhook::start(&api.args());
    assert!(admits_two_cores(&webhook, "default"));
    let rounds = || webhook.process.stderr().matches("cannot delete a record").count();
    eventually("four rounds", PATIENCE, || (rounds() >= 4).then_some(()));
    let (deletions, rounds) = (api.seen(|it| it.method == "DELETE").len(), rounds());
    assert!(deletions <= 8 * (rounds + 1), "{deletions} deletions in {rounds} rounds");
    let logs = webhook.logs().into_iter().filter(|it| it["message"] == "cannot delete a record");
    let times: Vec<Timestamp> =
        logs.map(|it| it["timestamp"].as_str().unwrap().parse().unwrap()).collect();
    assert!(times[3].duration_since(times[0]).as_secs() >= 3, "{times:?}");
}
