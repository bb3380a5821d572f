//! Events for evictions and long waits, with the real scheduler and quota controller.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::run::{Run, memory, rescuing, small};
use super::scheduling::wait;
use super::status;
use crate::harness::submission;
use crate::support::objects::merged;
use crate::support::{PATIENCE, assert_contains, eventually};

fn events(run: Run, check: &str) -> Vec<String> {
    let events = run.cluster.events(run.job).into_iter();
    let messages = events.map(|event| event["message"].as_str().unwrap().to_owned());
    messages.filter(|message| message.contains(&format!("[{check}]"))).collect()
}

#[track_caller]
fn only_event(run: Run, check: &str) -> String {
    let mut all = eventually(&format!("an Event of {check}"), PATIENCE, || {
        Some(events(run, check)).filter(|all| !all.is_empty())
    });
    assert_eq!(all.len(), 1, "{all:?}");
    all.remove(0)
}

#[test]
fn an_eviction_gets_an_event_and_a_note_and_is_never_a_kill() {
    let site = rescuing();
    let run = Run::new(&site, "disk");
    let mut pod = small();
    pod["spec"]["containers"][0]["resources"]["limits"]["ephemeral-storage"] = "20Gi".into();
    let message = "Pod ephemeral local storage usage exceeds the total limit of containers 20Gi. ";
    for pod in [(); 2].map(|()| run.start(pod.clone())) {
        // A kubelet gives its reason only with the last phase, which may come after the container's end.
        run.set_status(&pod, &status::killed_as_error(&pod));
        run.set_status(
            &pod,
            &json!({"status": {"phase": "Failed", "reason": "Evicted", "message": message}}),
        );
    }
    let record = run.record(|record| record["findings"].to_string().contains("evicted"));
    assert_contains(&record["findings"].to_string(), "40Gi");
    let event = only_event(run, "evicted");
    assert_contains(&event, "ephemeral-storage limit of 20Gi");
    assert!(event.ends_with(" sparkfit why disk -n disk"), "{event}");

    // A later kill shows that both replicas have seen all of that.
    let other = Run::new(&site, "other");
    other.kill(&other.start(small()));
    assert_eq!(memory(&run.create(small())), ["896Mi"; 2]);
    assert_eq!(events(run, "oom-killed"), [""; 0]);
}

#[test]
fn an_application_with_no_node_for_five_minutes_gets_one_event() {
    let site = rescuing();
    let _scheduler = site.cluster().start_scheduler();
    site.cluster().node("tiny", "8", "512Mi", &json!({}));
    let [young, gated, stuck] = ["young", "gated", "stuck"].map(|job| Run::new(&site, job));
    wait(young, &young.create(small()), "Insufficient memory", 60);
    let held =
        merged(small(), &json!({"spec": {"schedulingGates": [{"name": "example.test/wait"}]}}));
    wait(gated, &gated.create(held), "gates", 900);
    let pods = [(); 3].map(|()| stuck.create(small()));
    for (pod, seconds) in pods.iter().zip([0, 295, 295]) {
        wait(stuck, pod, "Insufficient memory", seconds);
    }

    let event = only_event(stuck, "stuck-pending");
    assert_contains(&event, "3 executors have found no node for 5 minutes");
    assert_contains(&event, "1 Insufficient memory. Fix: add a node with");
    assert_eq!([young, gated].map(|run| events(run, "stuck-pending").len()), [0, 0]);
}

#[test]
fn a_driver_that_a_quota_has_starved_for_five_minutes_gets_one_event() {
    let site = rescuing();
    let _controller = site.cluster().start_controller_manager("resourcequota");
    let submit = |run: Run, name: &str, settings: &str| {
        let properties =
            format!("spark.master=k8s://\nspark.app.id={name}\nspark.app.name={name}\n{settings}");
        let [driver, settings] = submission(name, None, &properties);
        let driver = run.cluster.create(run.job, &driver).unwrap().body;
        run.cluster.create_for(&driver, settings).unwrap();
        driver
    };
    let start = |run: Run, driver: &Value, seconds| {
        let mut running = status::running(driver);
        let since = Timestamp::now() - SignedDuration::from_secs(seconds);
        running["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = json!(since);
        run.set_status(driver, &running);
    };
    let [quiet, starved] = ["quiet", "starved"].map(|job| Run::new(&site, job));
    for run in [quiet, starved] {
        run.cluster.quota(run.job, "team", &json!({"hard": {"requests.cpu": "2"}}));
    }
    let one = "spark.executor.instances=1";
    let idle = submit(quiet, "idle", "spark.dynamicAllocation.enabled=true");
    start(quiet, &submit(quiet, "young", one), 60);
    start(quiet, &idle, 900);
    let [first, second] = ["first", "second"].map(|name| submit(starved, name, one));
    start(starved, &second, 60);
    start(starved, &first, 900);

    let event = only_event(starved, "quota-full");
    assert_contains(
        &event,
        "0 of its 1 executor (spark.executor.instances), and ResourceQuota team",
    );
    assert_contains(&event, "2 drivers starve each other");
    assert!(event.ends_with(" sparkfit why first -n starved"), "{event}");
    assert_eq!(events(quiet, "quota-full"), [""; 0]);
}
