//! Pods that die when a test says so.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{event, record_path, start, status, wait_for_record};
use crate::harness::{Cluster, Release, Replica, pods, submission};
use crate::support::net::metric_sum;
use crate::support::objects::{executor, limit, merged, policy, spark_container};
use crate::support::{PATIENCE, assert_contains, eventually};

/// A client-mode run of the job that has its namespace's name.
#[derive(Clone, Copy)]
struct Run<'a> {
    cluster: &'a Cluster,
    replicas: &'a [Replica],
    job: &'a str,
    id: &'a str,
}

fn small() -> Value {
    executor("1", "512m", "1", "896Mi")
}

fn memory(pod: &Value) -> [&str; 2] {
    ["requests", "limits"]
        .map(|side| spark_container(pod)["resources"][side]["memory"].as_str().unwrap())
}

impl<'a> Run<'a> {
    fn new(release: &'a Release, replicas: &'a [Replica], job: &'a str) -> Self {
        release.cluster.namespace(job);
        Self { cluster: &release.cluster, replicas, job, id: "first" }
    }

    fn labelled(self, pod: Value) -> Value {
        let labels = json!({"spark-app-selector": self.id, "spark-app-name": self.job});
        merged(pod, &json!({"metadata": {"name": null, "generateName": "exec-", "labels": labels}}))
    }

    fn path(self, pod: &Value) -> String {
        format!("{}/{}", pods(self.job), pod["metadata"]["name"].as_str().unwrap())
    }

    #[track_caller]
    fn create(self, pod: Value) -> Value {
        self.cluster.create(self.job, &self.labelled(pod)).unwrap().body
    }

    #[track_caller]
    fn set_status(self, pod: &Value, status: &Value) {
        self.cluster.api.patch(&format!("{}/status", self.path(pod)), status).unwrap();
    }

    #[track_caller]
    fn start(self, pod: Value) -> Value {
        let pod = self.create(pod);
        self.set_status(&pod, &status::running(&pod));
        pod
    }

    /// Returns once every replica has seen it die, and it has been deleted.
    #[track_caller]
    fn kill(self, pod: &Value) {
        let counts = || {
            self.replicas.iter().map(|it| metric_sum(&it.metrics(), "sparkfit_kills_total", &[]))
        };
        let expected: Vec<_> = counts().map(|count| count + 1.0).collect();
        self.set_status(pod, &status::oom_killed(pod));
        self.cluster.api.delete(&self.path(pod)).unwrap();
        eventually("the kill to be counted", PATIENCE, || {
            counts().eq(expected.clone()).then_some(())
        });
    }

    fn current(self, pod: &Value) -> Value {
        self.cluster.api.get(&self.path(pod)).unwrap().body
    }

    /// Waits for a resize, and confirms it as a kubelet does.
    #[track_caller]
    fn resized(self, pod: &Value, to: &str) -> Value {
        let pod = eventually(&format!("a resize to {to}"), PATIENCE, || {
            Some(self.current(pod)).filter(|pod| limit(pod, "memory") == to)
        });
        self.set_status(&pod, &status::running(&pod));
        pod
    }

    fn is_giving(self, expected: &str) -> bool {
        let reply = self.cluster.api.dry_run(&pods(self.job), &self.labelled(small()));
        limit(&reply.unwrap().body, "memory") == expected
    }

    /// Waits until new executors get this limit.
    #[track_caller]
    fn gives(self, expected: &str) {
        eventually(&format!("new executors to get {expected}"), PATIENCE, || {
            self.is_giving(expected).then_some(())
        });
    }

    #[track_caller]
    fn event_says(self, reason: &str, words: &str) {
        assert_contains(event(self.cluster, self.job, reason)["message"].as_str().unwrap(), words);
    }
}

