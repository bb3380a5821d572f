//! Real Spark jobs of one executor, measured by the kubelet, and what sparkfit advises them.
//!
//! They are submitted in cluster mode. No node takes a driver's pod: its driver runs on the host.
//! An executor is sampled only while it sleeps, since under emulation its start would be most of the run.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Spark, conf_args, pods, records};
use crate::lab::{Job, LONG_PATIENCE, Lab, driver_args, limit_mib, mib};
use crate::support::objects::spark_container;
use crate::support::{PATIENCE, Process, assert_contains, eventually, repo_path};

const SPARK: Spark = Spark::V3_5;
/// The least that `oversized` goes by.
const RUNS: usize = 3;
const SAMPLES: usize = 10;
/// Its heap could be cut to 1g, and it leaves room on the node for the other two jobs.
const MIDDLING: &str =
    "--executor-memory 1536m --conf spark.kubernetes.executor.request.cores=400m";

/// The jobs run side by side, to save time.
pub fn only_a_job_that_can_spare_its_heap_is_told_a_smaller_one(lab: &mut Lab) {
    lab.cluster().install_metrics_api();
    let lab = lab.with_sparkfit("usageIntervalSeconds=1");
    let jar = SPARK.jar(lab.cluster(), "tests/node/programs/Holder.java");
    let script = repo_path("tests/node/programs/spiky.py");
    let program = |name, file: &Path, mib, place: usize| Program {
        job: lab.job(name),
        file: file.into(),
        mib,
        ports: lab.guest.driver_ports[place],
    };
    lab.guest.measuring_often(|| {
        thread::scope(|scope| {
            scope.spawn(|| {
                a_roomy_job_finishes_at_the_size_it_is_told(&program("roomy", &jar, 100, 0));
            });
            scope.spawn(|| a_full_heap_stays(&program("full", &jar, 1100, 1)));
            scope.spawn(|| a_heap_that_python_borrows_stays(&program("spiky", &script, 1450, 2)));
        });
    });
}

fn a_roomy_job_finishes_at_the_size_it_is_told(program: &Program) {
    let size = "--executor-memory 2g --conf spark.kubernetes.executor.request.cores=1";
    let peak_mib = program.measure(size);
    assert!(peak_mib > program.mib, "the samples miss what it holds: {peak_mib} MiB");
    let fix = program.advice().expect("it is told a smaller size");
    program.job.why_says(&["[oversized]", &fix]);

    let executor = program.run(&format!("{size} {fix}"), 0);
    let requests = &spark_container(&executor)["resources"]["requests"];
    assert_eq!([mib(&requests["memory"]), limit_mib(&executor)], [Some(1024 + 384); 2], "{fix}");
    assert!(requests["cpu"].as_str().unwrap().ends_with('m'), "under 1 CPU: {requests}");
}

/// It holds more than the 1g that it would be cut to.
fn a_full_heap_stays(program: &Program) {
    let peak_mib = program.measure(MIDDLING);
    assert!(peak_mib > program.mib, "the samples miss what it holds: {peak_mib} MiB");
    leaves_memory_alone(program.advice());
}

/// Beside the JVM, its spike fits in the pod's 2150 MiB, and not in the 1638 that a heap of 1g would leave.
fn a_heap_that_python_borrows_stays(program: &Program) {
    let peak_mib = program.measure(MIDDLING);
    assert!(peak_mib < 1536 / 2, "by its samples it should look oversized: {peak_mib} MiB");
    leaves_memory_alone(program.advice());
}

#[track_caller]
fn leaves_memory_alone(fix: Option<String>) {
    if let Some(fix) = fix {
        let request = fix.strip_prefix("--conf spark.kubernetes.executor.request.cores=");
        assert!(request.is_some_and(|request| !request.contains(' ')), "{fix}");
    }
}

/// One of `tests/node/programs`, as a job.
struct Program<'a> {
    job: Job<'a>,
    file: PathBuf,
    /// What it holds, or takes for a moment.
    mib: u64,
    ports: [u16; 2],
}

