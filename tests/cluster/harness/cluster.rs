//! One test's cluster. It has no nodes and no controllers, so pods stay Pending and nothing is
//! garbage-collected.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::control_plane::ControlPlane;
use super::{Api, Refusal, Reply, tools};
use crate::support::objects::merged;
use crate::support::{Output, PATIENCE, Process, eventually};

/// etcd and kube-apiserver on loopback, stopped when dropped.
pub struct Cluster {
    /// The API, as an administrator.
    pub api: Api,
    /// An administrator's kubeconfig.
    pub kubeconfig: PathBuf,
    control_plane: ControlPlane,
    dir: TempDir,
}

impl Cluster {
    /// Starts a cluster whose `default` namespace is ready for pods.
    pub fn start() -> Self {
        let dir = TempDir::with_prefix("sparkfit-cluster-").unwrap();
        let control_plane = ControlPlane::start(dir.path());
        let cluster = Self {
            api: control_plane.admin_api(),
            kubeconfig: dir.path().join("admin.kubeconfig"),
            control_plane,
            dir,
        };
        cluster.write_kubeconfig(
            &cluster.kubeconfig,
            "default",
            &cluster.control_plane.admin_token,
        );
        cluster.namespace("default");
        cluster
    }

    /// Kills the API server, and waits until a new one is ready on the same port and etcd.
    pub fn restart_api_server(&mut self) {
        self.control_plane.restart_api_server();
    }

    /// From now on the API server takes connections and answers none.
    pub fn freeze_api_server(&mut self) {
        self.control_plane.freeze_api_server();
    }

    /// Starts the scheduler, and the controllers without which a real node runs no Deployment's pods.
    pub fn start_controllers(&self) -> [Process; 2] {
        let names = "deployment,replicaset,root-ca-cert-publisher,nodelifecycle";
        [self.start_scheduler(), self.start_controller_manager(names)]
    }

    pub fn start_scheduler(&self) -> Process {
        Process::spawn(&mut self.component("kube-scheduler"))
    }

    /// With the controllers in this comma-separated list.
    pub fn start_controller_manager(&self, controllers: &str) -> Process {
        let mut manager = self.component("kube-controller-manager");
        manager.arg("--root-ca-file").arg(&self.control_plane.certificate.cert_file);
        // A busy emulated node misses heartbeats.
        manager.args(["--controllers", controllers, "--node-monitor-grace-period=10m"]);
        Process::spawn(&mut manager)
    }

    /// A node with no kubelet, to which the scheduler binds pods. It has these other fields.
    pub fn node(&self, name: &str, cpu: &str, memory: &str, fields: &Value) {
        let offered = json!({"cpu": cpu, "memory": memory, "pods": "500"});
        let node = json!({"metadata": {"name": name}, "status": {"allocatable": offered, "capacity": offered}});
        self.api.create("/api/v1/nodes", &merged(node, fields)).unwrap();
        // The API server taints a new node as not ready.
        let taints = json!({"spec": {"taints": fields["spec"]["taints"]}});
        self.api.patch(&format!("/api/v1/nodes/{name}"), &taints).unwrap();
    }

    /// Replaces etcd's data with what it held before `changes`, and starts the control plane again.
    pub fn restore_after(&mut self, changes: impl FnOnce(&Self)) {
        let [data, backup] = ["etcd", "etcd-backup"].map(|name| self.dir().join(name));
        self.control_plane.restart(|| {
            Process::run(Command::new("cp").arg("-r").args([&data, &backup]), "").success();
        });
        changes(self);
        self.control_plane.restart(|| {
            fs::remove_dir_all(&data).unwrap();
            fs::rename(&backup, &data).unwrap();
        });
    }

    fn component(&self, program: &str) -> Command {
        let mut command = tools::kubernetes(program, self.dir());
        command.arg("--kubeconfig").arg(&self.kubeconfig);
        command.args(["--leader-elect=false", "--secure-port=0"]);
        command
    }

