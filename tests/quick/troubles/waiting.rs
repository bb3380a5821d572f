use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::checks::Census;
use sparkfit::decision::{Circumstances, judge_running};
use sparkfit::entrances::{Subject, gate};
use sparkfit::namespace::{Namespace, Quota};
use sparkfit::policy::{Policies, Policy};
use sparkfit::spark::Submission;

use crate::support::assert_contains;
use crate::support::objects::{executor, merged, policy, spark_pod};

const NOW: Timestamp = Timestamp::constant(600, 0);

#[derive(Default)]
struct Scene {
    census: Census,
    namespace: Namespace,
    policies: Policies,
}

fn of_job(job: &str, pod: Value) -> Value {
    let labels = json!({"spark-app-selector": job, "spark-app-name": job});
    merged(pod, &json!({"metadata": {"labels": labels}, "status": {"phase": "Running"}}))
}

fn driver(job: &str) -> Value {
    let resources = json!({"requests": {"cpu": "1", "memory": "1Gi"}});
    let container = json!({"name": "spark-kubernetes-driver", "args": ["driver"], "env": [{"name": "SPARK_DRIVER_BIND_ADDRESS"}], "resources": resources});
    merged(
        of_job(job, spark_pod("driver", &container)),
        &json!({"metadata": {"name": format!("{job}-driver")}}),
    )
}

fn worker(job: &str) -> Value {
    let pod = of_job(job, executor("2", "512m", "2", "896Mi"));
    let mut pod = merged(pod, &json!({"spec": {"nodeSelector": {"pool": "big"}}}));
    pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "2".into();
    pod
}

fn unscheduled(pod: Value, reason: &str, message: &str, second: i64) -> Value {
    let since = Timestamp::constant(second, 0);
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": reason, "message": message, "lastTransitionTime": since});
    merged(pod, &json!({"status": {"phase": "Pending", "conditions": [condition]}}))
}

impl Scene {
    fn with(mut self, pods: &[Value]) -> Self {
        for pod in pods {
            self.census.add(&serde_json::from_value(pod.clone()).unwrap(), None);
        }
        self
    }

    fn with_driver(mut self, job: &str, settings: &str) -> Self {
        let settings = format!("spark.master=k8s://\nspark.{}", settings.replace(' ', "\nspark."));
        let subject = Subject::Gate(Submission::new(gate::parse(&settings).unwrap(), None).into());
        self.census.add(&serde_json::from_value(driver(job)).unwrap(), Some(&subject));
        self
    }

    fn quota(mut self, key: &str, used: &str, hard: &str) -> Self {
        let object = json!({"metadata": {"name": "team"}, "status": {"hard": {key: hard}, "used": {key: used}}});
        self.namespace
            .quotas
            .push(Quota::enforced(&serde_json::from_value(object).unwrap()).into());
        self
    }

