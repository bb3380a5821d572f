//! Pods that look like a client-mode application's executors, and run the commands that a test sends.

use serde_json::{Value, json};

use super::{LONG_PATIENCE, Lab, container_status, limit_mib, mib};
use crate::harness::pods;
use crate::support::objects::{env, spark_container};
use crate::support::{PATIENCE, eventually};

#[derive(Clone, Copy)]
pub struct Shape {
    pub heap_mib: u64,
    pub limit_mib: u64,
    /// A Guaranteed pod takes one of the node's two cores.
    pub guaranteed: bool,
    pub sidecar_mib: Option<u64>,
    /// The `sizeLimit` of its `/scratch`.
    pub scratch: Option<&'static str>,
}

impl Shape {
    /// One step takes it to 448 MiB, and a second to its cap of 576.
    pub const BURSTABLE: Self =
        Self { heap_mib: 64, limit_mib: 192, guaranteed: false, sidecar_mib: None, scratch: None };
    pub const GUARANTEED: Self = Self { guaranteed: true, ..Self::BURSTABLE };
    pub const SMALL_DISK: Self = Self { scratch: Some("8Mi"), ..Self::BURSTABLE };

    pub fn pod(self, job: &str) -> Value {
        let id = fastrand::u32(..).to_string();
        let (name, heap) = (format!("{job}-exec-{id}"), format!("{}m", self.heap_mib));
        let container = |name, command: &[&str], mib| {
            let mut resources = json!({"memory": format!("{mib}Mi")});
            if self.guaranteed {
                resources["cpu"] = "1".into();
            }
            json!({
                "name": name,
                "image": "node.test/spark:1",
                "command": command,
                "resources": {"requests": resources, "limits": resources},
                "volumeMounts": [
                    {"name": "usr", "mountPath": "/usr", "readOnly": true},
                    {"name": "puppets", "mountPath": "/run/puppets"},
                    {"name": "scratch", "mountPath": "/scratch"},
                ],
            })
        };
        let sidecar = self.sidecar_mib.map(|mib| container("logs", &["catatonit", "-P"], mib));
        let mut executor = container("spark-kubernetes-executor", &["puppet"], self.limit_mib);
        executor["args"] = json!(["executor"]);
        executor["env"] = env(&[
            ("SPARK_EXECUTOR_CORES", "1"),
            ("SPARK_EXECUTOR_MEMORY", &heap),
            ("SPARK_APPLICATION_ID", job),
            ("SPARK_EXECUTOR_ID", &id),
            ("SPARK_RESOURCE_PROFILE_ID", "0"),
            ("POD", &name),
        ]);
        let labels = json!({
            "spark-role": "executor",
            "spark-app-name": job,
            "spark-app-selector": format!("spark-{job}"),
            "spark-exec-resourceprofile-id": "0",
        });
        json!({
            "metadata": {"name": name, "labels": labels},
            "spec": {
                "restartPolicy": "Never",
                // These two shorten its start.
                "hostNetwork": true,
                "automountServiceAccountToken": false,
                "containers": sidecar.into_iter().chain([executor]).collect::<Vec<_>>(),
                "volumes": [
                    {"name": "usr", "hostPath": {"path": "/usr"}},
                    {"name": "puppets", "hostPath": {"path": "/run/puppets"}},
                    {"name": "scratch", "emptyDir": {"sizeLimit": self.scratch}},
                ],
            },
        })
    }
}

pub struct Puppet<'a> {
    lab: &'a Lab,
    uid: String,
    path: String,
    pipe: String,
}

impl<'a> Puppet<'a> {
    pub(super) fn once_running(lab: &'a Lab, pod: &Value) -> Self {
        let [uid, namespace, name] =
            ["uid", "namespace", "name"].map(|field| pod["metadata"][field].as_str().unwrap());
        let path = format!("{}/{name}", pods(namespace));
        let puppet = Self { lab, uid: uid.into(), path, pipe: format!("/run/puppets/{name}") };
        eventually(&format!("{name} to run"), LONG_PATIENCE, || {
            let pod = puppet.pod();
            assert_ne!(pod["status"]["phase"], "Failed", "{:#}", pod["status"]);
            container_status(&pod)["state"]["running"].is_object().then_some(())
        });
        lab.guest.sh(&format!("until [ -p {} ]; do sleep 0.1; done", puppet.pipe));
        puppet
    }

