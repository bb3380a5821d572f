//! The table of applications: precedents, claims, counts and what is written when.

use jiff::Timestamp;
use serde_json::json;
use sparkfit::amount::Memory;
use sparkfit::jobs::{
    CHECKPOINT_PERIOD, Declared, Fleet, Kill, MAX_RECORDS_IN_NAMESPACE, Outcome, Part, Precedent,
    Record,
};
use sparkfit::manifest::status::Cause;

use super::replica::{
    DAY, NAMESPACE, Replica, at, driver, executor, killed, of_job, owned_by, resized, stored, with,
};

#[test]
fn a_stored_executor_sets_a_precedent_for_its_own_application_and_profile() {
    let (mut replica, pod) = (Replica::default(), executor("1", 2048));
    replica.review(&pod, Outcome::Admitted);
    assert_eq!(replica.given(&pod), None, "a quota may yet refuse it");
    replica.store(&pod);
    assert_eq!(replica.given(&pod), Some(2048));
    for other in [json!({"spark-app-selector": "2"}), json!({"spark-exec-resourceprofile-id": "1"})]
    {
        assert_eq!(replica.given(&with(pod.clone(), &json!({"labels": other}))), None);
    }
}

#[test]
fn annotations_tell_what_was_asked_and_never_raise_what_was_given() {
    let annotated = |rescued: &str| {
        let annotations =
            json!({"sparkfit.dev/asked": r#"{"heap":"16Gi"}"#, "sparkfit.dev/rescued": rescued});
        let pod = with(executor("1", 2048), &json!({"annotations": annotations}));
        let mut replica = Replica::default();
        replica.store(&pod);
        replica.precedent(&pod).unwrap()
    };
    assert_eq!(annotated("").asked.heap, Some(Memory::mib(16_384)));
    assert_eq!(annotated("1500Mi").given.memory_limit, Some(Memory::mib(1500)));
    assert_eq!(annotated("1Ti").given.memory_limit, Some(Memory::mib(2048)));
}

#[test]
fn a_resize_leaves_the_precedent_alone() {
    let (mut replica, resized) = (Replica::default(), resized(executor("1", 4096)));
    replica.store(&executor("1", 2048));
    replica.store(&resized);
    assert_eq!(replica.given(&resized), Some(2048));
    replica.restart(std::slice::from_ref(&resized));
    assert_eq!(replica.given(&resized), Some(2048));
}

#[test]
fn a_pod_that_slips_in_gives_a_refused_application_no_precedent() {
    let mut replica = Replica::default();
    let slipped = with(executor("1", 9000), &json!({"creationTimestamp": at(3)}));
    replica.review(&slipped, Outcome::Refused);
    replica.restart(std::slice::from_ref(&slipped));
    assert_eq!(replica.given(&slipped), None);

    // Nor does it count once a later one is admitted, at a smaller size.
    replica.review(&executor("2", 2048), Outcome::Repaired);
    replica.list(std::slice::from_ref(&slipped));
    assert_eq!(replica.given(&slipped), None);
    replica.store(&executor("2", 2048));
    assert_eq!(replica.given(&slipped), Some(2048));
}

#[test]
fn a_replica_that_hears_of_the_refusal_late_gives_the_precedent_up() {
    let (mut refusing, mut late, pod) =
        (Replica::default(), Replica::default(), executor("1", 9000));
    refusing.review(&pod, Outcome::Refused);
    refusing.pass(5);
    late.second = 1;
    late.store(&pod);
    late.table.stored(&stored(&refusing.records["job"]), at(5));
    assert_eq!(late.given(&pod), None);
}

#[test]
fn refusing_a_larger_executor_costs_a_running_application_nothing() {
    let (mut replica, pod) = (Replica::default(), executor("1", 2048));
    replica.store(&pod);
    replica.review(&executor("2", 9000), Outcome::Refused);
    replica.restart(&[]);
    assert_eq!(replica.given(&pod), Some(2048));
}

#[test]
fn only_an_admitted_and_certain_forecast_sets_a_precedent() {
    let forecast = Some(Precedent::default());
    for (forecast, verdict, expected) in [
        (forecast, Outcome::Warned, forecast),
        (forecast, Outcome::Refused, None),
        (None, Outcome::Admitted, None),
    ] {
        let mut replica = Replica::default();
        replica.judge(&driver("d"), Part::Gate { forecast, fixed: None }, verdict);
        replica.restart(&[driver("d")]);
        assert_eq!(replica.precedent(&owned_by("d", executor("1", 1))), expected);
    }
}

#[test]
fn a_precedent_lasts_as_long_as_its_driver_and_no_longer() {
    let pod = owned_by("d", executor("1", 2048));
    let ends: [fn(&mut Replica); 3] = [
        |replica| replica.delete(&driver("d")),
        |replica| replica.list(&[]),
        |replica| replica.restart(&[]),
    ];
    for end in ends {
        let mut replica = Replica::default();
        replica.list(&[pod.clone(), driver("d")]);
        replica.delete(&pod);
        (0..60).for_each(|_| replica.pass(DAY));
        replica.restart(&[driver("d")]);
        assert_eq!(replica.given(&pod), Some(2048));
        assert_eq!(replica.given(&owned_by("next", pod.clone())), None, "the id was used again");

        end(&mut replica);
        replica.pass(5);
        assert_eq!(replica.given(&pod), None);
        assert_eq!(replica.records["job"].precedents, []);
        replica.pass(DAY);
        assert_eq!(replica.table.applications(), 0);
    }
}

#[test]
fn without_a_watched_driver_it_lasts_seven_days_after_the_last_executor() {
    for pod in [executor("1", 2048), owned_by("unlabelled", executor("1", 2048))] {
        let mut replica = Replica::default();
        replica.store(&pod);
        (0..20).for_each(|_| replica.pass(DAY));
        replica.delete(&pod);
        replica.pass(7 * DAY - 5);
        replica.restart(&[]);
        assert_eq!(replica.given(&pod), Some(2048));
        replica.pass(DAY);
        assert_eq!(replica.given(&pod), None);
        replica.pass(7 * DAY);
        assert!(replica.records.is_empty());
    }
}

#[test]
fn a_client_mode_drivers_labels_name_its_executors_job() {
    let labels = json!({"spark-app-selector": null, "dag_id": "sales", "task_id": "load"});
    let (driver, pod) =
        (with(driver("d"), &json!({"labels": labels})), owned_by("d", executor("1", 2048)));
    for pods in [[driver.clone(), pod.clone()], [pod, driver]] {
        let mut replica = Replica::default();
        replica.list(&pods);
        replica.pass(5);
        assert_eq!(replica.records.keys().collect::<Vec<_>>(), ["sales.load"]);
        assert_eq!(replica.records["sales.load"].runs[0].reserved.memory, Memory::mib(3072));
    }
}

#[test]
fn thousands_of_executors_take_a_few_writes_at_any_pace() {
    for (seconds_between, burst) in [(1, 10), (4, 100), (60, 30), (1, 3000)] {
        let mut replica = Replica::default();
        for index in 0..3000 {
            let pod = executor(&index.to_string(), 2048);
            replica.review(&pod, Outcome::Repaired);
            replica.store(&pod);
            if index % burst == 0 {
                replica.pass(seconds_between);
            }
        }
        replica.pass(1200);
        replica.table.checkpoint(CHECKPOINT_PERIOD, at(replica.second));
        replica.pass(5);
        assert!(replica.writes < 10, "{} writes", replica.writes);
        assert_eq!(replica.records["job"].runs[0].reserved.executors, 3000);
    }
}

#[test]
fn a_restart_writes_nothing_and_a_relist_counts_no_pod_twice() {
    let mut replica = Replica::default();
    replica.list(&[driver("d"), owned_by("d", executor("1", 2048))]);
    replica.restart(&[driver("d"), owned_by("d", executor("1", 2048))]);
    replica.list(&[driver("d"), owned_by("d", executor("2", 2048))]);
    assert_eq!(replica.table.take_updates(Timestamp::MAX, usize::MAX).len(), 0);
    assert_eq!(replica.records["job"].runs[0].reserved.executors, 1);
}

#[test]
fn deleting_a_record_forgets_all_but_what_is_running() {
    let (mut replica, idle) = (Replica::default(), executor("1", 2048));
    let running = with(executor("2", 2048), &json!({"labels": {"spark-app-selector": "2"}}));
    replica.list(&[idle.clone(), running.clone()]);
    replica.delete(&idle);
    replica.pass(5);
    replica.records.remove("job").unwrap();
    replica.table.record_gone(NAMESPACE, "job");
    assert_eq!([replica.given(&idle), replica.given(&running)], [None, Some(2048)]);

    replica.delete(&running);
    replica.restart(&[]);
    assert_eq!(replica.given(&running), Some(2048));
}

#[test]
fn a_flood_of_jobs_stays_within_the_caps_and_evicts_no_precedent() {
    let mut replica = Replica::default();
    let [running, idle] = ["running", "idle"].map(|job| of_job(job, executor(job, 2048)));
    replica.list(&[running.clone(), idle.clone()]);
    replica.delete(&idle);
    for index in 0..3000 {
        replica.review(&of_job(&format!("job-{index}"), executor("1", 2048)), Outcome::Refused);
        if index % 50 == 49 {
            replica.pass(5);
            assert!(replica.records.len() <= MAX_RECORDS_IN_NAMESPACE);
        }
    }
    assert!(replica.table.applications() <= 2001);
    assert!(replica.records.contains_key("job-2999") && !replica.records.contains_key("job-0"));
    replica.restart(&[]);
    assert_eq!([replica.given(&running), replica.given(&idle)], [Some(2048); 2]);
}

#[test]
fn running_jobs_lose_their_records_only_past_the_cap() {
    let mut replica = Replica::default();
    for (index, job) in (0..MAX_RECORDS_IN_NAMESPACE + 5).map(|it| (it, format!("job-{it}"))) {
        replica.store(&of_job(&job, executor(&job, 2048)));
        replica.table.stored(&stored(&Record::new(&job, at(0))), at(0));
        if index == MAX_RECORDS_IN_NAMESPACE - 1 {
            assert_eq!(replica.table.surplus_records(at(100 * DAY)), []);
        }
    }
    assert_eq!(replica.table.surplus_records(at(0)).len(), 5);
}

#[test]
fn executors_that_outgrow_their_forecast_and_are_refused_gain_nothing_from_an_outage() {
    let (mut replica, pod) = (Replica::default(), owned_by("d", executor("1", 9000)));
    replica.judge(
        &driver("d"),
        Part::Gate { forecast: Some(Precedent::default()), fixed: None },
        Outcome::Admitted,
    );
    replica.review(&pod, Outcome::Refused);
    replica.restart(&[driver("d")]);
    replica.store(&pod);
    assert_eq!(replica.precedent(&pod), Some(Precedent::default()));
}

#[test]
fn each_oom_kill_counts_once_however_often_it_is_seen() {
    let mut replica = Replica::default();
    for name in ["1", "2"] {
        replica.store(&executor(name, 2048));
        let seen = [(); 3].map(|()| replica.store(&killed(executor(name, 2048))).died.is_some());
        assert_eq!(seen, [true, false, false]);
        replica.restart(&[]);
    }
    assert_eq!(replica.records["job"].runs[0].oom_kills, 2);
}

#[test]
fn a_kill_while_no_replica_watched_still_marks_its_run() {
    let mut replica = Replica::default();
    replica.store(&executor("1", 2048));
    for _ in 0..2 {
        replica.restart(&[killed(executor("1", 2048))]);
    }
    replica.pass(5);
    assert_eq!(replica.records["job"].runs[0].oom_kills, 1);
}

#[test]
fn no_record_holds_a_kill_without_the_size_that_its_survivors_had() {
    let mut replica = Replica::default();
    replica.store(&executor("1", 2048));
    let declared = Declared { profile: Some(0), limit: Memory::mib(2048), heap: None };
    let kill = Kill::new(Cause::OomKilled, declared, declared.limit, at(0));
    replica.table.add_kills(NAMESPACE, "job", &kill.into(), at(0));
    replica.pass(0);

    let resized = resized(executor("1", 4096));
    replica.crash(std::slice::from_ref(&resized));
    assert!(replica.table.kills(NAMESPACE, "job").is_some());
    assert_eq!(replica.given(&resized), Some(2048));
}

#[test]
fn an_admission_is_stored_only_once_its_own_pod_has_been_seen() {
    let mut replica = Replica::default();
    replica.review(&executor("forged", 2048), Outcome::Repaired);
    replica.pass(5);
    assert_eq!((replica.records.len(), replica.table.applications()), (0, 0));

    replica.review(&executor("real", 2048), Outcome::Admitted);
    replica.store(&executor("real", 2048));
    replica.pass(5);
    assert_eq!(replica.records["job"].runs[0].verdict, Some(Outcome::Admitted));
}

#[test]
fn the_counts_follow_resizes_ends_deletions_and_relists_and_keep_their_peak() {
    let (mut replica, pod) = (Replica::default(), |name, mib| owned_by("d", executor(name, mib)));
    let counts = |replica: &Replica| {
        let Fleet { live, most, others, .. } = replica.fleet();
        (live, most, others.whole_mib())
    };
    let another = of_job("another", executor("x", 100));
    replica.list(&[
        driver("d"),
        another,
        pod("a", 100),
        pod("b", 100),
        pod("c", 100),
        pod("e", 100),
    ]);
    replica.store(&pod("b", 150));
    replica.store(&killed(pod("c", 100)));
    replica.store(&with(pod("e", 100), &json!({"deletionTimestamp": at(9)})));
    assert_eq!(counts(&replica), (2, 4, 1024));
    replica.pass(5);
    assert_eq!(replica.records["job"].runs[0].reserved.executors, 4);

    replica.list(&[driver("d"), pod("a", 100)]);
    assert_eq!(counts(&replica), (1, 4, 1024));
}
