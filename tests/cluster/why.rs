//! `sparkfit why`, as a developer who has only the `view` role in one namespace.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Cluster, Refusal, Release, pods, records, submission};
use crate::rescue::status;
use crate::support::objects::{client_driver, executor, limit, merged, policy};
use crate::support::{Output, PATIENCE, Process, assert_contains, eventually, sparkfit};

/// A namespace with a job of the same name.
struct Team<'a> {
    cluster: &'a Cluster,
    name: &'static str,
    kubeconfig: PathBuf,
}

impl<'a> Team<'a> {
    fn new(cluster: &'a Cluster, name: &'static str) -> Self {
        cluster.namespace(name);
        let binding = json!({
            "metadata": {"name": "view"},
            "roleRef": {"kind": "ClusterRole", "name": "view"},
            "subjects": [{"kind": "ServiceAccount", "name": "default"}],
        });
        let path = format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{name}/rolebindings");
        cluster.api.create(&path, &binding).unwrap();
        let team = Self { cluster, name, kubeconfig: cluster.kubeconfig_for(name, "default") };
        eventually("the role", PATIENCE, || {
            let output = team.why(&[]);
            (output.status.success() && !output.stdout.contains("forbidden")).then_some(())
        });
        team
    }

    fn why(&self, args: &[&str]) -> Output {
        Process::run(sparkfit().env("KUBECONFIG", &self.kubeconfig).arg("why").args(args), "")
    }

    /// Waits until it says all of these, in under 25 lines. Gives the fix.
    #[track_caller]
    fn told(&self, name: &str, words: &[&str]) -> String {
        let mut last = String::new();
        let text = eventually(&format!("why {name} to say {words:?}"), PATIENCE, || {
            let Output { stdout, stderr, status } = self.why(&[name]);
            if last != stdout.lines().next().unwrap_or(&stderr) {
                last = stdout.lines().next().unwrap_or(&stderr).into();
                println!("$ sparkfit why {name}\n{stdout}{stderr}");
            }
            (status.success() && words.iter().all(|it| stdout.contains(it))).then_some(stdout)
        });
        assert_fits(&text);
        self.json(&[name])["cause"]["fix"].as_str().unwrap_or_default().into()
    }

    fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.why(&[args, &["-o", "json"]].concat()).success()).unwrap()
    }

    /// `check --cluster` on a command with these options, by a user who can read every rule.
    fn check(&self, options: &str) -> Value {
        let mut command = sparkfit();
        command.env("KUBECONFIG", &self.cluster.kubeconfig);
        command.args(["check", "--cluster", "-n", self.name, "-o", "json", "--", "spark-submit"]);
        let output = Process::run(command.args(options.split_whitespace()).arg("a.jar"), "");
        serde_json::from_str::<Value>(&output.stdout).unwrap()["results"][0].take()
    }

    /// The job as it is gets this finding, and with the fix pasted it is plainly admitted.
    #[track_caller]
    fn is_mended(&self, options: &str, check: &str, fix: &str) {
        let options = format!("--name {} {options}", self.name);
        eventually(&format!("check to find {check}"), PATIENCE, || {
            let before = self.check(&options);
            (before["verdict"] != "admitted" && before["findings"][0]["check"] == check)
                .then_some(())
        });
        let after = self.check(&format!("{options} {fix}"));
        assert_eq!(after["verdict"], "admitted", "{fix}: {after:#}");
    }

    fn policy(&self, spec: &Value) {
        let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": self.name}});
        let spec = merged(json!({"namespaceSelector": selector}), spec);
        self.cluster.kubectl_apply(&policy(self.name, &spec)).success();
    }

    fn path(&self, pod: &Value) -> String {
        format!("{}/{}", pods(self.name), pod["metadata"]["name"].as_str().unwrap())
    }

    fn set(&self, pod: &Value, status: &Value) {
        self.cluster.api.patch(&format!("{}/status", self.path(pod)), status).unwrap();
    }

    fn delete(&self, pod: &Value) {
        self.cluster.api.delete(&format!("{}?gracePeriodSeconds=0", self.path(pod))).unwrap();
    }

    /// A running driver, whose pod has the application's id as its name.
    fn submit(&self, job: &str, id: &str, properties: &str) -> Result<Value, Refusal> {
        let [driver, settings] = submission(id, None, properties);
        let driver = merged(driver, &json!({"metadata": {"labels": {"spark-app-name": job}}}));
        let driver = self.cluster.create(self.name, &driver)?.body;
        self.cluster.create_for(&driver, settings).inspect_err(|_| self.delete(&driver))?;
        self.set(&driver, &status::running(&driver));
        Ok(driver)
    }

    fn ask(&self, driver: &Value, pod: Value) -> Result<Value, Refusal> {
        let labels =
            merged(driver["metadata"]["labels"].clone(), &json!({"spark-role": "executor"}));
        let metadata = json!({"name": format!("exec-{:x}", fastrand::u64(..)), "labels": labels});
        Ok(self.cluster.create_for(driver, merged(pod, &json!({"metadata": metadata})))?.body)
    }

    /// A running executor of Spark's default size.
    fn executor(&self, driver: &Value) -> Value {
        let pod = self.ask(driver, default_executor()).unwrap();
        self.set(&pod, &status::running(&pod));
        pod
    }

    fn end(&self, driver: &Value, code: i32, reason: &str) {
        let phase = json!({"status": {"phase": if code == 0 { "Succeeded" } else { "Failed" }}});
        self.set(driver, &merged(status::ended(driver, code, reason), &phase));
    }

    fn wait_for_record(&self, words: &str) {
        eventually(&format!("{words} in the record"), PATIENCE, || {
            let record = self.cluster.api.get(&format!("{}/{}", records(self.name), self.name));
            record.ok()?.body.to_string().contains(words).then_some(())
        });
    }

    fn quota(&self, cpus: &str) {
        self.cluster.quota(self.name, "team", &json!({"hard": {"requests.cpu": cpus}}));
    }

    fn gets_its_executors(&self, driver: &Value, id: &str) {
        let mut pod = default_executor();
        pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1".into();
        for _ in 0..2 {
            eventually("room for an executor", PATIENCE, || self.ask(driver, pod.clone()).ok());
        }
        eventually("its wait to end", PATIENCE, || {
            (self.json(&[id])["state"] != "stuck").then_some(())
        });
    }
}

