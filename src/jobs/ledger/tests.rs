use serde_json::{Value, json};

use super::*;
use crate::amount::Memory;
use crate::entrances::pod::{self, Terms};
use crate::jobs::{Declared, Kill, Precedent, Record, Verdict, record_name};
use crate::manifest::PodManifest;
use crate::manifest::status::Cause;

const DAY: i64 = 86_400;
const NAMESPACE: &str = "etl";

/// One replica, and the records that it has written.
#[derive(Default)]
struct Replica {
    ledger: Ledger,
    second: i64,
    records: HashMap<String, Record>,
    writes: usize,
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn manifest(role: &str, name: &str, container: &Value) -> Value {
    let labels =
        json!({"spark-role": role, "spark-app-selector": "spark-1", "spark-app-name": "job"});
    let metadata = json!({"namespace": NAMESPACE, "name": name, "uid": name, "labels": labels});
    json!({"metadata": metadata, "spec": {"containers": [container]}})
}

fn driver(name: &str) -> Value {
    let env = json!([{"name": "SPARK_DRIVER_BIND_ADDRESS"}]);
    let resources = json!({"limits": {"cpu": "1", "memory": "1Gi"}});
    manifest("driver", name, &json!({"args": ["driver"], "env": env, "resources": resources}))
}

fn executor(name: &str, mib: u64) -> Value {
    let env = json!([{"name": "SPARK_EXECUTOR_MEMORY", "value": "1g"}]);
    let resources = json!({"limits": {"cpu": "2", "memory": format!("{mib}Mi")}});
    manifest("executor", name, &json!({"env": env, "resources": resources}))
}

fn with(mut pod: Value, metadata: &Value) -> Value {
    json_patch::merge(&mut pod["metadata"], metadata);
    pod
}

fn owned_by(driver: &str, pod: Value) -> Value {
    with(pod, &json!({"ownerReferences": [{"kind": "Pod", "name": driver, "uid": driver}]}))
}

fn of_job(job: &str, pod: Value) -> Value {
    with(
        pod,
        &json!({"labels": {"spark-app-selector": format!("id-{job}"), "spark-app-name": job}}),
    )
}

fn parsed(pod: &Value) -> PodManifest {
    serde_json::from_value(pod.clone()).unwrap()
}

impl Replica {
    fn see(&mut self, pod: &Value, ended: bool) -> Placed {
        let manifest = parsed(pod);
        let pod = pod::read(&manifest, Terms::Submitter);
        let seen =
            SeenPod { metadata: &manifest.metadata, pod: pod.as_ref(), ended, oom_killed: false };
        self.ledger.saw(&seen, at(self.second))
    }

    fn store(&mut self, pod: &Value) -> Placed {
        self.see(pod, false)
    }

    fn delete(&mut self, pod: &Value) {
        self.see(pod, true);
    }

    fn see_killed(&mut self, pod: &Value, ended: bool) {
        let metadata = &parsed(pod).metadata;
        self.ledger.saw(&SeenPod { metadata, pod: None, ended, oom_killed: true }, at(self.second));
    }

    fn list(&mut self, pods: &[Value]) {
        self.ledger.begin_pods();
        for pod in pods {
            self.store(pod);
        }
        self.ledger.end_pods(at(self.second));
    }

    fn judge(&mut self, pod: &Value, part: Part, verdict: Verdict) {
        let manifest = parsed(pod);
        let judged = Judged {
            identity: Identity::of(NAMESPACE, &manifest.metadata),
            job: &JobName::of(&manifest.metadata),
            part,
            user: "ada",
            verdict,
            would: None,
            checks: std::iter::empty(),
        };
        if !self.ledger.knows(&judged, at(self.second)) {
            self.ledger.note(&judged, &[], at(self.second));
        }
    }

    fn review(&mut self, executor: &Value, verdict: Verdict) {
        self.judge(executor, Part::Executor { profile: 0 }, verdict);
    }

