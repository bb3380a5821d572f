//! What only a running driver or worker shows.

use std::process::Command;

use serde_json::json;
use sparkfit::amount::{Amount, Cpu, Memory};
use sparkfit::entrances::pod::{self, Terms};
use sparkfit::workload::Role;

use super::{forecast, is_invalid};
use crate::harness::{Cluster, Spark};
use crate::support::objects::{env, limit, spark_pod};
use crate::support::{Process, assert_contains};

/// Probe.java, compiled once for one Spark.
struct Probe<'a> {
    spark: Spark,
    cluster: &'a Cluster,
    java: Command,
}

impl<'a> Probe<'a> {
    fn new(spark: Spark, cluster: &'a Cluster) -> Self {
        Self { spark, cluster, java: spark.java(cluster, "tests/cluster/launch/Probe.java") }
    }

    fn ask(&self, question: &str) -> Command {
        let mut command = Command::new(self.java.get_program());
        let env = self.java.get_envs().filter_map(|(name, value)| Some((name, value?)));
        command.env_clear().envs(env).current_dir(self.cluster.dir());
        command.args(self.java.get_args()).arg(question);
        command
    }

    /// Asks from inside a driver, which runs spark-submit as one in a pod does.
    fn ask_driver(&self, question: &str, options: &[&str]) -> Command {
        let mut command = self.ask("submit");
        command.args(["--master", &format!("k8s://{}", self.cluster.api.url), "--class", "Probe"]);
        for setting in [
            "driver.host=127.0.0.1",
            "driver.bindAddress=127.0.0.1",
            "ui.enabled=false",
            "kubernetes.container.image=spark",
        ] {
            command.args(["--conf", &format!("spark.{setting}")]);
        }
        command.args(options).args(["spark-internal", question]);
        command
    }

    fn variables_size_the_executors(&self) {
        let env = [("SPARK_EXECUTOR_MEMORY", "4g"), ("SPARK_EXECUTOR_CORES", "3")];
        let mut driver = Process::spawn(self.ask_driver("executors", &[]).envs(env));
        let real = self.cluster.first_executor("default", &mut driver);
        let workload = forecast(self.spark, &[], &env);
        let ours = workload.pod(Role::Executor).unwrap();
        let request = &real["spec"]["containers"][0]["resources"]["requests"]["cpu"];
        assert_eq!(ours.cpu.container().request, Cpu::from_quantity(request.as_str().unwrap()));
        assert_eq!(
            ours.memory.container().limit,
            Memory::from_quantity(limit(&real, "memory").as_str().unwrap())
        );
    }

    fn instances_over_the_maximum_stop_it(&self) {
        let options = [
            "--conf=spark.dynamicAllocation.enabled=true",
            "--conf=spark.dynamicAllocation.shuffleTracking.enabled=true",
            "--conf=spark.dynamicAllocation.maxExecutors=5",
            "--conf=spark.executor.instances=6",
        ];
        let output = Process::run(&mut self.ask_driver("executors", &options), "");
        assert!(!output.status.success());
        assert_contains(&output.stderr, "initial executor number 6");
        assert!(is_invalid(&forecast(self.spark, &options, &[])));
    }

    fn a_local_one_holds_the_off_heap_memory_in_a_pod_that_is_not_sized_for_it(&self) {
        let settings = [
            ("spark.kubernetes.driver.master", "local[1]"),
            ("spark.memory.offHeap.enabled", "true"),
            ("spark.memory.offHeap.size", "8g"),
        ];
        let options = settings.map(|(key, value)| format!("--conf={key}={value}"));
        let options = options.each_ref().map(String::as_str);
        let workload = forecast(self.spark, &options, &[]);
        let ours = workload.pod(Role::Driver).unwrap();

        // In its pod, spark-submit makes that setting the master.
        let local = [&options[..], &["--master", "local[1]"]].concat();
        let real = Process::run(&mut self.ask_driver("off-heap", &local), "").success();
        assert_contains(
            &real,
            &format!("answer {}\n", ours.off_heap.as_ref().unwrap().value.units()),
        );
        self.spark.submit(self.cluster, "default", settings).success();
        let built = &self.cluster.spark_pods("default", "driver")[0];
        assert_eq!(
            ours.memory.container().limit,
            Memory::from_quantity(limit(built, "memory").as_str().unwrap())
        );
    }

    fn xmx_is_forbidden_in_the_executors_default_options_where_we_say(&self) {
        let key = "spark.executor.defaultJavaOptions";
        let real = Process::run(self.ask("validate").args([key, "-Xmx1g"]), "");
        assert!(real.status.success() || real.stderr.contains("max heap"), "{real:?}");
        let ours = forecast(self.spark, &["--conf", &format!("{key}=-Xmx1g")], &[]);
        assert_eq!(is_invalid(&ours), !real.status.success(), "{:?}", self.spark);
    }

    fn a_worker_offers_what_we_say(&self) {
        let vars = [("SPARK_WORKER_MEMORY", "3G"), ("SPARK_WORKER_CORES", "3")];
        for flags in [&["-c", "2"][..], &["--memory", "1073741824"], &["-m", "2048"]] {
            let args = [flags, &["spark://127.0.0.1:7077"]].concat();
            // It only parses its arguments, and connects to nothing.
            let real = Process::run(self.ask("worker").args(&args).envs(vars), "");
            let container =
                json!({"command": ["start-worker.sh"], "args": args, "env": env(&vars)});
            let manifest = serde_json::from_value(spark_pod("worker", &container)).unwrap();
            let ours = pod::read(&manifest, Terms::Submitter).unwrap();
            if ours.problems.invalid.is_empty() {
                let (cores, memory) = (ours.cores.unwrap(), ours.offer.unwrap().stated.unwrap());
                let answer = format!("answer {} {}\n", cores.value.0, memory.value.whole_mib());
                assert_contains(&real.success(), &answer);
            } else {
                assert_contains(&real.stderr, "Memory is below 1MB");
            }
        }
    }
}

#[test]
fn real_drivers_and_workers_do_what_we_say() {
    let cluster = Cluster::start();
    let (old, new) = (Probe::new(Spark::V3_5, &cluster), Probe::new(Spark::V4_3, &cluster));
    new.variables_size_the_executors();
    old.instances_over_the_maximum_stop_it();
    new.a_local_one_holds_the_off_heap_memory_in_a_pod_that_is_not_sized_for_it();
    old.xmx_is_forbidden_in_the_executors_default_options_where_we_say();
    new.xmx_is_forbidden_in_the_executors_default_options_where_we_say();
    new.a_worker_offers_what_we_say();
}
