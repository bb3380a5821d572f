//! The `-Xmx` that Spark's launcher gives a driver.

use sparkfit::amount::{Amount, jvm_size};
use sparkfit::workload::Role;
use tempfile::TempDir;

use super::{forecast, is_invalid};
use crate::harness::{Spark, tools};
use crate::support::Process;

const THRIFT: &str = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2";
const CONNECT: &str = "org.apache.spark.sql.connect.service.SparkConnectServer";

/// The command that the launcher would run, or `None` if it rejects the options.
fn launched(spark: Spark, options: &[&str], env: &[(&str, &str)]) -> Option<Vec<String>> {
    let (home, scratch) = (
        tools::installed(&format!("spark-{}", spark.version())).join("pyspark"),
        TempDir::new().unwrap(),
    );
    let mut java = tools::isolated("java", scratch.path());
    java.envs(env.iter().copied())
        .env("SPARK_HOME", &home)
        // It only names build folders, which an installed Spark lacks.
        .env("SPARK_SCALA_VERSION", "2.13")
        .args(["-XX:TieredStopAtLevel=1", "-cp"])
        .arg(home.join("jars/*"))
        .args(["org.apache.spark.launcher.Main", "org.apache.spark.deploy.SparkSubmit"])
        .args(options)
        .arg("spark-internal");
    let output = Process::run(&mut java, "");
    // It answers a rejection with a command that only prints the usage.
    let is_rejected = output.stderr.contains("max heap(Xmx)");
    (!is_rejected).then(|| output.success().split('\0').map(String::from).collect())
}

fn pasted(command: &[String]) -> Option<&str> {
    command.iter().find_map(|word| word.strip_prefix("-Xmx"))
}

#[test]
fn we_name_the_heap_that_the_launcher_gives_or_know_that_it_gives_none() {
    let both = [("SPARK_DAEMON_MEMORY", "3g"), ("SPARK_DRIVER_MEMORY", "2g")];
    for spark in Spark::ALL {
        let server = if spark == Spark::V3_2 { THRIFT } else { CONNECT };
        for (options, env) in [
            (&["--class", server, "--driver-memory", "1g"][..], &both[..]),
            (&["--class", THRIFT], &[("SPARK_DAEMON_MEMORY", ""), both[1]]),
            (&["--class", "Job"], &both),
            (&["--driver-java-options", "-Dchild=-Xmx512m"], &[]),
            (&["--driver-java-options", "-Da=b -Xmx512m"], &[]),
        ] {
            let real = launched(spark, options, env)
                .map(|command| jvm_size::parse(pasted(&command).unwrap()).unwrap().units());
            let ours = forecast(spark, options, env);
            let heap = ours.pod(Role::Driver).unwrap().heap.as_ref().unwrap().value.units();
            assert_eq!((!is_invalid(&ours)).then_some(heap), real, "{spark:?} {options:?}");
        }
    }
    let on_yarn = ["--master", "yarn", "--deploy-mode", "cluster", "--driver-memory", "2gb"];
    assert_eq!(pasted(&launched(Spark::V3_5, &on_yarn, &[]).unwrap()), None);
}
