//! A Helm release whose replicas run on loopback, as its ServiceAccount and with its arguments.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::service::Service;
use super::{Cluster, Throttle, pods, tools};
use crate::support::net::{client_trusting, metric_sum};
use crate::support::wire::Connection;
use crate::support::{PATIENCE, Process, eventually, listening, repo_path, sparkfit};

const CHART: &str = "manifests/chart";
/// Its folder among the tools, and its image's tag here.
const LAST_RELEASE: &str = "last-release";
pub const DNS_NAME: &str = "sparkfit.sparkfit.svc";
pub const SECRET: &str = "/api/v1/namespaces/sparkfit/secrets/sparkfit-certificates";
pub const CONFIGURATIONS: [&str; 2] = [
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/sparkfit",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/sparkfit",
];

pub struct Release {
    pub cluster: Cluster,
    pub service: Service,
    /// If set, replicas reach the API server through it.
    pub throttle: Option<Throttle>,
}

pub struct Replica {
    pub process: Process,
    pub address: SocketAddr,
    admin_address: SocketAddr,
}

impl Release {
    /// Installs the chart in a new cluster, with more arguments for Helm.
    pub fn install(args: &[&str]) -> Self {
        Self::install_from(&repo_path(CHART), args)
    }

    /// The same, for the last release. Replicas run its binary until an upgrade sets another `image.tag`.
    pub fn install_last_release(args: &[&str]) -> Self {
        let tag = format!("--set=image.tag={LAST_RELEASE}");
        Self::install_from(&tools::installed(LAST_RELEASE).join("chart"), &[args, &[&tag]].concat())
    }

    fn install_from(chart: &Path, args: &[&str]) -> Self {
        let release = Self { cluster: Cluster::start(), service: Service::start(), throttle: None };
        release.apply(chart, args);
        release
    }

    /// Puts a [`Throttle`] in front of the API server, for the replicas that are started from now on.
    pub fn throttled(self) -> Self {
        let account = self.cluster.kubeconfig_for("sparkfit", "sparkfit");
        Self { throttle: Some(Throttle::start(&self.cluster, &account)), ..self }
    }

    pub fn upgrade(&self, args: &[&str]) {
        self.apply(&repo_path(CHART), args);
    }

    fn apply(&self, chart: &Path, args: &[&str]) {
        let port = format!("--set=service.port={}", self.service.address.port());
        let command = [
            "upgrade",
            "--install",
            "sparkfit",
            chart.to_str().unwrap(),
            "--namespace=sparkfit",
            "--create-namespace",
            "--set=listenAddress=127.0.0.1",
            "--set=service.type=ExternalName,service.externalName=localhost",
            &port,
        ];
        self.cluster.helm(&[&command, args].concat()).success();
        self.cluster.wait_for_crds();
    }

    pub fn pod_template(&self) -> Value {
        let path = "/apis/apps/v1/namespaces/sparkfit/deployments/sparkfit";
        self.cluster.api.get(path).unwrap().body["spec"]["template"].take()
    }

    /// Starts replicas at the same moment, and adds each to the Service once it is ready.
    pub fn start<const N: usize>(&self) -> [Replica; N] {
        self.launch().map(|replica| {
            eventually("a replica to be ready", PATIENCE, || replica.is_ready().then_some(()));
            self.service.add(replica.address);
            replica
        })
    }

    /// Takes replicas out of the Service and kills them.
    pub fn kill(&self, replicas: impl IntoIterator<Item = Replica>) {
        for replica in replicas {
            self.service.remove(replica.address);
        }
    }

    /// Starts replicas, and waits only until they listen.
    pub fn launch<const N: usize>(&self) -> [Replica; N] {
        let pod = &self.pod_template()["spec"];
        let account = pod["serviceAccountName"].as_str().unwrap();
        let args = pod["containers"][0]["args"].as_array().unwrap().iter();
        // Replicas share one host here, and the cluster's folder stands in for the volume.
        let args = args.map(|arg| match arg.as_str().unwrap() {
            arg if arg.contains("listen=") => format!("{}:0", arg.rsplit_once(':').unwrap().0),
            arg => arg.replace("=/certs/", "=certs/"),
        });
        let kubeconfig = match &self.throttle {
            Some(throttle) => throttle.kubeconfig.clone(),
            None => self.cluster.kubeconfig_for("sparkfit", account),
        };
        let mut command = if pod["containers"][0]["image"].as_str().unwrap().ends_with(LAST_RELEASE)
        {
            tools::isolated(tools::installed(LAST_RELEASE).join("sparkfit"), self.cluster.dir())
        } else {
            sparkfit()
        };
        command.current_dir(self.cluster.dir()).args(args).arg("--kubeconfig").arg(kubeconfig);
        [(); N].map(|()| Process::spawn(&mut command)).map(Replica::listening)
    }