impl Program<'_> {
    /// Runs it often enough for advice, and gives the highest peak in its record, in MiB.
    fn measure(&self, size: &str) -> u64 {
        for _ in 0..RUNS {
            self.run(size, SAMPLES);
        }
        let runs = self.recorded_runs();
        let peaks: Vec<_> = runs.iter().map(|run| &run["usage"]["executor"]).collect();
        let samples: Vec<_> = peaks.iter().map(|peaks| &peaks["samples"]).collect();
        assert_eq!(samples, [SAMPLES; RUNS], "{runs:#?}");
        let figures: Vec<_> =
            peaks.iter().map(|it| (mib(&it["memory"]), it["cpu"].as_str())).collect();
        println!("  {} used, in MiB and CPUs: {figures:?}", self.job.name);
        figures.iter().filter_map(|it| it.0).max().unwrap()
    }

    /// The fix of `oversized`, on which `why` and `audit` must agree.
    fn advice(&self) -> Option<String> {
        let ask = |args: &[&str]| -> Value {
            self.job.ask(&[args, &["--output=json"]].concat()).parse().unwrap()
        };
        let (why, audit) = (ask(&["why", &self.job.name]), ask(&["audit", "--since=1d"]));
        // A job in trouble would be given no advice at all.
        assert!(why["state"] == "healthy" || why["state"] == "warned", "{why:#}");
        let fix = &why["advice"]["fix"];
        assert_eq!(*fix, audit["waste"][0]["fix"], "{audit:#}");
        println!("  {} is told {fix}", self.job.name);
        fix.as_str().map(String::from)
    }

    /// Runs it with these options until its record has its success, and gives its executor's pod.
    fn run(&self, options: &str, samples: usize) -> Value {
        let (job, cluster) = (&self.job, self.job.lab.cluster());
        let pod = self.submit(options);
        let status =
            format!("{}/{}/status", pods(&job.name), pod["metadata"]["name"].as_str().unwrap());
        let set_phase =
            |phase| cluster.api.patch(&status, &json!({"status": {"phase": phase}})).unwrap();
        let id = &pod["metadata"]["labels"]["spark-app-selector"];

        let dir = TempDir::new_in(cluster.dir()).unwrap();
        let wake = dir.path().join("wake");
        let mut command = SPARK.driver_of(cluster, &pod);
        command.args(driver_args(self.ports)).args(["--deploy-mode", "client"]);
        command.args(self.main("")).arg(self.mib.to_string()).arg(&wake);
        let mut driver = Process::spawn(&mut command);
        set_phase("Running");
        eventually("the job to fall asleep", LONG_PATIENCE, || {
            driver.assert_running();
            driver.stdout().contains("asleep").then_some(())
        });

        let mut executors = cluster.spark_pods(&job.name, "executor").into_iter();
        let executor =
            executors.find(|it| it["metadata"]["labels"]["spark-app-selector"] == *id).unwrap();
        if samples > 0 {
            job.lab.report_samples(&executor, samples);
        }
        fs::write(wake, "").unwrap();
        assert_contains(&driver.wait(LONG_PATIENCE).success(), &format!("held {}\n", self.mib));
        assert_eq!(job.kills(), 0);

        set_phase("Succeeded");
        eventually("the record to have the run's end", PATIENCE, || {
            let mut runs = self.recorded_runs().into_iter();
            runs.find(|run| run["application"] == *id && run["end"] == "succeeded")
        });
        executor
    }

    /// Gives its driver's pod.
    fn submit(&self, options: &str) -> Value {
        let (job, cluster) = (&self.job, self.job.lab.cluster());
        let name = format!("{}-{}-driver", job.name, fastrand::u32(..));
        let mut command = SPARK.new_job(cluster, &job.name);
        command.args(job.executor_args(SPARK)).args(conf_args([
            ("spark.executor.instances", "1"),
            // Under emulation a heartbeat takes enough CPU to show in a short sample.
            ("spark.executor.heartbeatInterval", "4min"),
            ("spark.kubernetes.driver.pod.name", &name),
            ("spark.kubernetes.driver.scheduler.name", "none"),
            ("spark.kubernetes.submission.waitAppCompletion", "false"),
        ]));
        command
            .args(["--deploy-mode", "cluster"])
            .args(options.split(' '))
            .args(self.main("local://"));
        Process::spawn(&mut command).wait(LONG_PATIENCE).success();
        cluster.api.get(&format!("{}/{name}", pods(&job.name))).unwrap().body
    }

    /// The words that tell spark-submit what to run.
    fn main(&self, scheme: &str) -> Vec<String> {
        let file = format!("{scheme}{}", self.file.display());
        let is_jar = self.file.extension().is_some_and(|it| it == "jar");
        if is_jar { vec!["--class=Holder".into(), file] } else { vec![file] }
    }

    fn recorded_runs(&self) -> Vec<Value> {
        let records = self.job.lab.cluster().api.list(&records(&self.job.name));
        records.iter().filter_map(|record| record["runs"].as_array()).flatten().cloned().collect()
    }
}
