//! All that the API server and the guest's kernel have said of pods, stamped as it reached the host.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use serde_json::Value;

use super::{Guest, container_status, limit_mib};
use crate::harness::Api;

pub struct Trace {
    pods: Log<Value>,
    /// The lines of `guest/usr/local/bin/follow`.
    kernel: Log<String>,
}

type Log<T> = Arc<Mutex<Vec<(Instant, T)>>>;

fn record<T: Send + 'static>(entries: impl Iterator<Item = T> + Send + 'static) -> Log<T> {
    let log = Log::default();
    let writer = Arc::clone(&log);
    thread::spawn(move || entries.for_each(|it| writer.lock().unwrap().push((Instant::now(), it))));
    log
}

impl Trace {
    pub fn start(api: &Api, guest: &Guest) -> Self {
        // A real-time priority keeps the stamps close to the events on a busy guest.
        let kernel = record(guest.lines("chrt --fifo 50 follow"));
        Self { pods: record(api.watch("/api/v1/pods")), kernel }
    }

    /// Every state of a pod, the oldest first.
    pub fn history(&self, uid: &str) -> Vec<(Instant, Value)> {
        let pods = self.pods.lock().unwrap();
        pods.iter().filter(|(_, pod)| pod["metadata"]["uid"] == uid).cloned().collect()
    }

    /// The uids of all the pods that a namespace has had.
    pub fn uids(&self, namespace: &str) -> Vec<String> {
        self.uids_where(|_, pod| pod["metadata"]["namespace"] == namespace)
    }

    /// When the kernel killed a process of this pod for lack of memory.
    pub fn killed(&self, uid: &str) -> Option<Instant> {
        self.kernel_said(uid, |line| line.starts_with("kill "))
    }

    /// The first state of a pod in which its Spark container has ended.
    pub fn ended(&self, uid: &str) -> Option<(Instant, Value)> {
        let mut history = self.history(uid).into_iter();
        history.find(|(_, pod)| container_status(pod)["state"]["terminated"].is_object())
    }

    /// Prints how long each step took, for the kills and resizes since then.
    pub fn print_times(&self, since: Instant) {
        let uids = self.uids_where(|at, _| at >= since);
        let ends: Vec<_> = uids.iter().filter_map(|uid| self.ended(uid)).collect();
        let (mut reported, mut stored, mut applied) = (Vec::new(), Vec::new(), Vec::new());
        let mut reasons = BTreeMap::<String, usize>::new();

        for uid in &uids {
            let killed = self.killed(uid).filter(|killed| *killed >= since);
            if let Some((killed, (at, pod))) = killed.zip(self.ended(uid)) {
                reported.push(at - killed);
                let reason = &container_status(&pod)["state"]["terminated"]["reason"];
                *reasons.entry(reason.as_str().unwrap_or_default().into()).or_default() += 1;
            }

            let mut sizes = self.history(uid);
            sizes.dedup_by_key(|(_, pod)| limit_mib(pod));
            for [(before, _), (at, pod)] in sizes.array_windows().filter(|[_, to]| to.0 >= since) {
                let namespace = &pod["metadata"]["namespace"];
                let causes = ends.iter().filter(|(end, dead)| {
                    (before..=at).contains(&end) && dead["metadata"]["namespace"] == *namespace
                });
                stored.extend(causes.map(|(end, _)| *at - *end).max());
                let write = format!(".scope/ {}", limit_mib(pod).unwrap_or_default() << 20);
                let written = self.kernel_said(uid, |line| line.ends_with(&write));
                applied.extend(written.map(|written| written - *at));
            }
        }

        if !reasons.is_empty() {
            println!("  kills were reported as {reasons:?}");
        }
        for (step, mut times) in [
            ("kill to status", reported),
            ("status to resize stored", stored),
            ("resize to memory.max", applied),
        ] {
            times.sort();
            if let Some((least, most)) = times.first().zip(times.last()) {
                let [least, median, most] =
                    [least, &times[times.len() / 2], most].map(std::time::Duration::as_secs_f64);
                let count = times.len();
                println!("  {step}: {least:.2} to {most:.2} s, median {median:.2} of {count}");
            }
        }
    }

    fn uids_where(&self, wanted: impl Fn(Instant, &Value) -> bool) -> Vec<String> {
        let pods = self.pods.lock().unwrap();
        let pods = pods.iter().filter(|(at, pod)| wanted(*at, pod));
        let mut uids: Vec<String> =
            pods.filter_map(|(_, pod)| Some(pod["metadata"]["uid"].as_str()?.into())).collect();
        uids.sort();
        uids.dedup();
        uids
    }

    fn kernel_said(&self, uid: &str, wanted: impl Fn(&str) -> bool) -> Option<Instant> {
        // This is how systemd spells it in the name of a cgroup.
        let uid = uid.replace('-', "_");
        let lines = self.kernel.lock().unwrap();
        lines.iter().find(|(_, line)| line.contains(&uid) && wanted(line)).map(|(at, _)| *at)
    }
}