    /// A folder that is removed with the cluster.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// Makes sure of a namespace, and of the `default` ServiceAccount that its pods need.
    pub fn namespace(&self, name: &str) {
        let accounts = format!("/api/v1/namespaces/{name}/serviceaccounts");
        for (path, name) in [("/api/v1/namespaces", name), (&accounts, "default")] {
            if let Err(refusal) = self.api.create(path, &json!({"metadata": {"name": name}})) {
                assert_eq!(refusal.body["reason"], "AlreadyExists", "{}", refusal.message);
            }
        }
    }

    /// Creates a ResourceQuota with nothing used, and the status without which it does not apply.
    pub fn quota(&self, namespace: &str, name: &str, spec: &Value) {
        let quotas = format!("/api/v1/namespaces/{namespace}/resourcequotas");
        self.api.create(&quotas, &json!({"metadata": {"name": name}, "spec": spec})).unwrap();
        let resources = spec["hard"].as_object().unwrap().keys();
        let used: Value = resources.map(|resource| (resource, "0")).collect();
        let status = json!({"status": {"hard": spec["hard"], "used": used}});
        self.api.patch(&format!("{quotas}/{name}/status"), &status).unwrap();
    }

    /// Creates an object of a core kind, in a namespace.
    pub fn create(&self, namespace: &str, object: &Value) -> Result<Reply, Refusal> {
        let resource = object["kind"].as_str().unwrap().to_lowercase();
        self.api.create(&format!("/api/v1/namespaces/{namespace}/{resource}s"), object)
    }

    pub fn kubectl_apply(&self, object: &Value) -> Output {
        self.kubectl(&["apply", "--filename=-"], &object.to_string())
    }

    pub fn wait_for_crds(&self) {
        self.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").success();
        // Until the API server has cached a new kind, it answers a watch of it with 429.
        for crd in self.api.list("/apis/apiextensions.k8s.io/v1/customresourcedefinitions") {
            let [group, version, kind] =
                ["/spec/group", "/status/storedVersions/0", "/spec/names/plural"]
                    .map(|field| crd.pointer(field).unwrap().as_str().unwrap());
            let from_cache = format!("/apis/{group}/{version}/{kind}?resourceVersion=0");
            eventually(kind, PATIENCE, || self.api.get(&from_cache).ok());
        }
    }

    pub fn events(&self, namespace: &str) -> Vec<Value> {
        self.api.list(&format!("/api/v1/namespaces/{namespace}/events"))
    }

    pub fn kubectl(&self, args: &[&str], stdin: &str) -> Output {
        self.run_client("kubectl", args, stdin)
    }

    pub fn helm(&self, args: &[&str]) -> Output {
        self.run_client("helm", args, "")
    }

    /// A kubeconfig that acts as an existing ServiceAccount, in its namespace.
    pub fn kubeconfig_for(&self, namespace: &str, account: &str) -> PathBuf {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let issued = self.api.create(&path, &json!({"spec": {}})).unwrap().body;
        let file = self.dir().join(format!("{namespace}.{account}.kubeconfig"));
        self.write_kubeconfig(&file, namespace, issued["status"]["token"].as_str().unwrap());
        file
    }

    fn run_client(&self, program: &str, args: &[&str], stdin: &str) -> Output {
        let mut command = tools::kubernetes(program, self.dir());
        Process::run(command.env("KUBECONFIG", &self.kubeconfig).args(args), stdin)
    }

    fn write_kubeconfig(&self, file: &Path, namespace: &str, token: &str) {
        let ca = BASE64_STANDARD.encode(&self.control_plane.certificate.pem);
        let cluster = json!({"server": self.api.url, "certificate-authority-data": ca});
        let context = json!({"cluster": "test", "user": "test", "namespace": namespace});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        });
        fs::write(file, kubeconfig.to_string()).unwrap();
    }
}