/// Under 25 lines of 100 columns, with one fix at most.
#[track_caller]
fn assert_fits(text: &str) {
    let rows: usize = text.lines().map(|line| line.chars().count().div_ceil(100).max(1)).sum();
    assert!(rows < 25 && text.matches("\nFix").count() <= 1, "{text}");
}

fn default_executor() -> Value {
    executor("1", "1g", "1", "1408Mi")
}

#[test]
fn it_names_each_cause_and_one_fix_that_passes() {
    let release = Release::install(&[]);
    let cluster = &release.cluster;
    let _manager = cluster.start_controller_manager("clusterrole-aggregation,resourcequota");
    let _scheduler = cluster.start_scheduler();
    cluster.node("small", "100", "100Gi", &json!({}));
    let _replica = release.start::<1>();
    release.wait_until_called();

    let cases: [(_, fn(&Team)); 12] = [
        ("refused", a_refusal),
        ("killed", an_oom_kill),
        ("rescued", a_rescue),
        ("heap", a_full_heap),
        ("driver", a_drivers_kill),
        ("disk", an_eviction_for_disk),
        ("large", no_node),
        ("late", a_full_quota),
        ("starved", drivers_that_starve_each_other),
        ("healthy", a_healthy_job),
        ("old", records_alone),
        ("roomy", an_oversized_job),
    ];
    thread::scope(|scope| {
        for (name, case) in cases {
            scope.spawn(move || case(&Team::new(cluster, name)));
        }
    });
}

fn a_refusal(team: &Team) {
    team.policy(&json!({"executor": {"maxCores": 2, "maxMemory": "8Gi"}}));
    let settings = "spark.executor.cores=4\nspark.executor.memory=12g";
    eventually("the policy to refuse it", PATIENCE, || {
        let id = format!("spark-{}", fastrand::u32(..));
        team.submit(team.name, &id, settings).map(|driver| team.delete(&driver)).err()
    });
    let fix = team.told(team.name, &["refused was refused.", "[pod-out-of-bounds]"]);
    team.is_mended("--executor-cores 4 --executor-memory 12g", "pod-out-of-bounds", &fix);
}

