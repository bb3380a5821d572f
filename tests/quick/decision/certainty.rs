//! Only what is certain is refused.

use futures::FutureExt;
use serde_json::{Value, json};
use sparkfit::decision::{Circumstances, Outcome, Phase, judge};
use sparkfit::entrances::{Lookup, NotRead, Object, Subject};
use sparkfit::manifest::{ConfigMapManifest, PodManifest};
use sparkfit::policy::Mode;
use sparkfit::spark::Submission;

use super::{World, limit_range, quota, subject};
use crate::support::objects::{
    apache, client_driver, executor, healthy_executor, kubeflow, policy, throttled_executor,
};

fn submission(settings: &[(&str, &str)]) -> Box<Submission> {
    Box::new(Submission::new(settings.iter().copied().collect(), Some("3.5")))
}

fn without_cpu_limit(mut pod: Value) -> Value {
    pod["spec"]["containers"][0]["resources"]["limits"]["cpu"].take();
    pod
}

#[test]
fn a_missing_cpu_limit_is_refused_only_where_nothing_can_still_supply_it() {
    let world = World::of(&[quota(&json!({"limits.cpu": "100"}))]);
    let driver = subject(&without_cpu_limit(client_driver(&["spark-submit", "job.jar"])));
    let for_driver = [("spark.kubernetes.driver.limit.cores", "1")];
    for (subject, phase, expected) in [
        (driver.clone(), Phase::Mutate, "warned"),
        (driver, Phase::Validate, "refused"),
        (subject(&without_cpu_limit(healthy_executor())), Phase::Mutate, "repaired"),
        (Subject::Gate(submission(&for_driver)), Phase::Mutate, "repaired"),
        (Subject::Gate(submission(&for_driver)), Phase::Validate, "admitted"),
        (subject(&kubeflow(&json!({}))), Phase::Whole, "warned"),
        (Subject::Submission(submission(&for_driver)), Phase::Whole, "refused"),
    ] {
        assert_eq!(
            judge(&subject, &Circumstances { phase, ..world.circumstances() }).verdict(),
            expected,
            "{phase:?} {subject:?}"
        );
    }
}

#[test]
fn a_missing_cap_on_executors_is_refused_everywhere_but_on_an_application() {
    let world = World::under(&json!({"application": {"maxExecutors": 5}}));
    assert_eq!(
        world.judge(&kubeflow(&json!({"dynamicAllocation": {"enabled": true}}))).verdict(),
        "warned"
    );
    for subject in [Subject::Gate, Subject::Submission] {
        let subject = subject(submission(&[("spark.dynamicAllocation.enabled", "true")]));
        assert_eq!(judge(&subject, &world.circumstances()).verdict(), "refused");
    }
}

#[test]
fn an_executor_whose_heap_fits_is_refused_only_under_deny_and_not_repaired_at_a_quotas_cost() {
    let cap = || limit_range(&json!({"type": "Container", "max": {"memory": "1Gi"}}));
    for (rules, expected) in [
        (vec![], "repaired"),
        (vec![quota(&json!({"requests.memory": "1Ti"}))], "warned"),
        (vec![cap()], "warned"),
        (vec![cap(), policy("strict", &json!({"action": "deny"}))], "refused"),
    ] {
        assert_eq!(
            World::of(&rules).judge(&executor("1", "1g", "1", "1Gi")).verdict(),
            expected,
            "{rules:?}"
        );
    }
}

#[test]
fn a_version_in_doubt_excuses_only_what_another_version_would_run() {
    let world = World::under(&json!({"executor": {"maxMemory": "5Gi"}}));
    let on_3_5 = |conf: Value| {
        world.judge(&apache(
            &json!({"runtimeVersions": {"sparkVersion": "3.5.1"}, "sparkConf": conf}),
        ))
    };
    let by_factor = on_3_5(
        json!({"spark.executor.memory": "4g", "spark.executor.memoryOverheadFactor": "0.5"}),
    );
    assert_eq!((by_factor.verdict(), by_factor.precedent()), ("warned", None));
    // Spark 3.0 leaves off-heap memory out of the pod, and is then killed for it.
    let off_heap =
        on_3_5(json!({"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "8g"}));
    assert_eq!(off_heap.verdict(), "refused");
}

#[test]
fn warn_says_what_it_holds_back() {
    let spec = |action| json!({"action": action, "executor": {"maxMemory": "2Gi"}});
    for (world, mode) in
        [(World::under(&spec("warn")), Mode::Enforce), (World::under(&spec("enforce")), Mode::Warn)]
    {
        for (pod, expected) in [
            (healthy_executor(), None),
            (throttled_executor(), Some(Outcome::Repaired)),
            (executor("2", "1g", "2", "3Gi"), Some(Outcome::Refused)),
            (executor("2", "1g", "2", "1200Mi"), None),
        ] {
            let decision = judge(&subject(&pod), &Circumstances { mode, ..world.circumstances() });
            assert_eq!((decision.would(), decision.intervenes()), (expected, false), "{pod}");
        }
    }
}

struct Failing(NotRead);

impl Lookup for Failing {
    async fn pod(&self, _: &str) -> Result<PodManifest, NotRead> {
        Err(self.0.clone())
    }

    async fn config_map(&self, _: &str) -> Result<ConfigMapManifest, NotRead> {
        Err(self.0.clone())
    }
}

#[test]
fn failing_closed_refuses_a_submission_that_a_failed_look_up_left_unjudged() {
    let owner = json!({"kind": "Pod", "name": "driver"});
    let settings = json!({"kind": "ConfigMap", "metadata": {"ownerReferences": [owner]}, "data": {"spark.properties": ""}});
    let (object, world) = (Object::from_manifest(settings).unwrap(), World::default());
    let failed = || NotRead::Failed("too many requests".into());
    for (why, fail_closed, mode, expected) in [
        (failed(), true, Mode::Enforce, "refused"),
        (failed(), true, Mode::Warn, "warned"),
        (failed(), false, Mode::Enforce, "warned"),
        (NotRead::Absent("it does not exist"), true, Mode::Enforce, "warned"),
    ] {
        let subject = Subject::of(&object, &Failing(why)).now_or_never().unwrap().unwrap();
        assert_eq!(
            judge(&subject, &Circumstances { fail_closed, mode, ..world.circumstances() })
                .verdict(),
            expected
        );
    }
}