    pub fn pod(&self) -> Value {
        self.lab.cluster().api.get(&self.path).unwrap().body
    }

    pub fn delete(&self) {
        self.lab.cluster().api.delete(&format!("{}?gracePeriodSeconds=1", self.path)).unwrap();
    }

    /// Has it run a line of bash without single quotes, and does not wait for that.
    pub fn tell(&self, command: &str) {
        self.lab.guest.sh(&format!("echo '{command}' >{}", self.pipe));
    }

    /// Has it fill this much memory for a moment. `survives` tells what came of that.
    pub fn fill(&self, mib: u64) {
        let fill = format!("dd if=/dev/zero of=/dev/null bs={mib}M count=1 iflag=fullblock");
        self.tell(&format!("{fill} && touch {}.filled", self.pipe));
    }

    /// Waits for the end of a `fill`. A kill has ended once the kubelet has reported it, by any reason.
    #[track_caller]
    pub fn survives(&self) -> bool {
        let has_filled = format!("if rm {}.filled 2>/dev/null; then echo yes; fi", self.pipe);
        let survived = eventually("memory to be filled, or a kill", PATIENCE, || {
            if self.lab.trace.killed(&self.uid).is_some() {
                return Some(false);
            }
            (self.lab.guest.sh(&has_filled) == "yes").then_some(true)
        });
        if !survived {
            self.ended();
        }
        survived
    }

    /// Has the kernel kill it, by filling its whole limit.
    #[track_caller]
    pub fn run_out_of_memory(&self) {
        self.fill(limit_mib(&self.pod()).unwrap());
        assert!(!self.survives(), "it has more memory than its limit");
    }

    /// Sends SIGKILL to its processes from outside.
    pub fn sigkill(&self) {
        self.lab.guest.sh(&format!("echo 1 >{}/cgroup.kill", self.cgroup()));
    }

    /// Waits for the first status in which it has ended, and gives how.
    #[track_caller]
    pub fn ended(&self) -> Value {
        let (_, pod) =
            eventually("a container's end", PATIENCE, || self.lab.trace.ended(&self.uid));
        container_status(&pod)["state"]["terminated"].clone()
    }

    /// Waits until the kubelet confirms a limit other than this, and gives it, in MiB.
    #[track_caller]
    pub fn resized_from(&self, old_mib: u64) -> u64 {
        eventually(&format!("a resize from {old_mib} MiB"), PATIENCE, || {
            let pod = self.pod();
            let status = container_status(&pod);
            assert!(
                status["state"]["running"].is_object() && status["restartCount"] == 0,
                "{status}"
            );
            mib(&status["resources"]["limits"]["memory"]).filter(|&mib| mib != old_mib)
        })
    }

    pub fn request_mib(&self) -> u64 {
        mib(&spark_container(&self.pod())["resources"]["requests"]["memory"]).unwrap()
    }

    /// What the kernel allows its container and its whole pod, in MiB.
    pub fn memory_max(&self) -> [u64; 2] {
        let both =
            self.lab.guest.sh(&format!("cd {}; cat memory.max ../memory.max", self.cgroup()));
        let (own, pod) = both.split_once('\n').unwrap();
        [own, pod].map(|bytes| bytes.parse::<u64>().unwrap() >> 20)
    }

    fn cgroup(&self) -> String {
        cgroup(&self.pod())
    }
}

/// A shell word for the cgroup of a pod's last container.
pub fn cgroup(pod: &Value) -> String {
    let id = container_status(pod)["containerID"].as_str().unwrap().replace("://", "-");
    format!("$(find /sys/fs/cgroup/kubepods.slice -name cri-{id}.scope)")
}