fn an_oom_kill(team: &Team) {
    let driver = team.submit("killed-2027-01-02", "monday", "").unwrap();
    let pod = team.executor(&driver);
    team.set(&pod, &status::oom_killed(&pod));
    team.told(pod["metadata"]["name"].as_str().unwrap(), &["is running after 1 OOM kill"]);
    team.delete(&pod);
    team.end(&driver, 1, "Error");
    team.wait_for_record("\"oomKills\":1");
    let fix = team.told(team.name, &["killed failed after 1 OOM kill.", "[oom-killed]"]);
    team.is_mended("", "oom-killed", &fix);
    assert_contains(&team.why(&[]).success(), "failed after 1 OOM kill  oom-killed");

    // The next run is warned of that kill as it is submitted, and has none of its own.
    thread::sleep(Duration::from_secs(1));
    let next = team.submit("killed-2027-01-03", "tuesday", "").unwrap();
    team.end(&next, 0, "Completed");
    team.wait_for_record("tuesday");
    let words = ["killed succeeded. Nothing is wrong.", "failed, 1 OOM kill"];
    assert_eq!(team.told("killed-2027-01-03", &words), "");
    assert_contains(&team.why(&[]).success(), "No job is in trouble");
    team.told("monday", &["killed failed after 1 OOM kill.", "[oom-killed]"]);
}

fn a_rescue(team: &Team) {
    team.policy(&json!({"checks": {"oom-killed": "patch"}}));
    let driver = team.submit(team.name, "spark-1", "").unwrap();
    let pod = team.executor(&driver);
    team.set(&pod, &status::oom_killed(&pod));
    team.delete(&pod);
    let grown = eventually("a grown executor", PATIENCE, || {
        Some(team.executor(&driver)).filter(|pod| limit(pod, "memory") == "2176Mi")
    });
    let words = ["rescued was rescued after 1 OOM kill", "to make the size permanent"];
    let fix = team.told(team.name, &words);
    assert_eq!(fix, "--conf spark.executor.memoryOverhead=1152m");
    team.is_mended("", "oom-killed", &fix);

    // The size that was tried in vain is not the fix.
    team.set(&grown, &status::oom_killed(&grown));
    team.end(&driver, 1, "Error");
    let words = ["failed after 2 OOM kills, although its pods were grown", "limit of 2176 MiB"];
    assert_eq!(team.told(team.name, &words), "--conf spark.executor.memoryOverhead=3456m");
}

fn a_full_heap(team: &Team) {
    let driver = team.submit(team.name, "spark-1", "").unwrap();
    let pod = team.executor(&driver);
    team.set(&pod, &status::ended(&pod, 52, "Error"));
    team.end(&driver, 1, "Error");
    let fix = team.told("spark-1", &["heap failed after 1 full heap.", "[heap-exhausted]"]);
    team.is_mended("", "heap-exhausted", &fix);
}

fn a_drivers_kill(team: &Team) {
    let driver = team.submit(team.name, "spark-1", "").unwrap();
    team.end(&driver, 137, "OOMKilled");
    let fix =
        team.told(team.name, &["driver failed after 1 OOM kill.", "the driver was OOM-killed"]);
    assert_eq!(fix, "--conf spark.driver.memoryOverhead=1152m");
    team.is_mended("", "oom-killed", &fix);
}

fn an_eviction_for_disk(team: &Team) {
    let with_disk = |size: &str| {
        let mut pod = default_executor();
        pod["spec"]["containers"][0]["resources"]["limits"]["ephemeral-storage"] = size.into();
        pod["spec"]["containers"][0]["resources"]["requests"]["ephemeral-storage"] = "0".into();
        pod
    };
    let driver = team.submit(team.name, "spark-1", "").unwrap();
    let pod = team.ask(&driver, with_disk("1Gi")).unwrap();
    let message = "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ";
    let evicted = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": message}});
    team.set(&pod, &merged(status::killed_as_error(&pod), &evicted));
    team.end(&driver, 1, "Error");
    let fix = team.told(team.name, &["disk failed after 1 eviction.", "[evicted]"]);
    assert_contains(&fix, "resources.limits.ephemeral-storage");
    team.ask(&driver, with_disk(fix.split('"').nth(1).unwrap())).unwrap();
}

fn no_node(team: &Team) {
    let driver = team.submit(team.name, "spark-1", "").unwrap();
    team.ask(&driver, executor("1", "180g", "1", "200Gi")).unwrap();
    let fix = team.told(team.name, &["large is stuck.", "[stuck-pending]", "Insufficient memory"]);
    assert_contains(&fix, "add a node with 0.5 CPUs and 200 GiB");
    team.cluster.node("large", "500m", "200Gi", &json!({}));
    eventually("its wait to end", PATIENCE, || {
        (team.json(&[team.name])["state"] != "stuck").then_some(())
    });
}

