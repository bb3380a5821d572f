//! How a run ends, and what it requested and used.

use jiff::SignedDuration;
use serde_json::{Value, json};
use sparkfit::amount::{Amount, Memory};
use sparkfit::jobs::{CHECKPOINT_PERIOD, End, Hours, Outcome, Part, Run, Tally};

use super::replica::{DAY, Replica, at, driver, executor, owned_by, stored, with};
use crate::support::objects::merged;

/// A driver requests 1 CPU, and an executor 2.
fn scheduled(mut pod: Value, second: i64) -> Value {
    let resources = &mut pod["spec"]["containers"][0]["resources"];
    resources["requests"] = resources["limits"].clone();
    merged(
        pod,
        &json!({"metadata": {"creationTimestamp": at(second)}, "status": {"phase": "Running", "startTime": at(second)}}),
    )
}

pub fn exited(pod: &Value, code: i32, phase: &str, second: i64) -> Value {
    let end = json!({"terminated": {"exitCode": code, "finishedAt": at(second)}});
    merged(
        pod.clone(),
        &json!({"status": {"phase": phase, "containerStatuses": [{"name": "", "state": end}]}}),
    )
}

fn last_run(replica: &mut Replica) -> Run {
    replica.pass(5);
    replica.records["job"].runs[0].clone()
}

fn sample(replica: &mut Replica, pod: &str, second: i64, cpu: &str, memory: &str) {
    let containers = json!([{"name": "", "usage": {"cpu": cpu, "memory": memory}}]);
    let sample = json!({"metadata": {"namespace": "etl", "name": pod}, "timestamp": at(second), "window": "15.02s", "containers": containers});
    let mut round = replica.table.begin_round(at(replica.second), SignedDuration::from_secs(30));
    replica.table.add_samples(&mut round, &[serde_json::from_value(sample).unwrap()]);
}

#[test]
fn a_run_ends_as_its_driver_does() {
    let pod = scheduled(driver("d"), 0);
    let deleted = |pod: Value| with(pod, &json!({"deletionTimestamp": at(130)}));
    for (last, end) in [
        (exited(&pod, 0, "Succeeded", 100), End::Succeeded),
        (exited(&pod, 1, "Failed", 100), End::Failed),
        // A sidecar keeps the pod running.
        (exited(&pod, 0, "Running", 100), End::Succeeded),
        (
            merged(pod.clone(), &json!({"status": {"phase": "Failed", "reason": "Evicted"}})),
            End::Failed,
        ),
        (deleted(pod.clone()), End::Stopped),
        (pod.clone(), End::Unknown),
    ] {
        let mut replica = Replica::default();
        replica.store(&pod);
        replica.pass(100);
        assert!(replica.records["job"].runs[0].is_open());
        replica.store(&last);
        if end != End::Unknown {
            replica.store(&deleted(last.clone()));
        }
        replica.delete(&pod);
        let run = last_run(&mut replica);
        assert_eq!((run.end, run.ended), (Some(end), Some(at(100))), "{last}");
        assert_eq!(
            run.requested,
            Hours { millicore_seconds: 100_000, mib_seconds: 102_400 },
            "{last}"
        );
    }
}

#[test]
fn a_driver_that_is_next_seen_when_it_has_ended_is_billed_from_its_start() {
    let mut replica = Replica::default();
    replica.store(&driver("d"));
    replica.pass(100);
    replica.list(&[exited(&scheduled(driver("d"), 10), 0, "Succeeded", 70)]);
    assert_eq!(last_run(&mut replica).requested.millicore_seconds, 60_000);
}

#[test]
fn a_run_with_no_driver_pod_ends_with_its_last_executor_and_may_go_on() {
    let mut replica = Replica::default();
    for round in 1..=2 {
        let pod = scheduled(executor(&format!("e{round}"), 2048), replica.second);
        replica.store(&pod);
        replica.store(&executor("pending", 2048));
        assert!(last_run(&mut replica).is_open());
        replica.pass(55);
        replica.delete(&pod);
        replica.delete(&executor("pending", 2048));
        let run = last_run(&mut replica);
        assert_eq!(
            (run.end, run.requested.millicore_seconds),
            (Some(End::Unknown), round * 120_000)
        );
        replica.pass(3600);
    }
    assert_eq!(replica.records["job"].runs.len(), 1);
}

