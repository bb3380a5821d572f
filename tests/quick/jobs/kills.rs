//! Kills, as a kubelet reports them.

use serde_json::{Value, json};
use sparkfit::amount::Memory;
use sparkfit::jobs::{Declared, Identity, JobName, Kill};
use sparkfit::manifest::status::Cause;

use super::replica::{DAY, NAMESPACE, Replica, at, executor, parsed, resized, with};

const DECLARED: u64 = 2048;

/// The status shows the resources of the pod's spec, as a kubelet's does.
fn reporting(mut pod: Value, fields: &Value) -> Value {
    let mut status = json!({"name": "", "resources": pod["spec"]["containers"][0]["resources"]});
    json_patch::merge(&mut status, fields);
    pod["status"] = json!({"containerStatuses": [status]});
    pod
}

pub fn running(pod: Value) -> Value {
    reporting(pod, &json!({"state": {"running": {}}}))
}

fn end(reason: &str, started: i64, finished: i64) -> Value {
    let times = [started, finished].map(at);
    json!({"terminated": {"exitCode": 137, "reason": reason, "startedAt": times[0], "finishedAt": times[1]}})
}

pub fn killed(pod: Value, second: i64) -> Value {
    reporting(pod, &json!({"state": end("OOMKilled", 0, second)}))
}

fn in_run(id: &str, pod: Value) -> Value {
    with(pod, &json!({"labels": {"spark-app-selector": id}}))
}

pub fn size(mib: u64) -> Declared {
    Declared { profile: Some(0), limit: Memory::mib(mib), heap: Some(Memory::mib(1024)) }
}

/// The kill that a new executor of this run would grow for.
fn kill_for(replica: &Replica, id: &str) -> Option<Kill> {
    let metadata = &parsed(&in_run(id, executor("new", DECLARED))).metadata;
    let (identity, job) = (Identity::of(NAMESPACE, metadata), JobName::of(metadata));
    let kills = replica.table.recall(identity, job, Some(0), at(replica.second)).kills;
    kills.find(Cause::OomKilled, size(DECLARED)).copied()
}

fn killed_at(replica: &Replica, id: &str) -> Option<u64> {
    kill_for(replica, id).map(|kill| kill.limit.whole_mib())
}

/// One of its executors has been killed, in the second 1.
fn after_a_kill() -> Replica {
    let mut replica = Replica { second: 1, ..Replica::default() };
    replica.store(&running(executor("first", DECLARED)));
    replica.store(&killed(executor("first", DECLARED), 1));
    replica
}

#[test]
fn a_kills_size_is_the_one_that_the_container_ran_at_and_not_our_own_resize() {
    // The pod is resized in the second 5.
    for (was_seen_running_at, started, ended, expected) in [
        (Some(2048), 0, 9, 2048),
        (Some(4096), 0, 9, 4096),
        (Some(4096), 0, 4, 2048),
        (None, 0, 9, 2048),
        (None, 6, 9, 4096),
    ] {
        let mut replica = after_a_kill();
        replica.second = 9;
        replica.store(&executor("2", DECLARED));
        if let Some(mib) = was_seen_running_at {
            replica.store(&running(resized(executor("2", mib))));
        }
        let dead = json!({"state": end("OOMKilled", started, ended)});
        let died = replica.store(&reporting(resized(executor("2", 4096)), &dead)).died.unwrap();
        assert_eq!(died.death.limit, Some(Memory::mib(expected)));
        assert_eq!(killed_at(&replica, "spark-1"), Some(expected));
    }
}

#[test]
fn a_container_that_restarts_in_place_counts_once_for_each_end_through_restarts_of_sparkfit() {
    let restarted = |second| {
        let states = json!({"state": {"running": {}}, "lastState": end("OOMKilled", 0, second)});
        reporting(resized(executor("1", 4096)), &states)
    };
    let mut replica = Replica { second: 2, ..Replica::default() };
    replica.store(&running(executor("1", DECLARED)));
    replica.store(&restarted(2));
    for _ in 0..2 {
        replica.restart(&[restarted(2)]);
        assert!(replica.store(&restarted(2)).died.is_none());
    }
    assert_eq!(killed_at(&replica, "spark-1"), Some(DECLARED));
    replica.store(&restarted(12));
    replica.pass(60);
    assert_eq!(replica.records["job"].runs[0].oom_kills, 2);
}

