//! What a record says, who may read it, and what happens when it is old, damaged or impossible.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::site::{NAMESPACE, POLICIES, Site};
use crate::harness::release::DNS_NAME;
use crate::harness::{Release, pods, records, submission};
use crate::rescue::run::{Run, small};
use crate::rescue::status;
use crate::support::objects::{
    creation, executor, healthy_executor, merged, policy, throttled_executor,
};
use crate::support::wire::Connection;
use crate::support::{PATIENCE, Signal, assert_contains, eventually};

const CRD: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/sparkjobrecords.sparkfit.dev";

fn names(site: &Site) -> Vec<Value> {
    let all = site.cluster().api.list(&records(NAMESPACE));
    all.iter().map(|record| record["metadata"]["name"].clone()).collect()
}

#[test]
fn a_record_answers_what_happened_to_a_job() {
    let mut site = Site::start(Release::install(&["--set=shutdownDelaySeconds=0"]));
    let cluster = site.cluster();
    let dry = site.client_mode("dry", throttled_executor());
    cluster.api.dry_run(&pods(NAMESPACE), &dry.executor).unwrap();

    let nightly = site.cluster_mode("nightly", throttled_executor(), "").unwrap();
    for _ in 0..2 {
        site.next_executor(&nightly).unwrap();
    }
    let record = site.record("nightly", |record| {
        record["runs"][0]["reserved"]["executors"] == 2
            && record["runs"][0]["verdict"] == "repaired"
    });
    let (run, driver) = (&record["runs"][0], &nightly.executor["metadata"]["ownerReferences"][0]);
    let expected = json!([{
        "application": nightly.id, "started": run["started"], "followed": run["followed"], "user": "admin",
        "driver": driver["uid"], "driverName": driver["name"],
        "verdict": "repaired", "checks": ["cores-over-limit"], "oomKills": 0,
        "reserved": {"executors": 2, "cpu": "2", "memory": "5504Mi"},
    }]);
    assert_eq!(record["runs"], expected);
    let finding = |field| record["findings"][0][field].as_str().unwrap();
    assert_eq!([finding("check"), finding("application")], ["cores-over-limit", &nightly.id]);
    assert_contains(finding("message"), "3");
    assert!(finding("fix").starts_with("--"), "{record}");

    // A refused executor has no pod, and in client mode neither has its driver.
    let mut broken = site.client_mode("", executor("1.5", "1g", "2", "2Gi"));
    broken.executor["metadata"]["labels"]["sparkfit.dev/job"] = "My_Notebook".into();
    site.next_executor(&broken).unwrap_err();
    let name = sparkfit::jobs::record_name("My_Notebook");
    eventually("an Event on the record", PATIENCE, || {
        let described = cluster.kubectl(&["describe", "sjr", &name, "-n", NAMESPACE], "").stdout;
        described.contains("Job My_Notebook: [invalid-value]").then_some(())
    });
    assert_eq!(names(&site), [&*name, "nightly"]);
    let table = cluster.kubectl(&["get", "sparkjobrecords", "-n", NAMESPACE], "").success();
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&words, "refused invalid-value 0");
    assert_contains(&words, "repaired cores-over-limit 2 2 5504Mi 0");

    // What a replica has yet to write, it writes as it stops.
    site.release.upgrade(&["--set=shutdownDelaySeconds=0,mode=warn"]);
    site.restart(|_| {});
    site.next_executor(&site.client_mode("trial", executor("1.5", "1g", "2", "2Gi"))).unwrap();
    for replica in &mut site.replicas {
        replica.process.signal(Signal::TERM);
        replica.process.wait(PATIENCE).success();
    }
    let run = &site.record("trial", |_| true)["runs"][0];
    assert_eq!([&run["verdict"], &run["would"]], ["warned", "refused"]);
}

