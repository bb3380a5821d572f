//! Drivers and executors have a watch each, and either may fall behind.

use serde_json::{Value, json};
use sparkfit::amount::Memory;
use sparkfit::jobs::{Declared, End, Record};
use sparkfit::manifest::status::Cause;

use super::replica::{Replica, at, driver, executor, owned_by, resized};
use crate::support::objects::merged;

enum Change {
    Stored(Value),
    Deleted(Value),
}

fn in_state(mut pod: Value, phase: &str, state: &Value) -> Value {
    let resources = &mut pod["spec"]["containers"][0]["resources"];
    resources["requests"] = resources["limits"].clone();
    let container = json!({"name": "", "state": state, "resources": resources});
    let status = json!({"phase": phase, "startTime": at(0), "containerStatuses": [container]});
    merged(pod, &json!({"metadata": {"creationTimestamp": at(0)}, "status": status}))
}

fn running(pod: Value) -> Change {
    Change::Stored(in_state(pod, "Running", &json!({"running": {}})))
}

fn failed(pod: Value, code: u8, reason: &str, second: i64) -> Change {
    let end = json!({"exitCode": code, "reason": reason, "finishedAt": at(second)});
    Change::Stored(in_state(pod, "Failed", &json!({"terminated": end})))
}

/// Of a run that is rescued, is killed again at its grown size, and fails.
fn record_with_delays(of_drivers: i64, of_executors: i64) -> Record {
    let [first, second] = ["1", "2"].map(|name| owned_by("d", executor(name, 2048)));
    let grown = resized(owned_by("d", executor("2", 4096)));
    let drivers = [
        (0, running(driver("d"))),
        (61, failed(driver("d"), 1, "Error", 61)),
        (70, Change::Deleted(driver("d"))),
    ];
    let executors = [
        (1, running(first.clone())),
        (1, running(second)),
        (4, failed(first.clone(), 137, "OOMKilled", 4)),
        (5, Change::Deleted(first)),
        (5, running(grown.clone())),
        (60, failed(grown.clone(), 137, "OOMKilled", 60)),
        (62, Change::Deleted(grown)),
    ];
    let mut changes = Vec::from(drivers.map(|(at, change)| (at + of_drivers, change)));
    changes.extend(executors.map(|(at, change)| (at + of_executors, change)));
    changes.sort_by_key(|(at, _)| *at);

    let mut replica = Replica::default();
    for (at, change) in changes {
        replica.pass(at - replica.second);
        match change {
            Change::Stored(pod) => drop(replica.store(&pod)),
            Change::Deleted(pod) => replica.delete(&pod),
        }
    }
    replica.pass(5);
    replica.records.remove("job").unwrap()
}

#[test]
fn a_runs_end_and_kills_do_not_depend_on_which_watch_is_behind() {
    let size =
        Declared { profile: Some(0), limit: Memory::mib(2048), heap: Some(Memory::mib(1024)) };
    for delay in [0, 2, 10, 58, 120] {
        for (of_drivers, of_executors) in [(delay, 0), (0, delay)] {
            let Record { runs, kills, precedents, .. } =
                record_with_delays(of_drivers, of_executors);
            let case = format!("drivers {of_drivers} s late, executors {of_executors} s");
            let runs: Vec<_> =
                runs.iter().map(|it| (it.end, it.ended, it.oom_kills, it.rescued)).collect();
            assert_eq!(runs, [(Some(End::Failed), Some(at(61)), 2, true)], "{case}");
            let killed_at = kills.find(Cause::OomKilled, size).map(|kill| kill.limit);
            assert_eq!(killed_at, Some(Memory::mib(4096)), "{case}");
            assert!(precedents.is_empty(), "{case}");
        }
    }
}
