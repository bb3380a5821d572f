//! Standalone workers.

use serde_json::json;

use super::{container, deployment, limit_range};
use crate::check::Checked;
use crate::support::objects::{application, merged, spark_pod};
use crate::support::{Webhook, assert_contains};

const START: &str = "/opt/spark/sbin/start-worker.sh spark://master:7077";
const MEMORY: &str = "SPARK_WORKER_MEMORY";
const OVER: &str = "refused memory-over-limit";

#[test]
fn a_worker_is_refused_only_where_a_stated_value_is_over() {
    for (flags, env, limit, expected) in [
        ("", &[][..], "2Gi", "fine"),
        ("", &[], "1536Mi", "warned thin-headroom"),
        ("", &[], "768Mi", "warned memory-over-limit"),
        ("", &[(MEMORY, "3g")], "4Gi", "fine"),
        ("", &[(MEMORY, "3g"), ("SPARK_DAEMON_MEMORY", "2g")], "4Gi", "warned thin-headroom"),
        ("", &[(MEMORY, "8g")], "4Gi", OVER),
        ("--memory 2g", &[(MEMORY, "8g")], "4Gi", "fine"),
        ("-m 8G", &[], "4Gi", OVER),
        ("-c 4", &[], "4Gi", "refused cores-over-limit"),
        ("", &[("SPARK_WORKER_CORES", "4")], "4Gi", "refused cores-over-limit"),
        ("", &[(MEMORY, "2048")], "4Gi", "refused invalid-value"),
        ("", &[(MEMORY, "2Gi")], "4Gi", "warned invalid-value"),
        ("-m $SIZE", &[], "4Gi", "warned unreadable-value"),
    ] {
        let worker = container(&["sh", "-c", &format!("{START} {flags}")], env, limit);
        assert_eq!(
            Checked::object(&deployment(&worker)).summary(),
            expected,
            "{flags} {env:?} {limit}"
        );
    }
}

#[test]
fn a_worker_is_known_by_its_program_or_its_images_mode_and_a_master_is_not_one() {
    let class = |name| ["spark-class", name, "spark://master:7077"];
    let webhook = Webhook::start(&[]);
    for (command, mode, expected) in [
        (&class("org.apache.spark.deploy.worker.Worker")[..], "", "warned memory-over-limit"),
        (&[], "worker", "warned memory-over-limit"),
        (&["/spark-worker"], "", "warned memory-over-limit"),
        (&class("org.apache.spark.deploy.master.Master"), "", "admitted"),
        (&[], "master", "admitted"),
    ] {
        let mode = if mode.is_empty() { ("OTHER", "") } else { ("SPARK_MODE", mode) };
        let pod = spark_pod("worker", &container(command, &[(MEMORY, "8g"), mode], "4Gi"));
        assert_eq!(webhook.verdict(&pod), expected, "{command:?} {mode:?}");
    }
}

#[test]
fn a_workers_fixes_leave_room_for_its_own_jvm() {
    for (env, limit, fix) in [
        (&[(MEMORY, "8g")][..], "4Gi", r#"env[SPARK_WORKER_MEMORY]: "3g""#),
        (&[], "768Mi", r#"resources.limits.memory: "2048Mi""#),
    ] {
        let worker = container(&["sh", "-c", START], env, limit);
        assert_contains(&Checked::object(&deployment(&worker)).said(), fix);
    }
}

#[test]
fn a_spark_clusters_worker_is_the_container_of_that_name() {
    let cluster = |containers| {
        let template = json!({"spec": {"containers": containers}});
        let spec = json!({"workerSpec": {"statefulSetSpec": {"template": template}}});
        application("spark.apache.org/v1", "SparkCluster", &spec)
    };
    let sidecar = container(&[], &[], "10Mi");
    let worker = merged(container(&[], &[(MEMORY, "8g")], "4Gi"), &json!({"name": "worker"}));
    assert_eq!(Checked::object(&cluster(json!([sidecar, worker]))).summary(), OVER);
    let plain = cluster(json!([sidecar]));
    assert_eq!(Checked::object(&plain).summary(), "fine");
    assert_eq!(
        Checked::objects(&[limit_range("512Mi"), plain]).summary(),
        "warned memory-over-limit"
    );
}

#[test]
fn a_missing_cpu_limit_is_no_stated_value() {
    let quota = application("v1", "ResourceQuota", &json!({"hard": {"limits.cpu": "100"}}));
    let worker = json!({"command": ["sh", "-c", START]});
    assert_eq!(
        Checked::objects(&[quota, deployment(&worker)]).summary(),
        "warned cpu-limit-missing"
    );
}