#[test]
fn viewers_may_read_records_and_only_sparkfit_may_write_them() {
    let release = Release::install(&["--set=policiesReadableByAll=true"]);
    let cluster = &release.cluster;
    // No controller aggregates roles here, so this does as it would.
    for (user, selector) in [("viewer", "aggregate-to-view"), ("owner", "aggregate-to-admin")] {
        let selector =
            format!("app.kubernetes.io/name=sparkfit,rbac.authorization.k8s.io/{selector}=true");
        let role =
            cluster.kubectl(&["get", "clusterroles", "-l", &selector, "-o=name"], "").success();
        let role = format!("--clusterrole={}", role.trim().rsplit_once('/').unwrap().1);
        cluster.kubectl(&["create", "rolebinding", user, &role, "--user", user], "").success();
    }
    for (action, answer) in [
        ("list sparkjobrecords.sparkfit.dev --as=viewer", "yes\n"),
        ("list sparkjobrecords.sparkfit.dev --as=viewer --namespace=other", "no\n"),
        ("delete sparkjobrecords.sparkfit.dev --as=viewer", "no\n"),
        ("delete sparkjobrecords.sparkfit.dev --as=owner", "yes\n"),
        ("create sparkjobrecords.sparkfit.dev --as=owner", "no\n"),
        ("patch sparkjobrecords.sparkfit.dev --as=owner", "no\n"),
        ("list sparkresourcepolicies.sparkfit.dev --as=anyone", "yes\n"),
        ("patch sparkresourcepolicies.sparkfit.dev --as=anyone", "no\n"),
    ] {
        let args: Vec<_> = ["auth", "can-i"].into_iter().chain(action.split(' ')).collect();
        assert_eq!(cluster.kubectl(&args, "").stdout, answer, "{action}");
    }
}

#[test]
fn old_records_go_damaged_ones_are_skipped_and_none_are_needed() {
    let mut site = Site::start(Release::install(&[]));
    let running = site.client_mode("running", healthy_executor());
    site.restart(|site| {
        // A laxer schema stands for a record that another release stored.
        let lax = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let path = "/spec/versions/0/schema/openAPIV3Schema";
        let api = &site.cluster().api;
        api.patch(CRD, &json!([{"op": "replace", "path": path, "value": lax}])).unwrap();
        let kill = json!({"cause": "oom-killed", "declared": {"limit": "1Gi"}, "limit": "1Gi", "peers": 1, "others": "0", "at": Timestamp::now()});
        for (name, days, rest) in [
            ("a-recent", 13, json!({})),
            ("b-old", 15, json!({})),
            ("c-killed", 44, json!({"kills": [kill]})),
            ("d-killed-long-ago", 46, json!({"kills": [kill]})),
            ("running", 0, json!({"runs": "none"})),
        ] {
            let record = json!({
                "apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkJobRecord", "metadata": {"name": name},
                "job": name, "lastSeen": Timestamp::now() - Duration::from_hours(24 * days),
            });
            let record = merged(record, &rest);
            eventually("the schema to apply", PATIENCE, || api.create(&records(NAMESPACE), &record).ok());
        }
    });
    eventually("old records to go", PATIENCE, || {
        (names(&site) == ["a-recent", "c-killed", "running"]).then_some(())
    });
    assert_contains(&site.replicas[0].process.stderr(), "a record is damaged");
    site.next_executor(&running).unwrap();
    site.recorded(&running, "amounts");

    // Deleting a record forgets an application that has no pod.
    site.set_policy("cap", Some(&json!({"executor": {"maxCores": 1}})));
    site.settle();
    let is_allowed_by_both = |site: &Site, allowed: bool| {
        let responses = site.ask_each(NAMESPACE, &running.executor);
        responses.iter().all(|response| response["allowed"] == allowed)
    };
    site.restart(Site::delete_executors);
    assert!(is_allowed_by_both(&site, true));
    site.cluster().api.delete(&format!("{}/running", records(NAMESPACE))).unwrap();
    eventually("it to be forgotten", PATIENCE, || is_allowed_by_both(&site, false).then_some(()));

    site.restart(|site| {
        site.cluster().api.delete(CRD).unwrap();
        eventually("the CRD to go", PATIENCE, || site.cluster().api.get(CRD).err());
        site.next_executor(&running).unwrap();
    });
    site.delete_executors();
    eventually("a write to find no CRD", PATIENCE, || {
        (site.metric("sparkfit_record_writes_total", &[("result", "dropped")]) >= 2.0).then_some(())
    });
    assert!(is_allowed_by_both(&site, true));
    site.next_executor(&site.client_mode("running", healthy_executor())).unwrap_err();
}