    fn precedent(&self, executor: &Value) -> Option<Precedent> {
        let PodManifest { metadata, .. } = &parsed(executor);
        let identity = Identity::of(NAMESPACE, metadata);
        self.ledger.recall(identity, JobName::of(metadata), Some(metadata.profile())).precedent
    }

    /// The memory limit that the precedent was given, in MiB.
    fn given(&self, executor: &Value) -> Option<u64> {
        self.precedent(executor)?.given.memory_limit.map(Memory::whole_mib)
    }

    /// Lets time pass, and does what the writer would.
    fn pass(&mut self, seconds: i64) {
        self.second += seconds;
        let now = at(self.second);
        for change in self.ledger.take_changes(now) {
            let old = self.records.get(&change.record.job);
            let new = change.applied_to(old, now);
            if old != Some(&new) && self.ledger.has_room(&change) {
                self.writes += 1;
                self.ledger.stored(&stored(&new), now);
                self.records.insert(new.job.clone(), new);
            }
        }
        self.ledger.sweep(now);
        for version in self.ledger.surplus_records(now) {
            self.ledger.deleted(&version);
            self.records.remove(&*version.name);
        }
    }

    /// Starts afresh from the records, and then from these pods.
    fn restart(&mut self, pods: &[Value]) {
        self.pass(5);
        self.crash(pods);
    }

    /// The same, with no time for what is yet to be written.
    fn crash(&mut self, pods: &[Value]) {
        self.ledger = Ledger::default();
        for record in self.records.values() {
            self.ledger.stored(&stored(record), at(self.second));
        }
        self.list(pods);
    }
}

fn stored(record: &Record) -> Stored {
    let name = record_name(&record.job).into();
    let version = Version { namespace: NAMESPACE.into(), name, ..Version::default() };
    Stored { version, created: record.last_seen, record: Some(record.clone()) }
}

#[test]
fn a_stored_executor_sets_a_precedent_for_its_own_application_and_profile() {
    let (mut replica, pod) = (Replica::default(), executor("1", 2048));
    replica.review(&pod, Verdict::Admitted);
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
        Replica::default().store(&pod).precedent.unwrap()
    };
    assert_eq!(annotated("").asked.heap, Some(Memory::mib(16_384)));
    assert_eq!(annotated("1500Mi").given.memory_limit, Some(Memory::mib(1500)));
    assert_eq!(annotated("1Ti").given.memory_limit, Some(Memory::mib(2048)));
}

#[test]
fn a_resize_leaves_the_precedent_alone() {
    let (mut replica, resized) = (Replica::default(), executor("1", 4096));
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
    replica.review(&slipped, Verdict::Refused);
    replica.restart(std::slice::from_ref(&slipped));
    assert_eq!(replica.given(&slipped), None);

    // Nor does it count once a later one is admitted, at a smaller size.
    replica.review(&slipped, Verdict::Repaired);
    replica.list(std::slice::from_ref(&slipped));
    assert_eq!(replica.given(&slipped), None);
    replica.store(&executor("2", 2048));
    assert_eq!(replica.given(&slipped), Some(2048));
}

#[test]
fn a_replica_that_hears_of_the_refusal_late_gives_the_precedent_up() {
    let (mut refusing, mut late, pod) =
        (Replica::default(), Replica::default(), executor("1", 9000));
    refusing.review(&pod, Verdict::Refused);
    refusing.pass(5);
    late.second = 1;
    late.store(&pod);
    late.ledger.stored(&stored(&refusing.records["job"]), at(5));
    assert_eq!(late.given(&pod), None);
}

#[test]
fn refusing_a_larger_executor_costs_a_running_application_nothing() {
    let (mut replica, pod) = (Replica::default(), executor("1", 2048));
    replica.store(&pod);
    replica.review(&executor("2", 9000), Verdict::Refused);
    replica.restart(&[]);
    assert_eq!(replica.given(&pod), Some(2048));
}