fn a_full_quota(team: &Team) {
    team.quota("3");
    let early = team.submit("early", "spark-1", "").unwrap();
    let _ = [team.executor(&early), team.executor(&early)];
    let late = team.submit(team.name, "spark-2", "").unwrap();
    let fix = team.told(team.name, &["late is stuck.", "[quota-full]", "job early"]);
    let cpus =
        fix.split(' ').rfind(|word| word.trim_matches('"').parse::<u32>().is_ok()).expect(&fix);
    let raised = json!({"spec": {"hard": {"requests.cpu": cpus.trim_matches('"')}}});
    team.cluster.api.patch("/api/v1/namespaces/late/resourcequotas/team", &raised).unwrap();
    team.gets_its_executors(&late, "spark-2");
}

fn drivers_that_starve_each_other(team: &Team) {
    team.quota("3");
    let [kept, others @ ..] = ["a", "b", "c"].map(|job| team.submit(job, job, "").unwrap());
    let fix = team.told("a", &["a is stuck.", "3 drivers starve each other"]);
    assert_eq!(team.json(&[])["jobs"].as_array().unwrap().len(), 3);
    assert_contains(&fix, "stop 2 of these drivers");
    for driver in &others {
        team.delete(driver);
    }
    team.gets_its_executors(&kept, "a");
}

fn a_healthy_job(team: &Team) {
    let driver = team.submit(team.name, "spark-1", "").unwrap();
    team.executor(&driver);
    team.wait_for_record("spark-1");
    assert_eq!(team.told(team.name, &["healthy is running. Nothing is wrong."]), "");

    let unknown = team.why(&["helthy"]);
    assert_eq!(unknown.status.code(), Some(2));
    assert_contains(&unknown.stderr, "named helthy in namespace healthy. The nearest: healthy");
    assert_contains(&team.why(&["-n", "default"]).stderr, "forbidden");

    team.end(&driver, 1, "Error");
    let fix = team.told(team.name, &["healthy failed.", "likely in the job itself"]);
    assert_contains(&fix, "kubectl logs -n healthy spark-1");
}

fn store(team: &Team, job: &str, fields: &Value) {
    let record = json!({
        "apiVersion": "sparkfit.dev/v1alpha1", "kind": "SparkJobRecord",
        "metadata": {"name": sparkfit::jobs::record_name(job)}, "job": job, "lastSeen": Timestamp::now(),
    });
    team.cluster.api.create(&records(team.name), &merged(record, fields)).unwrap();
}

/// As 0.2.0 wrote them: one for each date, with no ends.
fn records_alone(team: &Team) {
    let (now, escape) = (Timestamp::now(), "\u{1b}[2J\nFix: rm");
    let declared = json!({"profile": 0, "limit": "1408Mi", "heap": "1Gi"});
    let run = json!({"application": escape, "started": now, "verdict": "warned", "checks": ["oom-killed"], "oomKills": 2});
    let note = json!({"at": now, "verdict": "warned", "check": "oom-killed", "application": escape, "message": escape, "fix": escape});
    let kill = json!({"cause": "oom-killed", "declared": declared, "limit": "1408Mi", "peers": 2, "others": "1408Mi", "at": now});
    store(
        team,
        "com-example-old-2027-01-02",
        &json!({"runs": [run], "findings": [note], "kills": [kill]}),
    );
    team.told("com.example.Old", &["com-example-old ended after 2 OOM kills."]);
    for args in [&["com-example-old"][..], &[]] {
        assert!(!team.why(args).success().contains('\u{1b}'));
    }

    for index in 0..30 {
        store(team, &format!("{}-{index}", "wordy".repeat(12)), &json!({"runs": [run]}));
    }
    assert_fits(&team.why(&[]).success());

    for name in ["", "--name arrow-spark"] {
        let checked = team.check(&format!("{name} --class com.example.Old"));
        assert_eq!(
            [&checked["verdict"], &checked["findings"][0]["check"]],
            ["warned", "oom-killed"]
        );
    }
    assert_eq!(team.check("--name new --class com.example.Old")["verdict"], "admitted");
}

