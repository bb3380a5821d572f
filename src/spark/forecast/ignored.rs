//! Keys that look like CPU or memory settings, and that Spark does not read here.

use super::Forecast;
use crate::spark::{Master, keys};
use crate::workload::{Ignored, Role};

const MAX_REPORTED: usize = 10;

/// A key is suspect if it is made only of these words, with at least one about a resource.
#[rustfmt::skip]
const FILLER_WORDS: [&str; 18] = [
    "kubernetes", "k8s", "driver", "drivers", "executor", "executors", "pod", "container",
    "resource", "resources", "limit", "limits", "request", "requests", "max", "min", "size",
    "pyspark",
];
const CPU_WORDS: [&str; 6] = ["cores", "core", "cpu", "cpus", "corelimit", "corerequest"];
#[rustfmt::skip]
const MEMORY_WORDS: [&str; 11] = [
    "memory", "mem", "heap", "offheap", "overhead", "factor", "memorylimit", "memoryrequest",
    "memoryoverhead", "memoryoverheadfactor", "minmemoryoverhead",
];

impl Forecast<'_> {
    pub(super) fn ignored_settings(self) -> Vec<Ignored> {
        let settings = &self.submission.settings;
        let ignored = settings.keys_under("spark.").filter_map(|rest| {
            let key = format!("spark.{rest}");
            let why = self.why_ignored(&key)?;
            Some(Ignored { place: settings.place(&key), why })
        });
        ignored.take(MAX_REPORTED).collect()
    }

    fn why_ignored(self, key: &str) -> Option<String> {
        let (version, settings) = (self.version, &self.submission.settings);
        let by_cores = matches!(self.master, Master::Standalone | Master::Mesos);
        let off_kubernetes =
            Master::of_submission(settings) != Master::Kubernetes && !self.in_cluster_mode();
        let either = |of: fn(&keys::RoleKeys) -> &str| {
            key == of(&keys::DRIVER) || key == of(&keys::EXECUTOR)
        };
        let for_pods = either(|keys| keys.cpu_request)
            || either(|keys| keys.cpu_limit)
            || key == keys::OVERHEAD_FACTOR;

        if key == keys::CORES_MAX {
            let why =
                format!("on Kubernetes, {} caps a job", settings.place(keys::INSTANCES).name());
            (self.master == Master::Kubernetes).then_some(why)
        } else if key == keys::INSTANCES {
            let dynamic = settings
                .text(keys::DYNAMIC_ENABLED)
                .is_some_and(|on| on.eq_ignore_ascii_case("true"));
            (by_cores && !dynamic)
                .then(|| format!("on this cluster manager, {} caps a job", keys::CORES_MAX))
        } else if for_pods && off_kubernetes {
            Some("this job does not run on Kubernetes".into())
        } else if for_pods {
            (key.contains(".driver.") && !self.in_cluster_mode())
                .then(|| "in client mode, Spark builds no driver pod".into())
        } else if either(|keys| keys.overhead_factor) {
            let why = format!("Spark {version} has only {}", keys::OVERHEAD_FACTOR);
            (!version.has_role_overhead_factor()).then_some(why)
        } else if either(|keys| keys.min_overhead) {
            (!version.has_min_overhead())
                .then(|| format!("Spark {version} always takes 384m as the minimum"))
        } else if either(|keys| keys.cores)
            || either(|keys| keys.memory)
            || either(|keys| keys.overhead)
            || [keys::OFF_HEAP_SIZE, keys::PYSPARK_MEMORY].contains(&key)
        {
            None
        } else {
            self.misnamed(key)
        }
    }

    fn misnamed(self, key: &str) -> Option<String> {
        let lower = key.to_ascii_lowercase();
        let words: Vec<&str> = lower.split('.').skip(1).collect();
        let any = |kind: &[&str]| words.iter().any(|word| kind.contains(word));
        let known = |word: &&str| {
            [&FILLER_WORDS[..], &CPU_WORDS, &MEMORY_WORDS].iter().any(|kind| kind.contains(word))
        };
        if !words.iter().all(known) {
            return None;
        }
        let keys =
            keys::of(if any(&["driver", "drivers"]) { Role::Driver } else { Role::Executor });
        let name = |key| self.submission.settings.place(key).name();
        if any(&CPU_WORDS) {
            Some(format!(
                "Spark has no such setting; it reads {}, {} and {}",
                name(keys.cores),
                name(keys.cpu_request),
                name(keys.cpu_limit)
            ))
        } else if any(&MEMORY_WORDS) {
            Some(format!(
                "Spark has no such setting; it sizes the pod from {} and {}",
                name(keys.memory),
                name(keys.overhead)
            ))
        } else {
            None
        }
    }
}
