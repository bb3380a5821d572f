//! One run of a job, in a namespace of the same name.

use std::thread;

use serde_json::{Value, json};

use super::{Lab, Puppet, Shape, container_status, limit_mib};
use crate::harness::pods;
use crate::support::objects::merged;
use crate::support::{PATIENCE, Process, eventually, sparkfit};

/// Dropping it deletes its pods, and shows them and their Events if the test is failing.
pub struct Job<'a> {
    pub lab: &'a Lab,
    pub name: String,
}

impl Lab {
    /// No other scenario may use this name.
    pub fn job(&self, name: &str) -> Job<'_> {
        self.cluster().namespace(name);
        Job { lab: self, name: name.into() }
    }
}

impl Job<'_> {
    /// Starts executors that do only what they are told, and waits until they run.
    pub fn start<const N: usize>(&self, shape: Shape) -> [Puppet<'_>; N] {
        let pods = [(); N].map(|()| self.create(&shape.pod(&self.name)));
        pods.map(|pod| Puppet::once_running(self.lab, &pod))
    }

    #[track_caller]
    pub fn create(&self, pod: &Value) -> Value {
        self.lab.cluster().api.create(&pods(&self.name), pod).unwrap().body
    }

    /// The memory limit in MiB that a new executor would get now.
    pub fn new_limit(&self, shape: Shape) -> u64 {
        let reply = self.lab.cluster().api.dry_run(&pods(&self.name), &shape.pod(&self.name));
        limit_mib(&reply.unwrap().body).unwrap()
    }

    /// Returns once sparkfit has seen all that has happened to pods so far, so that a test can tell
    /// what it did not do. Its watch is in order, so this writes a kill into the status of a pod
    /// of another job, which never runs, and waits for that job's rescue.
    pub fn wait_until_seen(&self) {
        let marker = self.lab.job(&format!("marker-{}", fastrand::u32(..)));
        let shape = Shape::BURSTABLE;
        let pod = merged(shape.pod(&marker.name), &json!({"spec": {"schedulerName": "none"}}));
        let pod = marker.create(&pod);
        let end =
            json!({"exitCode": 137, "reason": "OOMKilled", "finishedAt": jiff::Timestamp::now()});
        let status =
            json!({"name": pod["spec"]["containers"][0]["name"], "state": {"terminated": end}});
        let path =
            format!("{}/{}/status", pods(&marker.name), pod["metadata"]["name"].as_str().unwrap());
        let status = json!({"status": {"containerStatuses": [status]}});
        self.lab.cluster().api.patch(&path, &status).unwrap();
        eventually("sparkfit to catch up", PATIENCE, || {
            (marker.new_limit(shape) > shape.limit_mib).then_some(())
        });
    }

    /// The reason and the message of each of sparkfit's Events about a kill.
    pub fn kill_events(&self) -> Vec<(String, String)> {
        let events = self.lab.cluster().events(&self.name).into_iter();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let events = events.map(|event| (text(&event["reason"]), text(&event["message"])));
        events.filter(|(_, message)| message.contains("[oom-killed]")).collect()
    }

    /// Waits for an Event about a kill, and gives its message.
    #[track_caller]
    pub fn event(&self, reason: &str) -> String {
        eventually(&format!("an Event with the reason {reason}"), PATIENCE, || {
            self.kill_events().into_iter().find(|event| event.0 == reason).map(|event| event.1)
        })
    }

    /// The output of a command of sparkfit's in the job's namespace, which must succeed.
    #[track_caller]
    pub fn ask(&self, args: &[&str]) -> String {
        let mut command = sparkfit();
        command.env("KUBECONFIG", &self.lab.cluster().kubeconfig);
        Process::run(command.args(args).args(["-n", &self.name]), "").success()
    }

    /// Waits until `sparkfit why` says all of these of the job, in under 25 lines.
    #[track_caller]
    pub fn why_says(&self, words: &[&str]) {
        let text = eventually(&format!("why to say {words:?}"), PATIENCE, || {
            Some(self.ask(&["why", &self.name]))
                .filter(|text| words.iter().all(|word| text.contains(word)))
        });
        let rows: usize = text.lines().map(|line| line.chars().count().div_ceil(100).max(1)).sum();
        assert!(rows < 25, "{text}");
    }

    fn print_state(&self) {
        let (api, name) = (&self.lab.cluster().api, &self.name);
        for pod in api.list(&pods(name)) {
            let (status, limit) = (container_status(&pod), limit_mib(&pod));
            let [name, phase] = [&pod["metadata"]["name"], &pod["status"]["phase"]];
            println!(
                "  pod {name}: {phase}, limit {limit:?}, {} {}",
                status["state"], status["resources"]
            );
        }
        for event in self.lab.cluster().events(name).iter().filter(|it| it["type"] != "Normal") {
            println!("  Event {}: {}", event["reason"], event["message"]);
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.print_state();
        }
        // There is no need to wait: the scheduler holds back the next pods until there is room.
        let _ =
            self.lab.cluster().api.delete(&format!("{}?gracePeriodSeconds=1", pods(&self.name)));
    }
}