    /// Each finding with its outcome, and its one fix.
    fn says(&self, application: &str) -> String {
        let circumstances = Circumstances::new("etl", &self.namespace, &self.policies, NOW);
        let decision = judge_running(&self.census, application, &circumstances);
        let lines = decision.rulings.iter().map(|ruling| {
            assert_eq!(decision.fixes(ruling).len(), 1);
            format!("{} {}", ruling.outcome.name(), decision.explain([ruling]))
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn unschedulable_pods_are_counted_from_the_longest_wait() {
    let reason = "0/3 nodes are available: 1 node(s) had untolerated taint {a: b}, 2 Insufficient memory. no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.";
    let pods =
        [500, 180, 400].map(|second| unscheduled(worker("a"), "Unschedulable", reason, second));
    let leaving = merged(pods[0].clone(), &json!({"metadata": {"deletionTimestamp": NOW}}));
    let gated = unscheduled(worker("b"), "SchedulingGated", "Scheduling is blocked", 0);
    let mut scene = Scene::default().with(&pods).with(&[leaving, gated, worker("a"), driver("a")]);
    assert_eq!(
        scene.says("a"),
        "warned [stuck-pending] 3 executors have found no node for 7 minutes. The scheduler says: 0/3 nodes are available: \
         1 node(s) had untolerated taint {a: b}, 2 Insufficient memory. Fix: add a node with 2 CPUs and 896 MiB free, unless an autoscaler will"
    );
    assert_eq!([scene.says("b"), scene.says("unknown")], ["", ""]);

    for (action, start) in [("deny", Some("warned")), ("ignore", None)] {
        let spec = json!({"checks": {"stuck-pending": action}});
        scene.policies =
            [Policy::from_manifest(&policy("p", &spec)).unwrap().into()].into_iter().collect();
        assert_eq!(scene.says("a").split_whitespace().next(), start);
    }
}

#[test]
fn the_fix_follows_the_schedulers_reason() {
    for (reason, expected) in [
        (
            "0/1 nodes are available: 1 node(s) had untolerated taint(s).",
            "a toleration in the executor pod template",
        ),
        (
            "0/2 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint(s).",
            "labelled pool=big",
        ),
        (
            "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.",
            "describe pvc",
        ),
        (
            "0/1 nodes are available: 1 node(s) didn't match pod anti-affinity rules.",
            "affinity and spread rules",
        ),
        (
            "0/1 nodes are available: 1 Insufficient cpu, 1 Insufficient nvidia.com/gpu.",
            "896 MiB and its nvidia.com/gpu free",
        ),
        ("no nodes available to schedule pods", "add a node with 2 CPUs"),
        (
            "pod group is not ready, 1 Pending, 1 minAvailable; Pending: 1 Unschedulable",
            "advised [stuck-pending] 1 executor has waited in Volcano's queue",
        ),
        ("0/3 nodes are unavailable: 3 Insufficient cpu.", "warned"),
        ("\u{1b}[2J\nno", "\\u{1b}[2J\\nno"),
    ] {
        let scene = Scene::default().with(&[unscheduled(worker("a"), "Unschedulable", reason, 0)]);
        assert_contains(&scene.says("a"), expected);
    }
}

#[test]
fn a_full_quota_is_named_with_its_holders_and_the_size_that_would_do() {
    let scene = || {
        let others = [driver("big"), worker("big"), worker("big"), worker("a")];
        Scene::default().with_driver("a", "executor.instances=3").with(&others)
    };
    let full = scene().quota("requests.cpu", "9", "10").quota("pods", "7", "8");
    assert_eq!(
        full.says("a"),
        "warned [quota-full] the job has 1 of its 3 executors (spark.executor.instances), and ResourceQuota team allows CPU requests \
         of 10 CPUs in all, which leaves 1 CPU where an executor needs 2 CPUs. It is held by job big (5 CPUs), this run (3 CPUs), \
         other pods (1 CPU). Fix: raise ResourceQuota team to CPU requests of 13 CPUs and ResourceQuota team to 9 pods"
    );
    assert_eq!(full.says("big"), "", "it has the two executors of Spark's default");
    assert_eq!(scene().quota("requests.cpu", "9", "11").says("a"), "");
}

#[test]
fn only_a_running_driver_that_is_under_its_minimum_is_short() {
    let full = || Scene::default().quota("pods", "4", "4");
    let dynamic = "dynamicAllocation.enabled=true executor.instances=5";
    assert_eq!(full().with_driver("a", dynamic).says("a"), "");
    assert_eq!(full().with_driver("a", "master=local[2]").says("a"), "");
    let least = format!("{dynamic} dynamicAllocation.minExecutors=1");
    assert_contains(
        &full().with_driver("a", &least).says("a"),
        "0 of its 1 executor (spark.dynamicAllocation.minExecutors)",
    );
    assert_contains(
        &full().with(&[driver("a")]).says("a"),
        "Spark's default, since its settings were not read",
    );
    for phase in ["Pending", "Succeeded"] {
        assert_eq!(
            full().with(&[merged(driver("a"), &json!({"status": {"phase": phase}}))]).says("a"),
            ""
        );
    }

    // In client mode, only the executors bear the application's id.
    let client =
        merged(driver("a"), &json!({"metadata": {"labels": {"spark-app-selector": null}}}));
    let owned = merged(
        worker("a"),
        &json!({"metadata": {"ownerReferences": [{"kind": "Pod", "name": "a-driver"}]}}),
    );
    assert_contains(&full().with(std::slice::from_ref(&client)).says("a-driver"), "0 of its 2");
    let scene = full().with(&[owned, client.clone()]);
    assert_contains(&scene.says("a"), "1 of its 2");
    assert_eq!(scene.says("a-driver"), "");
    assert_eq!(full().with(&[client, worker("a"), worker("a")]).says("a-driver"), "");
}

#[test]
fn drivers_that_starve_each_other_are_named_as_that() {
    let drivers = ["a", "b", "c", "d"].map(driver);
    let said = Scene::default().with(&drivers).quota("requests.cpu", "4", "4").says("b");
    assert_contains(
        &said,
        "4 drivers starve each other (a, b, c, ...): they hold 4 CPUs and have no executor",
    );
    assert_contains(&said, "Fix: stop 3 of these drivers, and run at most 1 job at a time");

    let tiny = Scene::default().with(&drivers[..2]).quota("requests.cpu", "2", "2").says("a");
    assert_contains(&tiny, "Fix: raise ResourceQuota team to CPU requests of 6 CPUs");

    // The job that has executors will end, and free the quota.
    let busy = Scene::default().with(&drivers).with(&[worker("d"), worker("d")]);
    assert_contains(
        &busy.quota("requests.cpu", "8", "8").says("a"),
        "It is held by job d (5 CPUs)",
    );
}

#[test]
fn the_quota_that_a_fix_names_holds_every_missing_executor() {
    for seed in 0..200 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (has, others) = (rng.usize(1..4), rng.usize(..20));
        let (wants, used) = (has + rng.usize(1..9), 1 + 2 * has + others);
        let scene = |has: usize, used: usize, hard: usize| {
            let scene = Scene::default()
                .with_driver("a", &format!("executor.instances={wants} executor.cores=2"));
            scene
                .with(&vec![worker("a"); has])
                .quota("requests.cpu", &used.to_string(), &hard.to_string())
                .says("a")
        };
        let said = scene(has, used, used + rng.usize(..2));
        let hard = said
            .split("Fix: raise ResourceQuota team to CPU requests of ")
            .nth(1)
            .unwrap()
            .split(' ')
            .next()
            .unwrap();
        for more in 0..wants - has {
            assert_eq!(scene(has + more, used + 2 * more, hard.parse().unwrap()), "", "{said}");
        }
    }
}

#[test]
fn the_drivers_that_a_fix_leaves_running_get_all_their_executors() {
    let (mut stopped, mut raised) = (0, 0);
    for seed in 0..200 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut wants: Vec<usize> = (0..rng.usize(2..14)).map(|_| rng.usize(1..4)).collect();
        let others = rng.usize(..5);
        let used = wants.len() + others;
        let mut hard = used + rng.usize(..2);
        let scene = wants.iter().enumerate().fold(Scene::default(), |scene, (job, count)| {
            scene.with_driver(
                &format!("j{job}"),
                &format!("executor.instances={count} executor.cores=2"),
            )
        });
        let said = scene.quota("requests.cpu", &used.to_string(), &hard.to_string()).says("j0");
        let number = |lead: &str| said.split_once(lead)?.1.split(' ').next()?.parse::<usize>().ok();
        if let Some(most) = number("and run at most ") {
            assert_eq!(number("Fix: stop "), Some(wants.len() - most), "{said}");
            // Whichever are left, even the largest.
            wants.sort_unstable();
            wants.drain(..wants.len() - most);
            stopped += 1;
        } else if said.contains("starve each other") {
            hard = number("Fix: raise ResourceQuota team to CPU requests of ").unwrap();
            raised += 1;
        } else {
            continue;
        }
        let needed: usize = wants.iter().map(|executors| 1 + 2 * executors).sum();
        assert!(!wants.is_empty() && others + needed <= hard, "{said}");
    }
    assert!(stopped > 50 && raised > 20, "{stopped} {raised}");
}

#[test]
fn a_notebook_with_as_many_executors_as_its_fix_names_is_within_every_bound() {
    let mut fixes = 0;
    for seed in 0..200 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let bounds = json!({"maxExecutors": rng.u32(1..20), "maxCores": rng.u32(2..40), "maxMemory": format!("{}Gi", rng.u32(1..20))});
        let says = |executors: usize| {
            let policies = [Policy::from_manifest(&policy("p", &json!({"application": bounds})))
                .unwrap()
                .into()]
            .into_iter()
            .collect();
            Scene { policies, ..Scene::default() }.with(&vec![worker("a"); executors]).says("a")
        };
        if let Some((_, rest)) = says(rng.usize(1..25)).split_once("maxExecutors=") {
            let most: usize = rest.split(' ').next().unwrap().parse().unwrap();
            assert!(says(most).is_empty() && !says(most + 1).is_empty(), "{bounds}");
            fixes += 1;
        }
    }
    assert!(fixes > 100, "{fixes}");
}
