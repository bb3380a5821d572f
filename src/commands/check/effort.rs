//! The limits on the time and the memory that the jobs of one file may take.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::entrances::Subject;
use crate::manifest::PodManifest;
use crate::spark::{Launch, Template};

/// Scripts, jobs and rules each have limits, but their costs multiply, and only a clock sees that.
/// A build without optimisation is some 15 times slower.
const MAX_TIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 6 * 15 } else { 6 });
const MAX_JOBS: usize = 10_000;
const MAX_KEPT_BYTES: usize = 100 << 20;
/// A fix is found by judging its job many times over.
const MAX_SETTINGS: usize = 10_000;
const MAX_JOB_BYTES: usize = 4 << 20;

/// About what each takes in memory, beside its text.
const SETTING_BYTES: usize = 450;
const ITEM_BYTES: usize = 100;
const MESSAGE_BYTES: usize = 1000;

#[derive(Default)]
pub struct Effort {
    time: Cell<Duration>,
    jobs: Cell<usize>,
    kept_bytes: Cell<usize>,
    has_huge_job: Cell<bool>,
    is_reported: Cell<bool>,
}

impl Effort {
    /// Counts the time since `start`, and moves `start` on.
    pub fn add_time(&self, start: &mut Instant) {
        let last = std::mem::replace(start, Instant::now());
        self.time.update(|time| time + (*start - last));
    }

    /// Counts the memory of this many findings or errors.
    pub fn add_messages(&self, count: usize) {
        self.kept_bytes.update(|bytes| bytes + count * MESSAGE_BYTES);
    }

    pub fn add_job(&self, subject: &Subject) {
        self.jobs.update(|jobs| jobs + 1);
        let Some(job) = subject.as_submission() else { return };
        let count = job.settings.iter().count();
        let settings = job.settings.iter().map(|(key, value)| key.len() + value.len());
        let templates = [&job.driver, &job.executor].map(|role| match &role.template {
            Template::Read(pod, _) => size_of_pod(pod),
            _ => 0,
        });
        let driver = match &job.launch {
            Launch::Pod(pod, ..) => size_of_pod(pod),
            Launch::Hosted(host) => size_of_pod(&host.manifest),
            Launch::Cluster | Launch::Client(_) => 0,
        };
        let size = driver + settings.chain(templates).sum::<usize>();
        self.kept_bytes.update(|bytes| bytes + size + count * SETTING_BYTES);
        self.has_huge_job.update(|has| has || count > MAX_SETTINGS || size > MAX_JOB_BYTES);
    }

    /// Why the rest of the file is not judged, if it is over a limit.
    pub fn excess(&self) -> Option<String> {
        Some(if self.has_huge_job.get() {
            format!(
                "a job in it has more than the limit of {MAX_SETTINGS} settings, or of {} MiB",
                MAX_JOB_BYTES >> 20
            )
        } else if self.jobs.get() > MAX_JOBS {
            format!("it holds more than the limit of {MAX_JOBS} jobs: split it")
        } else if self.kept_bytes.get() > MAX_KEPT_BYTES {
            format!("its jobs take more than the limit of {} MiB: split it", MAX_KEPT_BYTES >> 20)
        } else if self.time.get() > MAX_TIME {
            format!("it takes longer than the limit of {} s: split it", MAX_TIME.as_secs())
        } else {
            return None;
        })
    }

    /// As [`Self::excess`], but only the first time that there is one.
    pub fn unreported_excess(&self) -> Option<String> {
        self.excess().filter(|_| !self.is_reported.replace(true))
    }
}

fn size_of_pod(pod: &PodManifest) -> usize {
    let containers = pod.spec.containers.iter().chain(pod.spec.init_containers.iter());
    let texts = containers.flat_map(|container| {
        let variables = container.env.iter().flat_map(|var| [&var.name, &var.value]);
        let mounts = container.volume_mounts.iter().map(|mount| &mount.name);
        variables.chain(mounts).chain(container.command.iter()).chain(container.args.iter())
    });
    texts
        .chain(pod.spec.volumes.iter().map(|it| &it.name))
        .map(|text| ITEM_BYTES + text.len())
        .sum()
}
