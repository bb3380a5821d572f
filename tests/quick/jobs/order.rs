//! Drivers and executors have a watch each, and either may fall behind.

use serde_json::Value;
use sparkfit::amount::Memory;
use sparkfit::jobs::{End, Record};
use sparkfit::manifest::status::Cause;

use self::Change::{Deleted, Stored};
use super::kills::{killed, running, size};
use super::replica::{Replica, at, driver, executor, owned_by, resized};
use super::runs::exited;

enum Change {
    Stored(Value),
    Deleted(Value),
}

/// Of a run that is rescued, is killed again at its grown size, and fails.
fn record_with_delays(of_drivers: i64, of_executors: i64) -> Record {
    let [first, second] = ["1", "2"].map(|name| owned_by("d", executor(name, 2048)));
    let grown = resized(owned_by("d", executor("2", 4096)));
    let drivers = [
        (0, Stored(running(driver("d")))),
        (61, Stored(exited(&driver("d"), 1, "Failed", 61))),
        (70, Deleted(driver("d"))),
    ];
    let executors = [
        (1, Stored(running(first.clone()))),
        (1, Stored(running(second))),
        (4, Stored(killed(first.clone(), 4))),
        (5, Deleted(first)),
        (5, Stored(running(grown.clone()))),
        (60, Stored(killed(grown.clone(), 60))),
        (62, Deleted(grown)),
    ];
    let mut changes = Vec::from(drivers.map(|(at, change)| (at + of_drivers, change)));
    changes.extend(executors.map(|(at, change)| (at + of_executors, change)));
    changes.sort_by_key(|(at, _)| *at);

    let mut replica = Replica::default();
    for (at, change) in changes {
        replica.pass(at - replica.second);
        match change {
            Stored(pod) => drop(replica.store(&pod)),
            Deleted(pod) => replica.delete(&pod),
        }
    }
    replica.pass(5);
    replica.records.remove("job").unwrap()
}

#[test]
fn a_runs_end_and_kills_do_not_depend_on_which_watch_is_behind() {
    for delay in [0, 2, 10, 58, 120] {
        for (of_drivers, of_executors) in [(delay, 0), (0, delay)] {
            let Record { runs, kills, precedents, .. } =
                record_with_delays(of_drivers, of_executors);
            let case = format!("drivers {of_drivers} s late, executors {of_executors} s");
            let runs: Vec<_> =
                runs.iter().map(|it| (it.end, it.ended, it.oom_kills, it.rescued)).collect();
            assert_eq!(runs, [(Some(End::Failed), Some(at(61)), 2, true)], "{case}");
            let killed_at = kills.find(Cause::OomKilled, size(2048)).map(|kill| kill.limit);
            assert_eq!(killed_at, Some(Memory::mib(4096)), "{case}");
            assert!(precedents.is_empty(), "{case}");
        }
    }
}
