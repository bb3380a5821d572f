//! How long two replicas take to resize the survivors of a large application.

use std::time::Instant;

use crate::harness::{Release, Replica, pods};
use crate::inputs::executor;
use crate::support::net::metric_sum;
use crate::support::objects::limit;
use crate::support::{PATIENCE, eventually};
use crate::{in_parallel, status};

const SURVIVORS: usize = 1000;

pub fn run() {
    let release = Release::install(&["--set=rescue=true"]);
    let _replicas: [Replica; 2] = release.start();
    release.wait_until_called();
    let (cluster, path) = (&release.cluster, pods("default"));
    let start = |index| {
        let pod = cluster.create("default", &executor("large", index)).unwrap().body;
        cluster.api.patch(&format!("{path}/large-{index}/status"), &status::running(&pod)).unwrap();
        pod
    };
    in_parallel(1..SURVIVORS + 1, |index| drop(start(index)));
    let victim = start(0);

    let started = Instant::now();
    cluster.api.patch(&format!("{path}/large-0/status"), &status::oom_killed(&victim)).unwrap();
    eventually("the resizes", PATIENCE, || {
        let labels = [("subresource", "resize"), ("code", "200"), ("dry_run", "")];
        let resized = metric_sum(&cluster.api.metrics(), "apiserver_request_total", &labels);
        (resized >= SURVIVORS as f64).then_some(())
    });
    let took = started.elapsed();

    let stored = cluster.api.list(&path);
    let grown = stored.iter().filter(|pod| limit(pod, "memory") != limit(&victim, "memory"));
    assert_eq!(grown.count(), SURVIVORS);
    println!("{SURVIVORS} survivors were resized in {:.1} s.", took.as_secs_f64());
}
