//! The recipes in the docs, run as they are written.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::random_jobs::Job;
use crate::audit::report;
use crate::harness::{Cluster, Refusal, Release, Replica, pods, tools};
use crate::policies::apply;
use crate::support::objects::{executor, kubeflow, merged};
use crate::support::{Output, PATIENCE, Process, assert_contains, eventually, repo_path};

const NAMESPACES: [&str; 3] = ["etl", "finance", "ml"];

/// The shell blocks under one heading of a page.
fn recipe(page: &str, heading: &str) -> Vec<String> {
    let page = fs::read_to_string(repo_path(page)).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

/// Runs a block in the cluster's folder, to its end or with `-e` to its first failure.
fn run(cluster: &Cluster, flags: &str, block: &str) -> Output {
    let binary = Path::new(env!("CARGO_BIN_EXE_sparkfit")).parent().unwrap();
    let ours = [binary.into(), tools::installed("kubernetes").join("bin")];
    let path =
        env::join_paths(ours.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let mut shell = tools::isolated("sh", cluster.dir());
    shell.env("PATH", path.unwrap()).env("KUBECONFIG", &cluster.kubeconfig);
    Process::run(shell.current_dir(cluster.dir()).args([flags, block]), "")
}

#[test]
fn after_a_week_in_warn_the_audit_names_exactly_the_jobs_that_enforce_refuses() {
    let release = Release::install(&[]);
    let cluster = &release.cluster;
    symlink(repo_path("manifests"), cluster.dir().join("manifests")).unwrap();
    for name in NAMESPACES {
        cluster.namespace(name);
    }
    cluster
        .kubectl(&["label", "namespace", "ml", "team=ml", "sparkfit.dev/tier=large"], "")
        .success();
    let [observe, review, enforce] = &recipe("docs/audit.md", "Roll out")[..] else {
        panic!("the roll-out has three steps");
    };
    // Here no Deployment replaces the replicas when their arguments change.
    let restart = |old: Vec<Replica>| {
        release.kill(old);
        let new = release.start::<1>();
        release.wait_until_called();
        new
    };
    let first = release.start::<1>();
    run(cluster, "-ec", observe).success();
    let replicas = restart(first.into());

    let week = week_of_jobs();
    let [fixed, long_ago, exempted] = ["fixed", "long-ago", "exempted"]
        .map(|name| Job::named("etl", name, "spark.executor.cores=8"));
    let warned =
        week.iter().filter(|job| job.run(cluster, "monday").unwrap().contains("Would be refused"));
    let warned: BTreeSet<&str> = warned.map(|job| &*job.name).collect();
    for job in [&fixed, &long_ago, &exempted] {
        assert_contains(&job.run(cluster, "monday").unwrap(), "Would be refused");
    }
    eventually("a record to backdate", PATIENCE, || backdate(cluster, &fixed, 3));
    let fixed = Job::named("etl", "fixed", "spark.executor.cores=4");
    fixed.run(cluster, "thursday").unwrap();
    for namespace in NAMESPACES {
        cluster.api.delete(&pods(namespace)).unwrap();
    }
    let exemption = json!({"namespace": "etl", "job": "exempted", "checks": ["pod-out-of-bounds"], "reason": "asked"});
    apply(cluster, "exemptions", &json!({"exemptions": [exemption]}));

    // Records are written a moment after the verdicts.
    let named = eventually("the audit to name the jobs that were warned", PATIENCE, || {
        backdate(cluster, &long_ago, 9)?;
        let audit = report(&cluster.kubeconfig, &["--since", "7d"]);
        let ended = audit["ended"].as_array()?;
        let named = ended.iter().filter(|job| job["would"] == "refused");
        let named: BTreeSet<&str> = named.map(|job| job["job"].as_str().unwrap()).collect();
        (ended.len() == week.len() + 2 && named == warned).then_some(&warned)
    });
    // Or it might yet write when it last saw that job.
    release.kill(replicas);
    backdate(cluster, &long_ago, 9).unwrap();
    let reviewed = run(cluster, "-c", review);
    assert_eq!((reviewed.status.code(), &*reviewed.stderr), (Some(1), ""));
    let page = fs::read_to_string(cluster.dir().join("audit.html")).unwrap();
    assert_eq!(page.matches("<article class=\"refused\">").count(), named.len());
    assert_contains(&reviewed.stdout, &format!("{} would be refused", named.len()));

    run(cluster, "-ec", enforce).success();
    let _replicas = restart(Vec::new());
    let again = week.iter().chain([&fixed, &exempted]);
    let refused = again.filter(|job| job.run(cluster, "next").is_err());
    assert_eq!(*named, refused.map(|job| &*job.name).collect());
    assert!((5..week.len() - 5).contains(&named.len()), "{named:?}");

    ci_fails_exactly_when_the_webhook_refuses(cluster);
}

/// With the tiers in force, the verdict on 12 cores turns on a label of the namespace.
fn ci_fails_exactly_when_the_webhook_refuses(cluster: &Cluster) {
    let blocks = recipe("docs/recipes.md", "CI");
    assert_eq!(blocks.len(), 2, "one with a kubeconfig, and one without");
    fs::create_dir(cluster.dir().join("jobs")).unwrap();
    for (tier, cores, refused) in
        [("standard", 4, false), ("standard", 12, true), ("large", 12, false), ("large", 20, true)]
    {
        let label = format!("sparkfit.dev/tier={tier}");
        cluster.kubectl(&["label", "--overwrite", "namespace", "etl", &label], "").success();
        let spec = json!({"type": "Scala", "mode": "cluster", "executor": {"cores": cores}});
        let application = merged(kubeflow(&spec), &json!({"metadata": {"namespace": "etl"}}));
        fs::write(cluster.dir().join("jobs/job.json"), application.to_string()).unwrap();
        for block in &blocks {
            let output = run(cluster, "-ec", block);
            assert_eq!(output.status.code(), Some(refused.into()), "{block}{output:?}");
        }
        let executor = executor(&cores.to_string(), "1g", "32", "2Gi");
        eventually("the webhook to agree", PATIENCE, || {
            (cluster.api.dry_run(&pods("etl"), &executor).is_err() == refused).then_some(())
        });
    }
}

fn week_of_jobs() -> Vec<Job> {
    let mut random = Rng::with_seed(7);
    let mut jobs: Vec<_> = (0..25)
        .map(|index| Job::random(&mut random, &NAMESPACES, format!("job-{index}")))
        .collect();
    jobs.push(Job::named("finance", "month-end", "spark.executor.instances=200"));
    for (name, cores) in [("notebook-small", 2), ("notebook-large", 8)] {
        jobs.push(Job::named("etl", name, &format!("spark.executor.cores={cores}")));
    }
    jobs
}

impl Job {
    fn named(namespace: &'static str, name: &str, setting: &str) -> Self {
        Self { namespace, name: name.into(), settings: vec![setting.into()] }
    }

    /// Starts one run, and gives its warnings. Of a notebook, the cluster sees only the executors.
    fn run(&self, cluster: &Cluster, run: &str) -> Result<String, Refusal> {
        let created = match self.settings[0].split_once('=') {
            Some((_, cores)) if self.name.starts_with("notebook") => {
                let id = format!("{}-{run}", self.name);
                let metadata = json!({"name": id, "labels": {"spark-app-selector": id, "spark-app-name": self.name}});
                let pod =
                    merged(executor(cores, "4g", cores, "5Gi"), &json!({"metadata": metadata}));
                cluster.create(self.namespace, &pod)
            }
            _ => cluster.submit(self.namespace, &self.objects(run)),
        };
        let created = created.inspect_err(|it| assert_contains(&it.message, "denied the request"));
        Ok(created?.warnings.concat())
    }
}

/// Moves a job's only run into the past, if it has a record yet.
fn backdate(cluster: &Cluster, job: &Job, days: i64) -> Option<()> {
    let then = Timestamp::now() - SignedDuration::from_hours(24 * days);
    let Job { namespace, name, .. } = job;
    let path = format!("/apis/sparkfit.dev/v1alpha1/namespaces/{namespace}/sparkjobrecords/{name}");
    let times = ["/lastSeen", "/runs/0/started", "/runs/0/followed", "/runs/0/ended"];
    let changes = times.map(|path| json!({"op": "add", "path": path, "value": then}));
    cluster.api.patch(&path, &json!(changes)).ok().map(drop)
}