fn an_oversized_job(team: &Team) {
    let size = json!({"cores": 4, "heap": "10Gi", "cpuRequest": "4", "memoryRequest": "11Gi", "memoryLimit": "11Gi"});
    let peaks = json!({"size": size, "samples": 120, "seconds": 3600, "memory": "2Gi", "cpu": "1"});
    let hours = |cpus: u64, gib: u64| json!({"millicoreSeconds": cpus * 3_600_000, "mibSeconds": gib * 1024 * 3600});
    let run = |age: i64| {
        let [started, ended] =
            [age + 1, age].map(|it| Timestamp::now() - SignedDuration::from_hours(it));
        let usage = json!({"until": ended, "used": hours(1, 2), "requested": hours(4, 11), "executor": peaks});
        json!({"application": format!("spark-{age}"), "started": started, "ended": ended, "end": "succeeded", "language": "jvm", "usage": usage})
    };
    store(team, team.name, &json!({"runs": (1..9).map(run).collect::<Value>()}));
    team.told(
        team.name,
        &["Nothing is wrong.", "[oversized]", "used 1.0 of 4.0", "2 GiB of 11 GiB"],
    );

    let options = "--name roomy --executor-cores 4 --executor-memory 10g";
    let advice = |options: &str| {
        let findings = team.check(options)["findings"].take();
        findings.as_array().unwrap().iter().find(|it| it["check"] == "oversized").cloned()
    };
    let fix = team.json(&[team.name])["advice"]["fix"].take();
    assert_eq!(advice(options).unwrap()["fixes"][0], fix);
    assert_eq!(advice(&format!("{options} {}", fix.as_str().unwrap())), None);
}

#[test]
fn it_answers_from_pods_alone_where_sparkfit_is_not_installed() {
    let cluster = Cluster::start();
    let _manager = cluster.start_controller_manager("clusterrole-aggregation");
    let team = Team::new(&cluster, "etl");

    let driver = team.submit("killed", "spark-1", "").unwrap();
    let pod = team.executor(&driver);
    team.set(&pod, &status::oom_killed(&pod));
    team.end(&driver, 1, "Error");
    let fix = team.told("killed", &["killed failed after 1 OOM kill.", "There is no history"]);
    assert_eq!(fix, "--conf spark.executor.memoryOverhead=1152m");
    let mut audit = sparkfit();
    let audit =
        Process::run(audit.env("KUBECONFIG", &team.kubeconfig).args(["audit", "--since=1d"]), "");
    assert_contains(&audit.stderr, "There is no history");

    let driver = team.submit("driver", "spark-2", "").unwrap();
    team.end(&driver, 137, "OOMKilled");
    let fix = team.told("driver", &["the driver was OOM-killed"]);
    assert_eq!(fix, "--conf spark.driver.memoryOverhead=1152m");

    let driver = team.submit("grown", "spark-3", "").unwrap();
    let rescued = json!({"metadata": {"annotations": {"sparkfit.dev/rescued": "1408Mi"}}});
    team.ask(&driver, merged(executor("1", "1g", "1", "2176Mi"), &rescued)).unwrap();
    let fix = team.told("grown", &["grown was rescued, and is running."]);
    assert_eq!(fix, "--conf spark.executor.memoryOverhead=1152m");

    let settings = "spark.executor.cores=3\nspark.kubernetes.executor.request.cores=1\nspark.kubernetes.executor.limit.cores=2";
    team.submit("slow", "spark-4", settings).unwrap();
    assert_eq!(team.told("slow", &["with a warning", "throttled"]), "--executor-cores 2");

    let driver = team.submit("pull", "spark-5", "").unwrap();
    let started = Timestamp::now() - SignedDuration::from_mins(9);
    team.set(&driver, &json!({"status": {"phase": "Pending", "startTime": started}}));
    assert_contains(&team.told("pull", &["pull is stuck."]), "kubectl describe pod -n etl spark-5");

    // In client mode the driver's pod has neither the application's id nor its name.
    let notebook =
        json!({"metadata": {"name": "notebook", "labels": {"spark-app-selector": null}}});
    let mut notebook =
        cluster.create("etl", &merged(client_driver(&["pyspark"]), &notebook)).unwrap().body;
    notebook["metadata"]["labels"] =
        json!({"spark-app-selector": "spark-6", "spark-app-name": "explore"});
    let pod = team.executor(&notebook);
    team.set(&pod, &status::ended(&pod, 52, "Error"));
    team.told("notebook", &["explore is running after 1 full heap."]);
    team.told("explore-0123456789abcdef-exec-7", &["explore is running"]);
    assert_contains(&team.why(&[]).success(), "In trouble: 5 of 6 jobs.");
}