#[test]
fn what_ends_in_an_outage_is_closed_and_what_began_in_it_is_counted_once() {
    let mut replica = Replica::default();
    let [gone, completed] = ["gone", "completed"].map(|name| scheduled(driver(name), 0));
    replica.store(&gone);
    replica.store(&completed);
    replica.pass(100);
    let pods = [
        exited(&completed, 0, "Succeeded", 50),
        exited(&scheduled(driver("unseen"), 20), 1, "Failed", 60),
    ];
    for _ in 0..2 {
        replica.crash(&pods);
        replica.pass(3600);
        let runs = replica.records["job"].runs.iter();
        let ends: Vec<_> = runs
            .map(|it| (&*it.driver, it.end.unwrap(), it.requested.millicore_seconds / 1000))
            .collect();
        assert_eq!(
            ends,
            [
                ("unseen", End::Failed, 40),
                ("gone", End::Unknown, 0),
                ("completed", End::Succeeded, 50)
            ]
        );
    }
}

#[test]
fn a_refusal_and_the_next_run_under_the_same_id_are_two_runs() {
    let mut replica = Replica::default();
    replica.judge(&driver(""), Part::Other, Outcome::Refused);
    replica.pass(60);
    replica.store(&scheduled(driver("d"), 60));
    replica.pass(60);
    let verdicts: Vec<_> = replica.records["job"].runs.iter().map(|run| run.verdict).collect();
    assert_eq!(verdicts, [None, Some(Outcome::Refused)]);
}

#[test]
fn heap_failures_and_evictions_are_counted_once() {
    let mut replica = Replica::default();
    let [a, b] = ["a", "b"].map(|name| scheduled(owned_by("d", executor(name, 2048)), 0));
    let evicted = merged(exited(&b, 137, "Failed", 1), &json!({"status": {"reason": "Evicted"}}));
    let pods = [scheduled(driver("d"), 0), a.clone(), b, exited(&a, 52, "Failed", 1), evicted];
    for pod in pods.iter().chain(&pods[3..]) {
        replica.store(pod);
    }
    replica.restart(&[pods[0].clone(), pods[3].clone(), pods[4].clone()]);
    let run = last_run(&mut replica);
    assert_eq!([run.oom_kills, run.heap_failures, run.evictions], [0, 1, 1]);
}

#[test]
fn a_days_hours_are_within_2_percent_with_a_crash_in_it() {
    let (mut replica, mut random) = (Replica::default(), fastrand::Rng::with_seed(7));
    let (mut pods, mut truth, mut runs) = (Vec::<(Value, i64)>::new(), 0, 0);
    let mut drivers: Vec<(String, i64)> = Vec::new();
    for now in (0..DAY + 7200).step_by(60) {
        for (pod, _) in pods.extract_if(.., |it| it.1 <= now) {
            replica.store(&exited(&pod, 0, "Succeeded", now));
            replica.delete(&pod);
        }
        drivers.retain(|it| it.1 > now);
        let mut new = Vec::new();
        if now < DAY && (now == 0 || random.u8(..20) == 0) {
            // The first runs all day.
            let end = if now == 0 { DAY } else { now + 60 * random.i64(2..100) };
            runs += 1;
            new.push((driver(&format!("d{now}")), 1, end));
            drivers.push((format!("d{now}"), end));
        }
        for (name, end) in &drivers {
            if random.u8(..5) == 0 {
                let pod = owned_by(name, executor(&format!("{name}-{now}"), 2048));
                new.push((pod, 2, (now + 60 * random.i64(1..30)).min(*end)));
            }
        }
        for (pod, cores, end) in new {
            truth += (cores * 1000 * (end - now)).cast_unsigned();
            pods.push((scheduled(pod, now), end));
            replica.store(&pods[pods.len() - 1].0);
        }
        if now == DAY / 2 + 1140 {
            replica.crash(&pods.iter().map(|it| it.0.clone()).collect::<Vec<_>>());
        }
        replica.table.checkpoint(CHECKPOINT_PERIOD, at(now));
        replica.pass(60);
    }
    let record = &replica.records["job"];
    let all =
        record.runs.iter().map(Tally::of).chain(record.earlier.days.iter().map(|day| day.tally));
    let total = all.reduce(Tally::plus).unwrap();
    assert_eq!(total.runs, runs);
    let billed = total.requested.millicore_seconds;
    assert!(billed <= truth && billed > truth / 100 * 98, "{billed} of {truth}");
}

