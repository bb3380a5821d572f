//! The cluster tests' control plane and Helm release, with a scheduler and one real node.

mod guest;
mod image;
mod job;
mod puppet;
mod samples;
mod spark;
mod trace;

use std::time::Duration;

use serde_json::Value;
use sparkfit::amount::{Amount, Memory};

pub use self::guest::Guest;
pub use self::job::Job;
pub use self::puppet::{Puppet, Shape, cgroup};
pub use self::spark::driver_args;
use self::trace::Trace;
use crate::harness::{Cluster, Release, Replica, pods};
use crate::support::net::metric_sum;
use crate::support::objects::{limit, spark_container};
use crate::support::{PATIENCE, Process, eventually};

/// For what is slow under emulation: a boot, a pod's start, a Spark job.
pub const LONG_PATIENCE: Duration = Duration::from_mins(15);

const NODE: &str = "/api/v1/nodes/guest";
const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/sparkfit/leases/sparkfit";

pub struct Lab {
    pub trace: Trace,
    pub guest: Guest,
    /// A replica on the host, with the chart's values that it was started under.
    replica: Option<(Replica, String)>,
    _controllers: [Process; 2],
    release: Release,
}

impl Lab {
    pub fn start() -> Self {
        let release = Release::install(&["--set=replicas=0"]);
        let cluster = &release.cluster;
        let controllers = cluster.start_controllers();
        let guest = Guest::boot(cluster);
        eventually("the node to take pods", LONG_PATIENCE, || {
            cluster.api.get(NODE).ok().filter(|node| node.body["spec"]["taints"].is_null())
        });
        let trace = Trace::start(&cluster.api, &guest);
        Self { trace, guest, replica: None, _controllers: controllers, release }
    }

    pub fn cluster(&self) -> &Cluster {
        &self.release.cluster
    }

    /// Has sparkfit run under these values of the chart, such as `rescue=true`. It runs on the host,
    /// where emulation does not slow it.
    pub fn with_sparkfit(&mut self, values: &str) -> &Self {
        if self.replica.as_ref().is_none_or(|(_, running)| running != values) {
            self.stop_sparkfit(values);
            let [replica] = self.release.start();
            self.replica = Some((replica, values.into()));
            self.release.wait_until_called();
        }
        self
    }

    /// Has the chart's Deployment run sparkfit on the node, and gives its pod.
    pub fn deploy_sparkfit(&mut self, values: &str) -> Value {
        self.stop_sparkfit(values);
        let import = "ctr --namespace k8s.io images import -";
        self.guest.feed(import, &image::pack("node.test/sparkfit:1"));
        self.release.upgrade(&[
            "--set=replicas=1,listenAddress=0.0.0.0",
            "--set-string=image.repository=node.test/sparkfit,image.tag=1",
            &format!("--set={values}"),
        ]);
        let pod = eventually("sparkfit's pod to be ready", LONG_PATIENCE, || {
            let pod = self.cluster().api.list(&pods("sparkfit")).pop()?;
            let status = container_status(&pod);
            assert!(status["lastState"]["terminated"].is_null(), "it has ended: {status:#}");
            (status["ready"] == true).then_some(pod)
        });
        let port = &spark_container(&pod)["ports"][0]["containerPort"];
        self.guest.relay_to(&format!("{}:{port}", pod["status"]["podIP"].as_str().unwrap()));
        self.release.service.add(self.guest.relay);
        self.release.wait_until_called();
        pod
    }

    /// The memory that the node has for pods.
    pub fn allocatable_mib(&self) -> u64 {
        mib(&self.cluster().api.get(NODE).unwrap().body["status"]["allocatable"]["memory"]).unwrap()
    }

    /// A metric of the replica on the host.
    fn metric(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let (replica, _) = self.replica.as_ref().expect("sparkfit runs on the host");
        metric_sum(&replica.metrics(), name, labels)
    }

    /// Prints the end of sparkfit's log, if it runs on the host.
    pub fn print_log(&self) {
        let log = self.replica.as_ref().map(|(it, _)| it.process.stderr()).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        println!("{}", lines[lines.len().saturating_sub(10)..].join("\n"));
    }

    /// Stops it wherever it runs, and leaves the release at these values.
    fn stop_sparkfit(&mut self, values: &str) {
        self.release.kill(self.replica.take().map(|(replica, _)| replica));
        self.release.service.remove(self.guest.relay);
        self.release.upgrade(&[&format!("--set={values},replicas=0")]);
        let api = &self.cluster().api;
        eventually("sparkfit's pods to end", PATIENCE, || {
            api.list(&pods("sparkfit")).is_empty().then_some(())
        });
        // The next replica would otherwise wait for it to lapse.
        let _ = api.delete(LEASE);
    }
}

/// The status of a pod's last container, which is Spark's, or null.
pub fn container_status(pod: &Value) -> &Value {
    let statuses = pod["status"]["containerStatuses"].as_array().into_iter().flatten();
    let mut statuses = statuses.filter(|status| status["name"] == spark_container(pod)["name"]);
    statuses.next().unwrap_or(&Value::Null)
}

/// The memory limit in the spec of a pod's last container.
pub fn limit_mib(pod: &Value) -> Option<u64> {
    mib(limit(pod, "memory"))
}

pub fn mib(quantity: &Value) -> Option<u64> {
    Some(Memory::from_quantity(quantity.as_str()?)?.units() >> 20)
}