#[test]
fn a_probable_kill_holds_for_its_own_run_and_is_not_carried_to_the_next() {
    let (mut replica, survivor) = (Replica::default(), running(executor("2", DECLARED)));
    replica.list(&[running(executor("1", DECLARED)), survivor.clone()]);
    replica.store(&reporting(executor("1", DECLARED), &json!({"state": end("Error", 0, 0)})));
    replica.restart(&[survivor]);
    assert_eq!(
        [killed_at(&replica, "spark-1"), killed_at(&replica, "next")],
        [Some(DECLARED), None]
    );
    assert!(replica.records["job"].kills.is_empty());
}

#[test]
fn a_resized_pod_never_sets_the_declared_size_and_its_application_still_keeps_what_it_has() {
    let (mut replica, survivor) = (Replica::default(), resized(executor("1", 4096)));
    replica.list(&[running(survivor.clone())]);
    assert_eq!(replica.given(&survivor), Some(4096));
    let died = replica.store(&killed(survivor, 0)).died.unwrap();
    assert!(died.kill.is_none() && replica.table.kills(NAMESPACE, "job").is_none());

    replica.store(&executor("2", DECLARED));
    assert_eq!(replica.given(&executor("3", DECLARED)), Some(DECLARED));
}

#[test]
fn an_executors_kill_lapses_except_under_a_run_that_has_grown() {
    let mut replica = after_a_kill();
    let annotations = json!({"annotations": {"sparkfit.dev/rescued": "2048Mi"}});
    replica.second = 44 * DAY;
    replica.store(&in_run("stream", with(executor("grown", 4096), &annotations)));
    assert_eq!(killed_at(&replica, "daily"), Some(DECLARED));

    replica.second = 400 * DAY;
    assert_eq!(
        [killed_at(&replica, "daily"), killed_at(&replica, "stream")],
        [None, Some(DECLARED)]
    );
}

#[test]
fn a_lapsed_kill_does_not_enlarge_a_new_one_and_a_drivers_never_lapses() {
    let mut replica = Replica { second: 400 * DAY, ..Replica::default() };
    let driver = Declared { profile: None, ..size(DECLARED) };
    for declared in [size(DECLARED), driver] {
        let old = Kill::new(Cause::OomKilled, declared, Memory::mib(4096), at(0));
        replica.table.add_kills(NAMESPACE, "job", &old.into(), at(0));
    }
    replica.store(&killed(executor("1", DECLARED), 400 * DAY));
    assert_eq!(killed_at(&replica, "next"), Some(DECLARED));
    let kills = replica.table.kills(NAMESPACE, "job").unwrap();
    assert!(kills.in_force([].into_iter(), at(900 * DAY)).find(Cause::OomKilled, driver).is_some());
}

#[test]
fn a_kills_peers_are_those_of_the_run_in_which_it_last_happened() {
    let mut replica = Replica::default();
    for (id, count) in [("large", 30), ("small", 2)] {
        replica.second += DAY;
        let pod = |index| in_run(id, executor(&format!("{id}-{index}"), DECLARED));
        (0..count).for_each(|index| drop(replica.store(&pod(index))));
        replica.store(&killed(pod(0), replica.second));
        assert_eq!(kill_for(&replica, "next").unwrap().peers, count);
    }
}

#[test]
fn failures_at_other_sizes_do_not_push_out_a_running_jobs_kill() {
    let (mut replica, survivor) = (after_a_kill(), running(executor("2", DECLARED)));
    replica.store(&survivor);
    for mib in 3000..3009 {
        replica.second += 1;
        let name = mib.to_string();
        replica.store(&killed(in_run(&name, executor(&name, mib)), replica.second));
    }
    replica.restart(&[survivor]);
    assert_eq!(
        [killed_at(&replica, "spark-1"), killed_at(&replica, "next")],
        [Some(DECLARED), None]
    );
}
