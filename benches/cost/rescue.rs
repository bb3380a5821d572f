//! How soon a kill takes effect on two replicas, and how long a large application takes to resize.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Release, Replica, pods, recorded_object};
use crate::support::net::metric_sum;
use crate::support::objects::{creation, limit, merged};
use crate::support::wire::Connection;
use crate::support::{PATIENCE, eventually, recordings};
use crate::{median, percentile};

#[path = "../../tests/cluster/rescue/status.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod status;

const KILLS: usize = 200;
const SURVIVORS: usize = 1000;

struct Bench {
    release: Release,
    replicas: [Replica; 2],
    executor: Value,
}

pub fn run() {
    let release = Release::install(&["--set=rescue=true"]);
    let replicas = release.start();
    release.wait_until_called();
    let executor = recorded_object(&recordings::job("all-defaults"), "executor-pod").unwrap();
    let bench = Bench { release, replicas, executor };

    println!("| With two replicas | p50, ms | p99, ms |\n|---|--:|--:|");
    let row = |what: &str, times: &[f64]| {
        let (p50, p99) = (median(times.to_vec()), percentile(times.to_vec(), 99));
        println!("| {what} | {p50:.2} | {p99:.2} |");
    };
    let (since_sent, since_stored) = bench.kills();
    row("From sending a kill's status until both grow the next executor", &since_sent);
    row("The same, from the API server's answer that it is stored", &since_stored);
    let (took, reviews) = bench.resizes();
    row("A review, while survivors are being resized", &reviews);
    println!("\n{SURVIVORS} survivors were resized in {:.1} s.", took.as_secs_f64());
}

impl Bench {
    fn executor(&self, job: &str, index: usize) -> Value {
        let labels = json!({"spark-app-name": job, "spark-app-selector": job});
        let metadata =
            json!({"name": format!("{job}-{index}"), "labels": labels, "ownerReferences": null});
        merged(self.executor.clone(), &json!({"metadata": metadata}))
    }

    fn store(&self, job: &str, index: usize) -> Value {
        self.release.cluster.create("default", &self.executor(job, index)).unwrap().body
    }

    fn set_status(&self, pod: &Value, status: &Value) {
        let path =
            format!("{}/{}/status", pods("default"), pod["metadata"]["name"].as_str().unwrap());
        self.release.cluster.api.patch(&path, status).unwrap();
    }

    fn connect(&self) -> [Connection; 2] {
        let ca = self.release.secret("ca.crt");
        let open =
            |it: &Replica| Connection::open(it.address, "sparkfit.sparkfit.svc", &ca).unwrap();
        self.replicas.each_ref().map(open)
    }

    fn review(&self, job: &str) -> Vec<u8> {
        let review =
            merged(creation(&self.executor(job, 0)), &json!({"request": {"dryRun": true}}));
        review.to_string().into_bytes()
    }

    /// Each of a job of its own. The times run from the start of its write, and from the end.
    fn kills(&self) -> (Vec<f64>, Vec<f64>) {
        let mut connections = self.connect();
        let sample = |index| -> (f64, f64) {
            let job = format!("job-{index}");
            let (pod, review) = (self.store(&job, 0), self.review(&job));
            let grows = |it: &mut Connection| it.post(&review).unwrap().body.contains(r#""patch""#);
            assert!(!connections.iter_mut().any(grows));
            let started = Instant::now();
            self.set_status(&pod, &status::oom_killed(&pod));
            let stored = Instant::now();
            while !connections.iter_mut().all(grows) {
                assert!(started.elapsed() < PATIENCE);
            }
            [started, stored].map(|since| since.elapsed().as_secs_f64() * 1000.0).into()
        };
        (0..KILLS).map(sample).collect()
    }

    /// The time from the kill to the last resize, and the times of another job's reviews meanwhile.
    fn resizes(&self) -> (Duration, Vec<f64>) {
        for index in 0..SURVIVORS {
            let pod = self.store("large", index);
            self.set_status(&pod, &status::running(&pod));
        }
        let victim = self.store("large", SURVIVORS);
        let resized = || -> f64 {
            let count = |it: &Replica| {
                metric_sum(&it.metrics(), "sparkfit_rescue_resizes_total", &[("result", "resized")])
            };
            self.replicas.iter().map(count).sum()
        };
        let ([mut connection, _], review) = (self.connect(), self.review("healthy"));

        let started = Instant::now();
        self.set_status(&victim, &status::oom_killed(&victim));
        let (took, reviews) = thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                eventually("the resizes", PATIENCE, || {
                    (resized() >= SURVIVORS as f64).then_some(())
                });
                started.elapsed()
            });
            let mut reviews = Vec::new();
            while !waiter.is_finished() {
                let sent = Instant::now();
                assert_eq!(connection.post(&review).unwrap().status, 200);
                reviews.push(sent.elapsed().as_secs_f64() * 1000.0);
                thread::sleep(Duration::from_millis(10));
            }
            (waiter.join().unwrap(), reviews)
        });
        let large = format!("{}?labelSelector=spark-app-name%3Dlarge", pods("default"));
        let stored = self.release.cluster.api.list(&large);
        let grown = stored.iter().filter(|pod| limit(pod, "memory") != limit(&victim, "memory"));
        assert_eq!(grown.count(), SURVIVORS);
        (took, reviews)
    }
}