#[test]
fn under_429s_failing_closed_refuses_a_submission_and_records_catch_up_afterwards() {
    let site = Site::start(Release::install(&["--set=failClosed=true"]).throttled());
    let notebook = site.client_mode("notebook", healthy_executor());
    site.release.throttle.as_ref().unwrap().during(|| {
        let refusal = site.cluster_mode("nightly", healthy_executor(), "").err().unwrap();
        assert_contains(&refusal.message, "[unreadable-value]");
        site.next_executor(&notebook).unwrap();
        eventually("a write to fail", PATIENCE, || {
            (site.metric("sparkfit_record_writes_total", &[("result", "failed")]) > 0.0)
                .then_some(())
        });
    });
    site.record("notebook", |record| record["runs"][0]["verdict"] == "admitted");
    site.recorded(&notebook, "amounts");
    site.cluster_mode("nightly", healthy_executor(), "").unwrap();
}

#[test]
fn a_review_with_no_pod_behind_it_stores_no_admitted_run_and_no_precedent() {
    let site = Site::start(Release::install(&[]));
    let mut forger = site.release.connect(&site.replicas[0]);
    let [driver, mut settings] = submission("forged", Some("1"), "spark.app.name=forged");
    settings["apiVersion"] = "v1".into();
    settings["metadata"]["ownerReferences"] =
        json!([{"kind": "Pod", "name": "forged", "uid": "1"}]);
    for object in [site.client_mode("forged", throttled_executor()).executor, driver, settings] {
        let request = json!({"request": {"namespace": NAMESPACE, "userInfo": {"username": "ceo"}}});
        assert_eq!(forger.review(&merged(creation(&object), &request))["allowed"], true);
    }
    // Each replica writes in the order in which it heard, give or take a second.
    for job in ["a-real", "b-real"] {
        let real = site.client_mode(job, healthy_executor());
        site.next_executor(&real).unwrap();
        site.recorded(&real, "admitted");
    }
    assert_eq!(names(&site), ["a-real", "b-real"]);
}

#[test]
fn a_namespace_that_the_hooks_leave_out_gets_no_record_event_or_resize() {
    let values = "--set=rescue=true,webhooks.excludedNamespaces={named},webhooks.namespaceSelector.matchExpressions[0].key=unwatched,webhooks.namespaceSelector.matchExpressions[0].operator=DoesNotExist";
    let site = Site::start(Release::install(&[values]));
    let [named, labelled, watched] =
        ["named", "labelled", "watched"].map(|job| Run::new(&site, job));
    site.label("labelled", &json!({"unwatched": "yes"}));
    site.settle();
    let survivors = [named, labelled, watched].map(|run| {
        let [first, survivor] = [(); 2].map(|()| run.start(small()));
        run.set_status(&first, &status::oom_killed(&first));
        survivor
    });
    watched.resized(&survivors[2], "1664Mi");
    watched.event_says("Warned", "[oom-killed]");
    watched.record(|record| record["runs"][0]["oomKills"] == 1);
    for (run, survivor) in [named, labelled].into_iter().zip(&survivors) {
        assert_eq!(site.cluster().api.count(&records(run.job)), 0);
        assert_eq!(site.cluster().events(run.job), [] as [Value; 0]);
        assert_eq!(run.current(survivor)["spec"], survivor["spec"]);
    }
}

#[test]
fn after_etcd_is_restored_verdicts_follow_the_restored_cluster() {
    let mut site = Site::start(Release::install(&[]));
    let replicas: Vec<_> = site.replicas.iter().map(|it| it.address).collect();
    let (job, ca) = (site.client_mode("job", healthy_executor()), site.release.secret("ca.crt"));
    let review = merged(creation(&job.executor), &json!({"request": {"dryRun": true}}));
    let all_allow = |allowed: bool| {
        eventually("both replicas to follow the policies", PATIENCE, || {
            let mut connections =
                replicas.iter().map(|it| Connection::open(*it, DNS_NAME, &ca).unwrap());
            connections.all(|mut it| it.review(&review)["allowed"] == allowed).then_some(())
        });
    };
    let cap = policy("cap", &json!({"executor": {"maxCores": 1}}));
    site.release.cluster.restore_after(|cluster| {
        (0..300).for_each(|index| cluster.namespace(&format!("lost-{index}")));
        cluster.api.create(POLICIES, &cap).unwrap();
        all_allow(false);
    });
    all_allow(true);
    site.cluster().api.create(POLICIES, &cap).unwrap();
    all_allow(false);
}
