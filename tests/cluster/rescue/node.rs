//! A stand-in for a node: it runs real executors as local processes, and kills one that passes its
//! pod's memory limit. It adds up their memory itself, and touches no cgroup.
//!
//! It reports as a kubelet does: it confirms a resize, tells of an end a second late and at the size
//! that the pod has by then, and reports some kills (here every second one) as `Error`.

use std::collections::HashMap;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use rustix::process::{Pid, kill_process};
use serde_json::{Value, json};
use sparkfit::amount::{Amount, Memory};

use super::status;
use crate::harness::{Cluster, Spark, jvm_options, pods};
use crate::support::objects::{limit, spark_container};
use crate::support::{Process, Signal};

const PERIOD: Duration = Duration::from_millis(100);
const REPORT_DELAY: Duration = Duration::from_secs(1);

/// Runs the namespace's executors for as long as `job` takes. Gives its result, and the number of kills.
pub fn with_node<T: Send>(
    cluster: &Cluster,
    spark: Spark,
    namespace: &str,
    job: impl FnOnce() -> T + Send,
) -> (T, usize) {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let node = scope.spawn(|| {
            let mut node = Node { cluster, spark, namespace, containers: HashMap::new(), kills: 0 };
            while !done.load(Ordering::Relaxed) {
                cluster.spark_pods(namespace, "executor").iter().for_each(|pod| node.tend(pod));
                sleep(PERIOD);
            }
            node.kills
        });
        let result = scope.spawn(job).join();
        done.store(true, Ordering::Relaxed);
        let kills = node.join().unwrap();
        (result.unwrap(), kills)
    })
}

struct Node<'a> {
    cluster: &'a Cluster,
    spark: Spark,
    namespace: &'a str,
    /// By the name of their pod.
    containers: HashMap<String, Container>,
    kills: usize,
}

enum Container {
    Running {
        session: Session,
        limit: Memory,
    },
    /// It has stopped, and its pod's status does not say so yet.
    Stopped {
        at: Instant,
        end: End,
    },
}

#[derive(Clone, Copy)]
enum End {
    Exit(i32),
    OomKill,
    /// An OOM kill that is reported as a plain SIGKILL.
    MissedOomKill,
}

impl Node<'_> {
    /// Spark may delete a pod at any moment, so a request about one may fail.
    fn tend(&mut self, pod: &Value) {
        let (api, name) = (&self.cluster.api, pod["metadata"]["name"].as_str().unwrap());
        let path = format!("{}/{name}", pods(self.namespace));
        let report = |status: Value| drop(api.patch(&format!("{path}/status"), &status));
        let wanted = Memory::from_quantity(limit(pod, "memory").as_str().unwrap()).unwrap();

        if !pod["metadata"]["deletionTimestamp"].is_null() {
            self.containers.remove(name);
            let _ = api.delete(&format!("{path}?gracePeriodSeconds=0"));
        } else if pod["spec"]["nodeName"].is_null() {
            // Where there are Node objects, a real scheduler runs.
            if api.count("/api/v1/nodes") == 0 {
                let binding = json!({"metadata": {"name": name}, "target": {"name": "stand-in"}});
                let _ = api.create(&format!("{path}/binding"), &binding);
            }
        } else if pod["status"]["phase"] == "Pending" {
            report(status::running(pod));
            let container = Container::Running { session: self.start(pod), limit: wanted };
            self.containers.insert(name.into(), container);
        } else if let Some(container) = self.containers.get_mut(name) {
            match container {
                Container::Running { session, limit } => {
                    if *limit != wanted {
                        *limit = wanted;
                        report(status::running(pod));
                    }
                    let end = match session.leader.exit_status() {
                        Some(exit) => End::Exit(exit.code().unwrap_or(137)),
                        None if session.memory() > *limit => {
                            self.kills += 1;
                            if self.kills % 2 == 1 { End::OomKill } else { End::MissedOomKill }
                        }
                        None => return,
                    };
                    *container = Container::Stopped { at: Instant::now(), end };
                }
                Container::Stopped { at, end } if at.elapsed() >= REPORT_DELAY => {
                    report(match *end {
                        End::Exit(code) => status::ended(pod, code, "Error"),
                        End::OomKill => status::oom_killed(pod),
                        End::MissedOomKill => status::killed_as_error(pod),
                    });
                    report(status::failed());
                    self.containers.remove(name);
                }
                Container::Stopped { .. } => {}
            }
        }
    }

    /// Does what the entrypoint of Spark's image does.
    fn start(&self, pod: &Value) -> Session {
        let env = spark_container(pod)["env"].as_array().unwrap();
        let vars = || env.iter().filter_map(|var| var["name"].as_str().zip(var["value"].as_str()));
        let var = |name| vars().rfind(|var| var.0 == name).unwrap().1;
        let options = vars().filter(|var| var.0.starts_with("SPARK_JAVA_OPT_")).map(|var| var.1);

        let mut command = self.spark.command("setsid", self.cluster);
        command.arg("java").args(jvm_options(self.cluster)).args(options);
        command
            .args(["-Xms", "-Xmx"].map(|flag| format!("{flag}{}", var("SPARK_EXECUTOR_MEMORY"))));
        command.arg("-cp").arg(self.spark.jars());
        command.arg("org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend");
        for (flag, value) in [
            ("--driver-url", var("SPARK_DRIVER_URL")),
            ("--executor-id", var("SPARK_EXECUTOR_ID")),
            ("--cores", var("SPARK_EXECUTOR_CORES")),
            ("--app-id", var("SPARK_APPLICATION_ID")),
            ("--resourceProfileId", var("SPARK_RESOURCE_PROFILE_ID")),
            ("--hostname", "127.0.0.1"),
            ("--podName", pod["metadata"]["name"].as_str().unwrap()),
        ] {
            command.args([flag, value]);
        }
        Session { leader: Process::spawn(&mut command) }
    }
}

/// An executor and its Python workers, which leave its process group but not its session.
struct Session {
    leader: Process,
}

impl Session {
    fn members(&self) -> impl Iterator<Item = i32> {
        let session = self.leader.pid().to_string();
        fs::read_dir("/proc").unwrap().filter_map(move |entry| {
            let pid = entry.ok()?.file_name().to_str()?.parse().ok()?;
            let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
            // After the command come the state, the parent, the group and the session.
            (stat.rsplit_once(") ")?.1.split(' ').nth(3)? == session).then_some(pid)
        })
    }

    /// What the kernel could not reclaim.
    fn memory(&self) -> Memory {
        Memory::total(self.members().filter_map(|pid| {
            let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
            let kib = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
            Some(Memory::from_units(kib.split_whitespace().next()?.parse::<u64>().ok()? << 10))
        }))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The JVM goes first, or it might report its worker's death as the task's own failure.
        let members: Vec<_> = self.members().filter_map(Pid::from_raw).collect();
        let leader = self.leader.pid();
        self.leader.kill();
        for pid in members.into_iter().filter(|pid| pid.as_raw_pid().cast_unsigned() != leader) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