#[test]
fn a_job_grows_within_every_cap_and_only_as_long_as_it_is_remembered() {
    let release = Release::install(&["--set=rescue=true"]);
    let replicas = start(&release);
    let run = |job| Run::new(&release, &replicas, job);
    a_tight_quota_keeps_all_executors(run("quota"));
    a_limit_range_and_a_bound_on_the_application_cap_it(run("bounded"));
    a_refused_resize_is_reported_and_new_pods_still_grow(run("unresizable"));
    a_size_that_no_node_takes_is_given_up(run("stuck"));
    a_forged_record_lifts_no_cap_and_a_deleted_one_is_forgotten(run("forged"));
    a_killed_driver_starts_its_next_run_grown(run("driver"));

    let leak = run("leak");
    let guaranteed = json!({"spec": {"containers": [merged(
        spark_container(&small()).clone(),
        &json!({"resources": {"requests": {"cpu": "1"}}}),
    )]}});
    let [first, burstable, guaranteed] =
        [small(), small(), merged(small(), &guaranteed)].map(|pod| leak.start(pod));
    let bystander = Run { job: "quota", id: "bystander", ..leak }.labelled(small());
    let bystander = release.cluster.create("leak", &bystander).unwrap().body;
    leak.kill(&first);
    assert_eq!(memory(&leak.create(small())), ["1664Mi"; 2]);
    assert_eq!(memory(&leak.resized(&burstable, "1664Mi")), ["896Mi", "1664Mi"]);
    let guaranteed = leak.resized(&guaranteed, "1664Mi");
    assert_eq!(memory(&guaranteed), ["1664Mi"; 2]);
    leak.event_says("Warned", "Job leak: [oom-killed]");
    let redeclared = Run { id: "redeclared", ..leak }.create(executor("1", "512m", "1", "1Gi"));

    // Nothing on a resized pod shows its declared size, and new replicas never saw it.
    wait_for_record(&release.cluster, "leak", "leak", "896Mi");
    release.kill(replicas);
    let replicas = start(&release);
    let leak = Run::new(&release, &replicas, "leak");
    leak.kill(&guaranteed);
    assert_eq!(memory(&leak.create(small())), ["2688Mi"; 2]);
    leak.kill(&leak.resized(&burstable, "2688Mi"));
    assert_eq!(memory(&leak.create(small())), ["2688Mi"; 2]);
    leak.event_says("Capped", "rescue.maxGrowth");
    let labels = [("cap", "max-growth")];
    assert_eq!(metric_sum(&replicas[0].metrics(), "sparkfit_rescue_caps_total", &labels), 2.0);
    assert_eq!(memory(&leak.current(&bystander)), ["896Mi"; 2]);
    assert_eq!(memory(&leak.current(&redeclared)), ["1Gi"; 2]);

    let node = json!({"metadata": {"name": "only"}, "status": {"allocatable": {"cpu": "4", "memory": "2Gi"}}});
    release.cluster.api.create("/api/v1/nodes", &node).unwrap();
    leak.gives("2Gi");
    release
        .cluster
        .kubectl_apply(&policy("small", &json!({"executor": {"maxMemory": "1500Mi"}})))
        .success();
    leak.gives("1500Mi");

    release.kill(replicas);
    release.upgrade(&["--set=rescue=true,mode=warn"]);
    let replicas = start(&release);
    let trial = Run::new(&release, &replicas, "trial");
    let [first, survivor] = [small(), small()].map(|pod| trial.start(pod));
    trial.kill(&first);
    assert_eq!(memory(&trial.create(small())), ["896Mi"; 2]);
    wait_for_record(&release.cluster, "trial", "trial", "896Mi");
    assert_eq!(memory(&trial.current(&survivor)), ["896Mi"; 2]);

    // A policy may ask for rescues where the chart has not granted resizes.
    release.kill(replicas);
    release.upgrade(&["--set=rescue=false"]);
    release
        .cluster
        .kubectl_apply(&policy("grow", &json!({"checks": {"oom-killed": "patch"}})))
        .success();
    let replicas = start(&release);
    let forbidden = Run::new(&release, &replicas, "trial");
    assert_eq!(memory(&forbidden.create(small())), ["1500Mi"; 2]);
    forbidden.event_says("NotResized", "pods/resize");
}