    /// Waits until a driver pod gets an answer through both configurations.
    pub fn wait_until_called(&self) {
        let answers = || {
            ["admit", "validating"].map(|phase| {
                let labels = [("name", "drivers.sparkfit.dev"), ("type", phase)];
                let labels = [&labels[..], &[("code", "200")]].concat();
                let name = "apiserver_admission_webhook_request_total";
                metric_sum(&self.cluster.api.metrics(), name, &labels)
            })
        };
        eventually("the API server to call both webhooks", PATIENCE, || {
            let before = answers();
            let api = &self.cluster.api;
            api.dry_run(&pods("default"), &pod("driver")).ok()?;
            let after = answers();
            (after[0] > before[0] && after[1] > before[1]).then_some(())
        });
    }

    /// Runs `disturbance` while two clients create driver pods, and fails if one is refused.
    /// Under `failClosed`, that is what a lost review does.
    pub fn loses_no_review_during(&self, disturbance: impl FnOnce() + Send) {
        self.wait_until_called();
        let done = AtomicBool::new(false);
        let client = || {
            let (api, mut created) = (&self.cluster.api, 0);
            while !done.load(Ordering::Relaxed) {
                api.dry_run(&pods("default"), &pod("driver")).unwrap();
                created += 1;
            }
            created
        };
        thread::scope(|scope| {
            let clients = [scope.spawn(client), scope.spawn(client)];
            let outcome = scope.spawn(disturbance).join();
            done.store(true, Ordering::Relaxed);
            let created: u32 = clients.map(|client| client.join().unwrap()).iter().sum();
            outcome.unwrap();
            println!("{created} pods were reviewed, and none was lost");
            assert!(created > 10, "{created} pods are no load");
        });
    }

    /// A connection to one replica's `/mutate`, past the Service.
    pub fn connect(&self, replica: &Replica) -> Connection {
        Connection::open(replica.address, DNS_NAME, &self.secret("ca.crt")).unwrap()
    }

    /// One entry of the certificate Secret, or "".
    pub fn secret(&self, key: &str) -> String {
        let secret = self.cluster.api.get(SECRET);
        secret.map_or(String::new(), |secret| decoded(&secret.body["data"][key]))
    }

    /// The `caBundle` of each hook in both configurations, or "".
    pub fn bundles(&self) -> Vec<String> {
        let configurations = CONFIGURATIONS.map(|path| self.cluster.api.get(path).unwrap().body);
        configurations
            .iter()
            .flat_map(|configuration| configuration["webhooks"].as_array().unwrap())
            .map(|hook| decoded(&hook["clientConfig"]["caBundle"]))
            .collect()
    }
}

impl Replica {
    fn listening(mut process: Process) -> Self {
        let [address, admin_address] = listening(&mut process);
        Self { process, address, admin_address }
    }

    pub fn is_ready(&self) -> bool {
        self.admin("/readyz").status() == 200
    }

    pub fn metrics(&self) -> String {
        self.admin("/metrics").into_body().read_to_string().unwrap()
    }

    fn admin(&self, path: &str) -> ureq::http::Response<ureq::Body> {
        client_trusting("").get(format!("http://{}{path}", self.admin_address)).call().unwrap()
    }
}

/// A pod with this `spark-role`, which any policy admits since it has no Spark container.
pub fn pod(role: &str) -> Value {
    json!({
        "metadata": {"generateName": "pod-", "labels": {"spark-role": role}},
        "spec": {"containers": [{"name": "main", "image": "main"}]},
    })
}

fn decoded(base64: &Value) -> String {
    let bytes = BASE64_STANDARD.decode(base64.as_str().unwrap_or_default());
    String::from_utf8(bytes.unwrap()).unwrap()
}