#[test]
fn only_an_admitted_and_certain_forecast_sets_a_precedent() {
    let forecast = Some(Precedent::default());
    for (forecast, verdict, expected) in [
        (forecast, Verdict::Warned, forecast),
        (forecast, Verdict::Refused, None),
        (None, Verdict::Admitted, None),
    ] {
        let mut replica = Replica::default();
        replica.judge(&driver("d"), Part::Gate(forecast), verdict);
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
        assert_eq!((replica.ledger.applications(), replica.ledger.drivers.len()), (0, 0));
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
            replica.review(&pod, Verdict::Repaired);
            replica.store(&pod);
            if index % burst == 0 {
                replica.pass(seconds_between);
            }
        }
        replica.pass(1000);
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
    assert_eq!(replica.ledger.take_changes(Timestamp::MAX).len(), 0);
    assert_eq!(replica.records["job"].runs[0].reserved.executors, 1);
}

#[test]
fn deleting_a_record_forgets_all_but_what_is_running() {
    let (mut replica, idle) = (Replica::default(), executor("1", 2048));
    let running = with(executor("2", 2048), &json!({"labels": {"spark-app-selector": "2"}}));
    replica.list(&[idle.clone(), running.clone()]);
    replica.delete(&idle);
    replica.pass(5);
    replica.ledger.deleted(&stored(&replica.records.remove("job").unwrap()).version);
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
        replica.review(&of_job(&format!("job-{index}"), executor("1", 2048)), Verdict::Refused);
        if index % 50 == 49 {
            replica.pass(5);
            assert!(replica.records.len() <= MAX_RECORDS_IN_NAMESPACE);
        }
    }
    assert!(replica.ledger.applications() <= 2001);
    assert!(replica.records.contains_key("job-2999") && !replica.records.contains_key("job-0"));
    replica.restart(&[]);
    assert_eq!([replica.given(&running), replica.given(&idle)], [Some(2048); 2]);
}

#[test]
fn running_jobs_lose_their_records_only_past_the_cap() {
    let mut replica = Replica::default();
    for (index, job) in (0..MAX_RECORDS_IN_NAMESPACE + 5).map(|it| (it, format!("job-{it}"))) {
        replica.store(&of_job(&job, executor(&job, 2048)));
        replica.ledger.stored(&stored(&Record::new(&job, at(0))), at(0));
        if index == MAX_RECORDS_IN_NAMESPACE - 1 {
            assert_eq!(replica.ledger.surplus_records(at(100 * DAY)), []);
        }
    }
    assert_eq!(replica.ledger.surplus_records(at(0)).len(), 5);
}

#[test]
fn executors_that_outgrow_their_forecast_and_are_refused_gain_nothing_from_an_outage() {
    let (mut replica, pod) = (Replica::default(), owned_by("d", executor("1", 9000)));
    replica.judge(&driver("d"), Part::Gate(Some(Precedent::default())), Verdict::Admitted);
    replica.review(&pod, Verdict::Refused);
    replica.restart(&[driver("d")]);
    assert_eq!(replica.store(&pod).precedent, Some(Precedent::default()));
}

#[test]
fn each_oom_kill_counts_once_however_often_it_is_seen() {
    let mut replica = Replica::default();
    for name in ["1", "2"] {
        replica.store(&executor(name, 2048));
        for ended in [false, true, true] {
            replica.see_killed(&executor(name, 2048), ended);
        }
        replica.restart(&[]);
    }
    assert_eq!(replica.records["job"].runs[0].oom_kills, 2);
}

#[test]
fn a_kill_while_no_replica_watched_still_marks_its_run() {
    let mut replica = Replica::default();
    replica.store(&executor("1", 2048));
    for _ in 0..2 {
        replica.restart(&[]);
        replica.see_killed(&executor("1", 2048), true);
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
    replica.ledger.add_kills(NAMESPACE, "job", &kill.into(), at(0));
    replica.pass(0);

    let resized = executor("1", 4096);
    replica.crash(std::slice::from_ref(&resized));
    assert!(replica.ledger.kills(NAMESPACE, "job").is_some());
    assert_eq!(replica.given(&resized), Some(2048));
}
