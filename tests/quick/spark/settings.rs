//! What Spark makes of settings and variables.

use serde_json::json;

use crate::check::Checked;
use crate::support::assert_contains;
use crate::support::objects::{env, spark_pod};

const INVALID: &str = "refused invalid-value";

fn submit(version: &str, options: &str) -> Checked {
    Checked::line(&format!("--spark-version {version} -- spark-submit {options} job.jar"))
}

#[test]
fn each_version_forbids_xmx_where_spark_does() {
    for (version, setting, expected) in [
        ("3.5", "executor.defaultJavaOptions=-Xmx1g", "fine"),
        ("4.0", "executor.defaultJavaOptions=-Xmx1g", INVALID),
        ("4.3", "executor.extraJavaOptions=-Dchild=-Xmx1g", INVALID),
        ("4.2", "driver.extraJavaOptions=-Dchild=Xmx1g", INVALID),
        ("4.3", "driver.extraJavaOptions=-Dchild=-Xmx1g", "fine"),
        ("4.3", "driver.defaultJavaOptions='-Da=b -Xmx1g'", INVALID),
    ] {
        let summary = submit(version, &format!("-c spark.{setting}")).summary();
        assert_eq!(summary, expected, "{version} {setting}");
    }
}

#[test]
fn dynamic_allocation_must_start_within_its_maximum() {
    let on = "-c spark.dynamicAllocation.enabled=true";
    let standalone = "--master spark://host --total-executor-cores 8";
    for (options, most, expected) in [
        ("--num-executors 5", 5, "fine"),
        ("--num-executors 0", 5, "fine"),
        ("--num-executors 6", 5, INVALID),
        ("-c spark.dynamicAllocation.initialExecutors=6", 5, INVALID),
        ("-c spark.dynamicAllocation.minExecutors=6", 5, INVALID),
        ("", 0, INVALID),
        (&format!("{standalone} --num-executors 6"), 5, "fine"),
        (&format!("{standalone} -c spark.dynamicAllocation.minExecutors=6"), 5, INVALID),
    ] {
        let options = format!("{options} {on} -c spark.dynamicAllocation.maxExecutors={most}");
        assert_eq!(submit("4.3", &options).summary(), expected, "{options}");
    }
}

#[test]
fn the_drivers_variables_stand_in_for_absent_settings_only() {
    let memory = "-c spark.kubernetes.driverEnv.SPARK_EXECUTOR_MEMORY=4g";
    assert_eq!(submit("3.5", memory).mib("executor", "memoryLimitBytes"), 4505);
    let beaten = submit("3.5", &format!("{memory} --executor-memory 2g"));
    assert_eq!(beaten.mib("executor", "heapBytes"), 2048);

    let cores = "-c spark.kubernetes.driverEnv.SPARK_EXECUTOR_CORES=4 \
        -c spark.kubernetes.executor.request.cores=1 -c spark.kubernetes.executor.limit.cores=1";
    let throttled = submit("3.5", cores);
    assert_eq!(throttled.summary(), "refused cores-over-limit");
    assert_contains(&throttled.said(), "spark.executor.cores=1");
}

#[test]
fn only_a_servers_heap_comes_from_the_daemons_variable() {
    let thrift = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2";
    for (command, daemon_memory, expected) in [
        (
            json!(["start-connect-server.sh", "--driver-memory", "1g"]),
            "8g",
            "refused heap-over-limit",
        ),
        (
            json!(["spark-submit", "--class", thrift, "spark-internal"]),
            "8g",
            "refused heap-over-limit",
        ),
        (json!(["start-thriftserver.sh", "--driver-memory", "8g"]), "1g", "fine"),
        (json!(["start-thriftserver.sh", "--driver-memory", "8g"]), "", "refused heap-over-limit"),
        (json!(["spark-submit", "--driver-memory", "1g", "job.jar"]), "8g", "fine"),
    ] {
        let env = env(&[("SPARK_DAEMON_MEMORY", daemon_memory)]);
        let container =
            json!({"command": command, "env": env, "resources": {"limits": {"memory": "4Gi"}}});
        assert_eq!(
            Checked::object(&spark_pod("driver", &container)).summary(),
            expected,
            "{command}"
        );
    }
}

#[test]
fn only_a_client_mode_launcher_pastes_the_drivers_memory() {
    let on_yarn = |mode| format!("--master yarn --deploy-mode {mode} --driver-memory 2gb");
    assert_eq!(submit("3.5", &on_yarn("cluster")).summary(), "fine");
    assert_eq!(submit("3.5", &on_yarn("client")).summary(), INVALID);
}

#[test]
fn a_near_miss_is_renamed_unless_its_value_may_be_a_secret() {
    let misspelt = submit("4.3", "-c spark.executor.memeory=4g");
    assert_eq!(misspelt.summary(), "warned ignored-setting");
    assert_contains(&misspelt.said(), "spark.executor.memory=4g");
    let secret = submit("4.3", "-c spark.executor.memeory=hunter2hunter2");
    assert_eq!(secret.summary(), "warned ignored-setting");
    assert!(!secret.said().contains("hunter2"));
}

#[test]
fn a_pod_that_exists_has_no_invalid_size_but_its_jvm_and_executors_may() {
    let container = json!({
        "args": ["driver"],
        "env": env(&[("SPARK_DRIVER_BIND_ADDRESS", "0.0.0.0")]),
        "resources": {"limits": {"cpu": "2", "memory": "4Gi"}, "requests": {"cpu": "1"}},
    });
    let mut driver = spark_pod("driver", &container);
    driver["metadata"]["labels"]["spark-version"] = "3.5.7".into();
    for (setting, expected) in [
        ("spark.driver.memoryOverhead=1Gi", "fine"),
        ("spark.driver.memoryOverheadFactor=0", "fine"),
        ("spark.kubernetes.driver.limit.cores=two", "fine"),
        ("spark.driver.cores=0.5", "fine"),
        ("spark.driver.cores=3", "refused cores-over-limit"),
        ("spark.driver.memory=2Gi", INVALID),
        ("spark.kubernetes.memoryOverheadFactor=-1", INVALID),
    ] {
        let settings = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "conf", "ownerReferences": [{"kind": "Pod", "name": "driver"}]},
            "data": {"spark.properties": setting},
        });
        let with_pod = Checked::objects(&[driver.clone(), settings.clone()]).summary();
        assert_eq!(with_pod, expected, "{setting}");
        let without = Checked::object(&settings).summary();
        assert_eq!(without.contains("invalid-value"), expected == INVALID, "{setting}");
    }
}
