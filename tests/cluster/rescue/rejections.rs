//! Another admission rule rejects the pods that sparkfit has changed.

use serde_json::{Value, json};

use super::run::{Run, guaranteed, memory, rescuing, small};
use crate::harness::{Cluster, Release, pods, submission};
use crate::jobs::site::Site;
use crate::support::objects::{limit, merged};
use crate::support::{PATIENCE, assert_contains, eventually};

pub const REQUEST_IS_LIMIT: &str = "c.resources.requests == c.resources.limits";

/// Demands this of each container `c` of the namespace's new pods.
pub fn demand(cluster: &Cluster, namespace: &str, rule: &str) {
    cluster.namespace(namespace);
    let pods_created = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let here = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
    let expression =
        format!("object.metadata.name != 'probe' && object.spec.containers.all(c, {rule})");
    let matched = json!({"resourceRules": [pods_created], "namespaceSelector": here});
    for (collection, spec) in [
        (
            "policies",
            json!({"matchConstraints": matched, "validations": [{"expression": expression}]}),
        ),
        ("policybindings", json!({"policyName": namespace, "validationActions": ["Deny"]})),
    ] {
        let path = format!("/apis/admissionregistration.k8s.io/v1/validatingadmission{collection}");
        cluster.api.create(&path, &json!({"metadata": {"name": namespace}, "spec": spec})).unwrap();
    }
    let probe = json!({"metadata": {"name": "probe"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    eventually("the rule to apply", PATIENCE, || {
        cluster.api.dry_run(&pods(namespace), &probe).err()
    });
}

/// 2 cores under a CPU request and limit of 1, so sparkfit raises the limit alone.
fn throttled() -> Value {
    let mut pod = guaranteed();
    pod["spec"]["containers"][0]["env"][0]["value"] = "2".into();
    pod
}

/// Asks for an executor eight times, as Spark would. Gives those that were stored.
fn ask(run: Run, pod: &Value) -> Vec<Value> {
    let stored =
        (0..8).filter_map(|_| run.cluster.create(run.job, &run.labelled(pod.clone())).ok());
    stored.map(|reply| reply.body).collect()
}

fn rejections(run: Run) -> Vec<Value> {
    run.cluster.events(run.job).into_iter().filter(|event| event["reason"] == "Rejected").collect()
}

#[test]
fn a_rejected_repair_costs_one_pod_for_each_replica_and_is_given_up_for_this_run() {
    let mut site = Site::start(Release::install(&[]));
    let run = Run::new(&site, "equal");
    demand(run.cluster, run.job, REQUEST_IS_LIMIT);
    let stored = ask(run, &throttled());
    assert!(stored.len() >= 6, "{} were stored", stored.len());
    assert!(stored.iter().all(|pod| limit(pod, "cpu") == "1"));
    let event = eventually("the Event", PATIENCE, || rejections(run).pop());
    assert_contains(event["message"].as_str().unwrap(), "CPU limit from 1 to 2");
    run.record(|record| record["precedents"][0]["rejected"]["cpuLimit"] == "2");

    site.restart(|_| {});
    let run = Run::new(&site, "equal");
    assert_eq!(ask(run, &throttled()).len(), 8);
    assert!(run.cluster.create(run.job, &run.named("next").labelled(throttled())).is_err());
}

#[test]
fn a_dry_run_a_pod_that_is_soon_deleted_and_a_blind_watch_are_no_rejections() {
    let site = Site::start(Release::install(&[]).throttled());
    let run = Run::new(&site, "fine");
    let is_repaired = |pod: &Value| limit(pod, "cpu") == "2";
    for _ in 0..4 {
        run.cluster.api.dry_run(&pods(run.job), &run.labelled(throttled())).unwrap();
    }
    for _ in 0..4 {
        let pod = run.create(throttled());
        assert!(is_repaired(&pod));
        run.cluster.api.delete(&run.path(&pod)).unwrap();
    }
    let blind = run.named("blind");
    site.release
        .throttle
        .as_ref()
        .unwrap()
        .during(|| assert!(ask(blind, &throttled()).iter().all(is_repaired)));
    assert!(ask(blind, &throttled()).iter().all(is_repaired));

    // By the time that a real rejection is reported, these would have been too.
    let control = Run::new(&site, "control");
    demand(control.cluster, control.job, REQUEST_IS_LIMIT);
    ask(control, &throttled());
    eventually("the Event", PATIENCE, || rejections(control).pop());
    assert_eq!(rejections(run), [] as [Value; 0]);
}

#[test]
fn a_step_that_is_rejected_leaves_executors_at_the_last_size_that_was_stored() {
    let site = rescuing();
    let run = Run::new(&site, "steps");
    demand(run.cluster, run.job, "quantity(c.resources.limits.memory).isLessThan(quantity('2Gi'))");
    run.kill(&run.start(small()));
    let [grown, _survivor] = [(); 2].map(|()| run.start(small()));
    run.kill(&grown);
    let stored = ask(run, &small());
    assert!(
        stored.len() >= 6 && stored.iter().all(|pod| memory(pod) == ["1664Mi"; 2]),
        "{stored:?}"
    );
    run.event_says("Rejected", "2688Mi");
}

#[test]
fn a_driver_whose_growth_was_rejected_is_not_grown_again() {
    let site = rescuing();
    let run = Run::new(&site, "driver");
    demand(run.cluster, run.job, "quantity(c.resources.limits.memory).isLessThan(quantity('2Gi'))");
    let submit = |id| {
        let [mut driver, settings] = submission(id, None, "");
        driver["metadata"]["labels"]["spark-app-name"] = run.job.into();
        run.cluster
            .submit(run.job, &[driver, settings])
            .map(|_| run.current(&json!({"metadata": {"name": id}})))
    };
    run.kill(&submit("monday").unwrap());
    submit("tuesday").unwrap_err();
    run.event_says("Rejected", "The driver is not grown again.");
    run.record(|record| record["kills"][0]["rejected"] == true);
    site.settle();
    assert_eq!(memory(&submit("wednesday").unwrap()), ["1408Mi"; 2]);
}

#[test]
fn kubeflows_pods_grow_their_request_too_unless_one_shows_a_limit_of_its_own() {
    let site = rescuing();
    let labels = json!({"metadata": {"labels": {"sparkoperator.k8s.io/launched-by-spark-operator": "true"}}});
    let run = Run::new(&site, "kubeflow");
    demand(run.cluster, run.job, REQUEST_IS_LIMIT);
    let pod = merged(guaranteed(), &labels);
    run.kill(&run.start(pod.clone()));
    for run in [run, run.named("next")] {
        assert_eq!(memory(&run.create(pod.clone())), ["1664Mi"; 2]);
    }

    let run = Run::new(&site, "memory-limit");
    let mut marked = pod.clone();
    marked["spec"]["containers"][0]["resources"]["requests"]["memory"] = "800Mi".into();
    run.kill(&run.start(marked));
    assert_eq!(memory(&run.create(pod)), ["896Mi", "1664Mi"]);
}