#[test]
fn a_repeated_stale_or_foreign_sample_adds_nothing_and_a_gap_is_not_idle() {
    let mut replica = Replica { second: 1000, ..Replica::default() };
    replica.store(&scheduled(executor("e", 2048), 1000));
    replica.pass(30);
    sample(&mut replica, "e", 999, "2", "2Gi");
    sample(&mut replica, "e", 9999, "2", "2Gi");
    sample(&mut replica, "other", 1030, "2", "2Gi");
    sample(&mut replica, "e", 1030, "", "2Gi");
    // They stand for 15, 30, 0, 0 and 15 seconds.
    for second in [1030, 1060, 1060, 1045, 1500] {
        replica.second = replica.second.max(second);
        sample(&mut replica, "e", second, "499999999n", "524288Ki");
    }
    replica.delete(&executor("e", 2048));
    let usage = last_run(&mut replica).usage.unwrap();
    assert_eq!(usage.used, Hours { millicore_seconds: 60 * 500, mib_seconds: 60 * 512 });
    assert_eq!(usage.requested, Hours { millicore_seconds: 60 * 2000, mib_seconds: 60 * 2048 });
    let peaks = usage.executor.unwrap();
    assert_eq!(
        (peaks.samples, peaks.memory, peaks.size.memory_limit),
        (3, Memory::mib(512), Some(Memory::mib(2048)))
    );
    assert_eq!(usage.driver, None);
}

#[test]
fn an_hours_run_costs_few_writes_and_a_new_replica_carries_its_use_on() {
    let mut replica = Replica::default();
    let pods = [scheduled(driver("d"), 0), scheduled(owned_by("d", executor("e", 2048)), 0)];
    for pod in &pods {
        replica.store(pod);
    }
    for round in 1..=120 {
        replica.pass(30);
        let (now, is_spike) = (replica.second, round % 20 == 0);
        sample(
            &mut replica,
            "e",
            now,
            if is_spike { "2" } else { "250m" },
            if round == 7 { "1Gi" } else { "300Mi" },
        );
        replica.table.checkpoint(CHECKPOINT_PERIOD, at(now));
        if round == 50 {
            // As a replica does when it stops. The next one is given the same sample.
            replica.table.checkpoint(SignedDuration::ZERO, at(now));
            replica.restart(&pods);
            sample(&mut replica, "e", now, "250m", "300Mi");
            replica.second = now;
        }
    }
    replica.store(&exited(&pods[0], 0, "Succeeded", 3600));
    replica.delete(&pods[1]);
    let run = last_run(&mut replica);
    let usage = run.usage.unwrap();
    let peaks = usage.executor.unwrap();
    assert_eq!(run.requested.millicore_seconds, 3000 * 3600);
    assert_eq!(usage.requested.millicore_seconds, 2000 * (3600 - 15));
    assert_eq!((peaks.samples, peaks.memory, peaks.cpu.units()), (120, Memory::mib(1024), 256));
    assert!(replica.writes <= 6, "{}", replica.writes);
}

#[test]
fn an_hours_run_costs_two_replicas_at_most_ten_writes_however_it_grows() {
    for (pace, most) in [(1, 10), (4, 100), (30, 100), (60, 50), (300, 11)] {
        let mut replicas = [Replica::default(), Replica::default()];
        let (pod, mut executors) = (scheduled(driver("d"), 0), Vec::new());
        replicas[0].judge(&pod, Part::Other, Outcome::Admitted);
        replicas[1].judge(&pod, Part::Gate { forecast: None, fixed: None }, Outcome::Admitted);
        let mut events = vec![pod.clone()];
        for now in 0..3610 {
            if now >= 10 && now % pace == 0 && executors.len() < most {
                let new = scheduled(owned_by("d", executor(&format!("e{now}"), 2048)), now);
                replicas[executors.len() % 2].review(&new, Outcome::Admitted);
                executors.push(new.clone());
                events.push(new);
            }
            if now == 3600 {
                events.extend(
                    executors.iter().chain([&pod]).map(|it| exited(it, 0, "Succeeded", now)),
                );
            } else if now % 30 == 0 {
                sample(&mut replicas[0], "d", now, "250m", "300Mi");
                replicas[0].table.checkpoint(CHECKPOINT_PERIOD, at(now - 1));
            }
            for event in events.drain(..) {
                for replica in &mut replicas {
                    replica.store(&event);
                }
            }
            for _ in 0..2 {
                let [own, other] = &mut replicas;
                let writes = own.writes;
                own.pass(1);
                if own.writes > writes {
                    other.records.clone_from(&own.records);
                    other.table.stored(&stored(&own.records["job"]), at(now));
                }
                replicas.swap(0, 1);
            }
        }
        let run = &replicas[0].records["job"].runs[0];
        assert_eq!((run.end, run.reserved.executors as usize), (Some(End::Succeeded), most));
        assert!(run.usage.is_some());
        let writes = replicas[0].writes + replicas[1].writes;
        assert!(writes <= 10, "{writes} writes, with an executor every {pace} s");
    }
}
