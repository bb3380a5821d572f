//! A running job keeps what it has, whatever changes on our side.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::entrances::pod::{self, Terms};
use sparkfit::workload::Amounts;

use super::site::{Application, NAMESPACE, Site};
use crate::differential::mutator;
use crate::harness::{Release, Spark, pods, records};
use crate::support::objects::{
    executor, healthy_executor, limit, merged, patched, spark_container, throttled_executor,
};
use crate::support::{PATIENCE, assert_contains, eventually};

const JOB: &str = "nightly";
/// They give [`healthy_executor`].
const HEALTHY_SETTINGS: &str = "spark.executor.cores=2\nspark.executor.memory=1g\n\
    spark.executor.memoryOverhead=1g\nspark.kubernetes.executor.request.cores=500m\n\
    spark.kubernetes.executor.limit.cores=2";

#[derive(Clone, Copy, Debug)]
enum Change {
    /// Adds, edits, narrows or deletes the policy `cap`.
    Cap(Option<Cap>),
    /// Whether the namespace has the label that a narrow cap selects.
    Relabel(bool),
    /// Lets an application start under an exemption, which then ends.
    ExemptionEnds,
    Warn(bool),
    /// Both replicas restart while no application has an executor.
    Restart,
    TooManyRequests,
}

#[derive(Clone, Copy, Debug)]
struct Cap {
    /// A healthy executor has 2.
    cores: u32,
    action: &'static str,
    shrinks: bool,
    narrow: bool,
}

const TIGHT: Cap = Cap { cores: 1, action: "enforce", shrinks: false, narrow: false };

/// The cluster, and what should be true of it.
struct World {
    site: Site,
    cap: Option<Cap>,
    labelled: bool,
    warns: bool,
    /// Each with the amounts that it must go on getting.
    running: Vec<(Application, Amounts)>,
    /// Over the policy `ceiling`, which never changes.
    refused: Application,
}

fn amounts(pod: &Value) -> Amounts {
    pod::read(&serde_json::from_value(pod.clone()).unwrap(), Terms::Fields).unwrap().amounts()
}

impl World {
    fn start() -> Self {
        let site = Site::start(Release::install(&[]).throttled());
        site.set_policy("ceiling", Some(&json!({"executor": {"maxMemory": "8Gi"}})));
        site.settle();
        let refused = site.client_mode("notebook", executor("1", "16g", "1", "18Gi"));
        site.next_executor(&refused).unwrap_err();
        site.recorded(&refused, "refused");
        Self { site, cap: None, labelled: false, warns: false, running: Vec::new(), refused }
    }

    /// Starts a client-mode application, if today's rules let it.
    fn run(&mut self, executor: Value) {
        let application = self.site.client_mode(JOB, executor);
        if let Ok(first) = self.site.next_executor(&application) {
            self.site.recorded(&application, "amounts");
            self.running.push((application, amounts(&first.body)));
        }
    }

    /// The same in cluster mode. It has no executor until after the next change.
    fn submit(&mut self) {
        if let Ok(application) = self.site.cluster_mode(JOB, healthy_executor(), HEALTHY_SETTINGS) {
            self.site.recorded(&application, "amounts");
            self.running.push((application, amounts(&healthy_executor())));
        }
    }

    fn apply(&mut self, change: Change) {
        println!("{change:?}");
        match change {
            Change::Cap(cap) => self.set_cap(cap, &[]),
            Change::Relabel(labelled) => {
                self.site.label(NAMESPACE, &json!({"team": labelled.then_some("a")}));
                self.labelled = labelled;
            }
            Change::ExemptionEnds => self.outlast_an_exemption(),
            Change::Warn(warns) => {
                self.warns = warns;
                self.site.release.upgrade(&[if warns {
                    "--set=mode=warn"
                } else {
                    "--set=mode=enforce"
                }]);
                self.site.restart(|_| {});
            }
            Change::Restart => self.site.restart(|site| {
                site.delete_executors();
                site.next_executor(&self.refused).expect("it slips in");
            }),
            Change::TooManyRequests => {
                self.site.release.throttle.as_ref().unwrap().during(|| self.check());
            }
        }
        self.site.settle();
        self.check();
    }

    fn set_cap(&mut self, cap: Option<Cap>, exemptions: &[Value]) {
        let spec = cap.map(|Cap { cores, action, shrinks, narrow }| {
            json!({
                "action": action,
                "repair": if shrinks { "shrink-spark" } else { "raise-limits" },
                "namespaceSelector": {"matchLabels": if narrow { json!({"team": "a"}) } else { json!({}) }},
                "executor": {"maxCores": cores},
                "exemptions": exemptions,
            })
        });
        self.site.set_policy("cap", spec.as_ref());
        self.cap = cap;
    }

