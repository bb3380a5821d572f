//! Keys that look like CPU or memory settings, and that Spark does not read here.

use super::Forecast;
use crate::spark::{Master, keys, launcher, spelling, values};
use crate::workload::{Edit, Ignored, Place, Role, Source};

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
    pub(super) fn ignored_settings(self) -> impl Iterator<Item = Ignored> {
        let settings = &self.submission.settings;
        let ignored = settings.iter().filter_map(move |(key, value)| {
            let (why, meant) = if keys::sizing().any(|known| known == key) {
                self.unused(key, value)?
            } else if let Some(mistyped) = self.mistyped(key, value) {
                mistyped
            } else if let Some(right) = spelling::near_miss(key, keys::sizing()) {
                (format!("Spark has no such setting; it reads {right}"), self.move_to(right, value))
            } else {
                (self.misnamed(key)?, None)
            };
            Some(Ignored { place: settings.place(key), why, meant })
        });
        ignored.take(MAX_REPORTED)
    }

    /// Why a real key does nothing in this job, and what would do it.
    fn unused(self, key: &str, value: &str) -> Option<(String, Option<Edit>)> {
        let settings = &self.submission.settings;
        let of_driver = key.contains(".driver.");
        let version = if of_driver { self.as_submitted().version } else { self.version };
        let off_kubernetes = !self.in_cluster_mode()
            && !matches!(Master::of_submission(settings), Master::Kubernetes | Master::Unknown);
        let either = |of: fn(&keys::RoleKeys) -> &str| {
            key == of(&keys::DRIVER) || key == of(&keys::EXECUTOR)
        };
        let for_pods = either(|keys| keys.cpu_request)
            || either(|keys| keys.cpu_limit)
            || key == keys::OVERHEAD_FACTOR;
        let is_dynamic = settings.is_on(keys::DYNAMIC_ENABLED);

        if key == keys::CORES_MAX && self.master == Master::Kubernetes {
            let cap = if is_dynamic { keys::DYNAMIC_MAX } else { keys::INSTANCES };
            let why = format!("on Kubernetes, {} caps a job", settings.place(cap).name());
            let count = self.executors_within(value);
            Some((why, count.and_then(|count| self.move_to(cap, &count.to_string()))))
        } else if key == keys::INSTANCES
            && matches!(self.master, Master::Standalone | Master::Mesos)
            && !is_dynamic
        {
            Some((format!("on this cluster manager, {} caps a job", keys::CORES_MAX), None))
        } else if for_pods && off_kubernetes {
            Some(("this job does not run on Kubernetes".into(), None))
        } else if for_pods && of_driver && !self.in_cluster_mode() {
            Some(("in client mode, Spark builds no driver pod".into(), None))
        } else if either(|keys| keys.overhead_factor) && !version.has_role_overhead_factor() {
            let why = format!("Spark {version} has only {}", keys::OVERHEAD_FACTOR);
            Some((why, self.move_to(keys::OVERHEAD_FACTOR, value)))
        } else if either(|keys| keys.min_overhead) && !version.has_min_overhead() {
            Some((format!("Spark {version} always takes 384m as the minimum"), None))
        } else {
            None
        }
    }

    /// A key or a flag with a character that only looks like a hyphen or a space.
    fn mistyped(self, key: &str, value: &str) -> Option<(String, Option<Edit>)> {
        let (typed, odd) = spelling::as_typed(key)?;
        let odd = format!("U+{:04X}", u32::from(odd));
        if !typed.starts_with("spark.") {
            let why = format!(
                "with the character {odd} it is no option to Spark, so retype it with plain hyphens and spaces"
            );
            let value = if self.may_show(value) { value } else { "VALUE" };
            return Some((
                why,
                launcher::option_like(&typed).map(|flag| Place::Flag(flag).set(value)),
            ));
        }
        // Such a space between the key and the value makes one key of both.
        let (name, value) = typed.split_once(' ').unwrap_or((&typed, value));
        let right =
            keys::sizing().chain([keys::MASTER, keys::DEPLOY_MODE]).find(|it| *it == name)?;
        let value =
            spelling::as_typed(value).map_or_else(|| value.trim().into(), |(typed, _)| typed);
        Some((
            format!("the character {odd} is read as part of the key"),
            self.move_to(right, &value),
        ))
    }

    /// How many executors have this many cores in all.
    fn executors_within(self, cores: &str) -> Option<u64> {
        let each = self.submission.settings.text(keys::EXECUTOR.cores).unwrap_or("1");
        Some((values::cores(cores).ok()?.0 / values::cores(each).ok()?.0).max(1))
    }

    /// Writes `value` under `key`, unless the submitter has set that, or the value may be a secret.
    fn move_to(self, key: &str, value: &str) -> Option<Edit> {
        let settings = &self.submission.settings;
        let is_free = settings.origin(key).source != Source::Stated;
        (self.may_show(value) && is_free).then(|| settings.place(key).set(value))
    }

    fn may_show(self, value: &str) -> bool {
        !self.submission.settings.is_confidential && values::looks_like_an_amount(value)
    }

    fn misnamed(self, key: &str) -> Option<String> {
        let lower = key.to_ascii_lowercase();
        let words: Vec<&str> = lower.strip_prefix("spark.")?.split('.').collect();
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
