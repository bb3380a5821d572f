//! metrics-server's work for one pod: from the kubelet's figures to samples in the API's stand-in.

use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Guest, LONG_PATIENCE, Lab};
use crate::support::eventually;
use crate::support::objects::spark_container;

/// What the kubelet last read from a container's cgroup.
#[derive(Clone, Copy)]
struct Reading {
    at: Timestamp,
    cpu_seconds: f64,
    working_set_bytes: f64,
}

impl Lab {
    /// Reports this many samples of a pod, all from now on. Each waits until sparkfit has counted
    /// the one before, so nothing else may be measured in the pod's namespace meanwhile.
    pub fn report_samples(&self, pod: &Value, count: usize) {
        let namespace = [("namespace", pod["metadata"]["namespace"].as_str().unwrap())];
        let counted = || self.metric("sparkfit_used_gib_hours_total", &namespace);
        let from_before = self.guest.reading_after(pod, Timestamp::UNIX_EPOCH);
        let mut last = self.guest.reading_after(pod, from_before.at);
        for _ in 0..count {
            let reading = self.guest.reading_after(pod, last.at);
            let window = reading.at.duration_since(last.at).as_secs_f64();
            let usage = json!({
                "cpu": format!("{:.0}n", (reading.cpu_seconds - last.cpu_seconds) / window * 1e9),
                "memory": format!("{:.0}", reading.working_set_bytes),
            });
            let containers = json!([{"name": spark_container(pod)["name"], "usage": usage}]);
            let before = counted();
            self.cluster().report_use(pod, reading.at, &format!("{window:.3}s"), &containers);
            eventually("sparkfit to count a sample", LONG_PATIENCE, || {
                (counted() > before).then_some(())
            });
            last = reading;
        }
    }
}

impl Guest {
    /// Waits for a reading of a later second, since the metrics API's times are whole seconds.
    fn reading_after(&self, pod: &Value, time: Timestamp) -> Reading {
        eventually("the kubelet to measure a pod", LONG_PATIENCE, || {
            // Asking is costly under emulation.
            sleep(Duration::from_secs(1));
            self.reading(pod).filter(|reading| reading.at.as_second() > time.as_second())
        })
    }

    fn reading(&self, pod: &Value) -> Option<Reading> {
        // The port is in `guest/etc/kubelet.yaml`.
        let metrics = self.sh(
            r"exec 3<>/dev/tcp/127.0.0.1/10255; printf 'GET /metrics/resource HTTP/1.0\r\n\r\n' >&3; cat <&3",
        );
        let [container, namespace, name] = [
            &spark_container(pod)["name"],
            &pod["metadata"]["namespace"],
            &pod["metadata"]["name"],
        ];
        let figure = |metric: &str| {
            let series =
                format!("{metric}{{container={container},namespace={namespace},pod={name}}} ");
            let line = metrics.lines().find_map(|line| line.strip_prefix(&series))?;
            let (value, millisecond) = line.split_once(' ').unwrap();
            let at = Timestamp::from_millisecond(millisecond.parse().unwrap()).unwrap();
            Some((value.parse().unwrap(), at))
        };
        let (cpu_seconds, at) = figure("container_cpu_usage_seconds_total")?;
        let (working_set_bytes, _) = figure("container_memory_working_set_bytes")?;
        Some(Reading { at, cpu_seconds, working_set_bytes })
    }
}