    fn outlast_an_exemption(&mut self) {
        let exemption = |seconds| {
            let expires = Timestamp::now() + Duration::from_secs(seconds);
            json!({"namespace": NAMESPACE, "job": JOB, "checks": ["pod-out-of-bounds"], "reason": "a test", "expires": expires})
        };
        self.set_cap(Some(TIGHT), &[exemption(3600)]);
        self.site.settle();
        let before = self.running.len();
        self.run(healthy_executor());
        assert_eq!(self.running.len(), before + 1);

        self.set_cap(Some(TIGHT), &[exemption(1)]);
        let new_run = self.site.client_mode(JOB, healthy_executor());
        eventually("the exemption to end", PATIENCE, || {
            let responses = self.site.ask_each(NAMESPACE, &new_run.executor);
            responses.iter().all(|it| it["auditAnnotations"].is_null()).then_some(())
        });
    }

    fn check(&self) {
        let site = &self.site;
        let cap = self.cap.filter(|cap| self.labelled || !cap.narrow);
        for (application, given) in &self.running {
            let asked = amounts(&application.executor);
            let stored = site.next_executor(application).unwrap().body;
            let responses = site.ask_each(NAMESPACE, &application.executor);
            assert!(responses.iter().all(|it| it["allowed"] == true), "{responses:?}");
            let answered = responses.iter().map(|it| patched(&application.executor, it));
            for got in answered.chain([stored]).map(|pod| amounts(&pod)) {
                if application.executor["spec"] == healthy_executor()["spec"] {
                    assert_eq!(got, asked, "{}", application.id);
                }
                // In `warn` mode no pod is changed. Otherwise it may get a repair that raises.
                let kept = got.max(*given) == got || (self.warns && got == asked);
                assert!(kept, "{} was given {given:?}, and now {got:?}", application.id);
            }
        }

        let is_capped = cap.is_some_and(|cap| cap.cores < 2 && cap.action != "warn");
        let new_run = site.client_mode(JOB, healthy_executor());
        for (application, is_over) in [(&new_run, is_capped), (&self.refused, true)] {
            for response in site.ask_each(NAMESPACE, &application.executor) {
                assert_eq!(
                    response["allowed"],
                    self.warns || !is_over,
                    "{}: {response}",
                    application.job
                );
            }
        }
        if !self.warns {
            let refusal = site.next_executor(&self.refused).unwrap_err();
            assert_contains(&refusal.message, "[pod-out-of-bounds]");
        }
    }
}

#[test]
fn each_change_on_our_side_spares_what_is_running_and_nothing_else() {
    let mut world = World::start();
    world.run(healthy_executor());
    world.run(throttled_executor());
    world.submit();
    assert_eq!(world.running.len(), 3);
    for change in [
        Change::Cap(Some(TIGHT)),
        Change::Cap(Some(Cap { action: "deny", ..TIGHT })),
        Change::Cap(Some(Cap { narrow: true, ..TIGHT })),
        Change::Relabel(true),
        Change::Restart,
        Change::TooManyRequests,
        Change::Cap(Some(Cap { cores: 4, shrinks: true, ..TIGHT })),
        Change::Cap(None),
        Change::ExemptionEnds,
        Change::Warn(true),
    ] {
        world.apply(change);
    }
    world.run(executor("6", "1g", "6", "2Gi"));
    world.apply(Change::Warn(false));
    assert_eq!(world.running.len(), 5);

    // A precedent ends with its driver's pod.
    let (submitted, site) = (&world.running[2].0, &world.site);
    site.cluster().api.delete(&format!("{}/{}", pods(NAMESPACE), submitted.id)).unwrap();
    eventually("both replicas to refuse its executors", PATIENCE, || {
        let responses = site.ask_each(NAMESPACE, &submitted.executor);
        responses.iter().all(|response| response["allowed"] == false).then_some(())
    });
    site.record(JOB, |record| record["precedents"].as_array().unwrap().len() == 4);
}

#[test]
fn so_does_a_random_mix_of_them() {
    let (mut world, mut random) = (World::start(), fastrand::Rng::with_seed(12));
    for _ in 0..24 {
        match random.u8(..10) {
            0 => world.run(healthy_executor()),
            1 | 2 => world.run(throttled_executor()),
            3 => world.submit(),
            _ => {}
        }
        let cap = Cap {
            cores: random.choice([1, 4]).unwrap(),
            action: random.choice(["enforce", "deny", "patch", "warn"]).unwrap(),
            shrinks: random.bool(),
            narrow: random.bool(),
        };
        world.apply(match random.u8(..16) {
            0 => Change::Cap(None),
            1 => Change::ExemptionEnds,
            2 => Change::Warn(!world.warns),
            8..12 if world.warns => Change::Warn(false),
            3 => Change::Restart,
            4 => Change::TooManyRequests,
            5..8 => Change::Relabel(!world.labelled),
            _ => Change::Cap(Some(cap)),
        });
    }
    assert!(world.running.len() >= 4, "{} applications prove little", world.running.len());
}