fn a_tight_quota_keeps_all_executors(run: Run) {
    run.cluster.quota(run.job, "memory", &json!({"hard": {"limits.memory": "5000Mi"}}));
    let [first, survivors @ ..] = [(); 4].map(|()| run.start(small()));
    // No controller runs here to give back what a dead pod held.
    let status = format!("/api/v1/namespaces/{}/resourcequotas/memory/status", run.job);
    run.cluster
        .api
        .patch(&status, &json!({"status": {"used": {"limits.memory": "2688Mi"}}}))
        .unwrap();
    run.kill(&first);
    for survivor in survivors {
        run.resized(&survivor, "1250Mi");
    }
    // Had both replicas resized a pod, it would have been charged twice.
    assert_eq!(
        run.cluster.api.get(&status).unwrap().body["status"]["used"]["limits.memory"],
        "3750Mi"
    );
    run.gives("1250Mi");
    run.create(small());
    run.event_says("Capped", "quota");
}

fn a_refused_resize_is_reported_and_new_pods_still_grow(run: Run) {
    let [first, survivor] = [(); 2].map(|()| run.start(small()));
    // As an older kubelet reports it.
    let mut status = status::running(&survivor);
    status["status"]["containerStatuses"][0]["resources"].take();
    run.set_status(&survivor, &status);
    run.kill(&first);
    run.event_says("NotResized", "[oom-killed]");
    assert_eq!(memory(&run.create(small())), ["1664Mi"; 2]);
}

fn a_size_that_no_node_takes_is_given_up(run: Run) {
    run.kill(&run.start(small()));
    let grown = run.create(small());
    assert_eq!(memory(&grown), ["1664Mi"; 2]);
    run.set_status(
        &grown,
        &status::unschedulable(Timestamp::now() - SignedDuration::from_secs(298)),
    );
    run.gives("896Mi");
    run.event_says("Capped", "1664 MiB");
}

fn a_limit_range_and_a_bound_on_the_application_cap_it(run: Run) {
    let limits = json!([{"type": "Container", "max": {"memory": "1400Mi"}}]);
    let range = json!({"metadata": {"name": "memory"}, "spec": {"limits": limits}});
    run.cluster.api.create(&format!("/api/v1/namespaces/{}/limitranges", run.job), &range).unwrap();
    let [first, _survivor] = [(); 2].map(|()| run.start(small()));
    run.kill(&first);
    run.gives("1400Mi");

    let only_here = json!({"matchLabels": {"kubernetes.io/metadata.name": run.job}});
    let bound = json!({"namespaceSelector": only_here, "application": {"maxMemory": "2400Mi"}});
    run.cluster.kubectl_apply(&policy("whole-job", &bound)).success();
    run.gives("1200Mi");
}

fn a_forged_record_lifts_no_cap_and_a_deleted_one_is_forgotten(run: Run) {
    run.kill(&run.start(small()));
    wait_for_record(run.cluster, run.job, run.job, "896Mi");
    let path = record_path(run.job, run.job);
    let forgery = json!([{"op": "replace", "path": "/kills/0/limit", "value": "4Ti"}]);
    run.cluster.api.patch(&path, &forgery).unwrap();
    run.gives("2688Mi");
    // A replica that has yet to write the kill may store the record again.
    eventually("the kill to be forgotten", PATIENCE, || {
        let _ = run.cluster.api.delete(&path);
        run.is_giving("896Mi").then_some(())
    });
}

fn a_killed_driver_starts_its_next_run_grown(run: Run) {
    let submit = |id| {
        let [mut driver, settings] =
            submission(id, None, "spark.driver.memory=900m\nspark.driver.memoryOverhead=508m");
        driver["metadata"]["labels"]["spark-app-name"] = run.job.into();
        driver["spec"]["containers"][0]["resources"] =
            json!({"requests": {"memory": "1408Mi"}, "limits": {"memory": "1408Mi"}});
        run.cluster.submit(run.job, &[driver, settings]).unwrap();
        run.current(&json!({"metadata": {"name": id}}))
    };
    run.kill(&submit("monday"));
    assert_eq!(event(run.cluster, run.job, "Warned")["involvedObject"]["name"], "monday");
    run.event_says("Warned", "spark.driver.memoryOverhead=1524m");
    assert_eq!(memory(&submit("tuesday")), ["2424Mi"; 2]);
}