#[test]
fn a_real_driver_survives_a_new_bound_and_the_end_of_a_trial() {
    let site = Site::start(Release::install(&[]));
    let bound = json!({"maxMemory": "1Gi"});
    site.set_policy("trial", Some(&json!({"action": "warn", "executor": bound})));
    site.settle();
    let conf = [
        ("spark.executor.instances", "1"),
        ("spark.kubernetes.executor.disableConfigMap", "true"),
        ("spark.kubernetes.allocation.batch.delay", "200ms"),
    ];
    let mut driver = Spark::V4_3.client_driver(site.cluster(), NAMESPACE, conf);
    site.cluster().first_executor(NAMESPACE, &mut driver);
    site.record("job", |record| record["precedents"][0]["amounts"].is_object());

    for (name, spec) in [
        ("newcomer", json!({"priority": 1, "action": "deny", "executor": {"minCores": 2}})),
        ("trial", json!({"executor": bound})),
    ] {
        site.set_policy(name, Some(&spec));
        site.settle();
        site.delete_executors();
        let replacement = site.cluster().first_executor(NAMESPACE, &mut driver);
        assert_eq!(limit(&replacement, "memory"), "1408Mi");

        let labels = json!({"spark-app-selector": "spark-next"});
        let new_run = merged(
            replacement,
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": labels}}),
        );
        for response in site.ask_each(NAMESPACE, &new_run) {
            let refusal = response["status"]["message"].as_str().unwrap().to_lowercase();
            assert_contains(&refusal, name);
        }
    }
    driver.assert_running();
}

#[test]
fn what_a_later_webhook_takes_from_a_pod_is_not_held_against_its_next_one() {
    let site = Site::start(Release::install(&[]));
    let _webhook = mutator::start(site.cluster());
    site.label(NAMESPACE, &json!({mutator::LABEL: mutator::ORDERS[1]}));
    let annotations = json!({"metadata": {"annotations": {mutator::CPU_REQUEST: "100m"}}});
    let running = site.client_mode(JOB, merged(healthy_executor(), &annotations));
    eventually("the webhook to lower a request", PATIENCE, || {
        let stored = site.cluster().api.dry_run(&pods(NAMESPACE), &running.executor).ok()?.body;
        (spark_container(&stored)["resources"]["requests"]["cpu"] == "100m").then_some(())
    });
    site.next_executor(&running).unwrap();
    site.record(JOB, |it| it["precedents"][0]["amounts"]["given"]["cpuRequest"] == "500m");

    site.set_policy("cap", Some(&json!({"executor": {"maxCores": 1}})));
    site.settle();
    site.next_executor(&running).unwrap();
    assert!(site.ask_each(NAMESPACE, &running.executor).iter().all(|it| it["allowed"] == true));
}

#[test]
fn an_idle_notebook_is_not_crowded_out_by_finished_runs_or_by_fuller_namespaces() {
    let mut site = Site::start(Release::install(&[]));
    let notebook = site.client_mode(JOB, executor("2", "4g", "2", "6Gi"));
    site.next_executor(&notebook).unwrap();
    let record = site.record(JOB, |record| record["precedents"][0]["amounts"].is_object());
    site.delete_executors();
    let seen: Timestamp = record["lastSeen"].as_str().unwrap().parse().unwrap();
    eventually("the notebook to be older", PATIENCE, || {
        (Timestamp::now() > seen + Duration::from_secs(3)).then_some(())
    });
    let mut last = None;
    for _ in 0..105 {
        site.next_executor(last.insert(site.client_mode(JOB, healthy_executor()))).unwrap();
    }
    site.recorded(&last.unwrap(), "amounts");

    site.restart(|site| {
        site.delete_executors();
        let mut precedent = record["precedents"][0].clone();
        precedent["lastSeen"] = json!(Timestamp::now());
        for team in (0..6).map(|index| format!("team-{index}")) {
            site.cluster().namespace(&team);
            for job in (0..800).map(|index| format!("job-{index}")) {
                precedent["application"] = job.as_str().into();
                let fields = json!({"metadata": {"name": job}, "job": job, "lastSeen": Timestamp::now(), "precedents": [precedent]});
                let kind = json!({"apiVersion": record["apiVersion"], "kind": record["kind"]});
                site.cluster().api.create(&records(&team), &merged(kind, &fields)).unwrap();
            }
        }
    });
    eventually("a record to make room", PATIENCE, || {
        (site.cluster().api.count("/apis/sparkfit.dev/v1alpha1/sparkjobrecords") == 4800)
            .then_some(())
    });
    site.set_policy("cap", Some(&json!({"executor": {"maxCores": 1}})));
    site.settle();
    site.next_executor(&notebook).unwrap();
}
