//! The values of every label but `namespace` are fixed by the code, so no pod can add a series.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::decision::rescue::Cap;
use crate::jobs::Hours;
use crate::workload::Role;

/// Those that come later share the series with an empty name.
const MAX_NAMESPACES: usize = 1000;

type ByNamespace = Family<[(&'static str, String); 1], Counter<f64, AtomicU64>>;
type Counters<const N: usize> = Family<[(&'static str, &'static str); N], Counter>;

#[derive(Default)]
pub struct Metrics {
    pub applications: Gauge,
    pub records: Gauge,
    writes: Counters<1>,
    kills: Counters<2>,
    resizes: Counters<1>,
    caps: Counters<1>,
    pub requested: HourCounters,
    pub used: HourCounters,
    /// The second until which requests have been counted, or 0.
    counted_until: AtomicI64,
}

#[derive(Default)]
pub struct HourCounters {
    cores: ByNamespace,
    memory: ByNamespace,
    namespaces: Mutex<HashSet<CompactString>>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let Self { applications, records, writes, kills, resizes, caps, requested, used, .. } =
            &metrics;
        registry.register("applications", "Applications that are remembered", applications.clone());
        registry.register("records", "Stored SparkJobRecords", records.clone());
        registry.register("record_writes", "Changes to SparkJobRecords", writes.clone());
        registry.register("kills", "Spark containers that ran out of memory", kills.clone());
        registry.register("rescue_resizes", "Resizes of running executors", resizes.clone());
        registry.register("rescue_caps", "Times that a cap cut a rescue short", caps.clone());
        for (name, counters) in [("reserved", requested), ("used", used)] {
            let help = |what: &str| format!("{what} that Spark's pods {name}");
            registry.register(
                format!("{name}_core_hours"),
                help("Core-hours"),
                counters.cores.clone(),
            );
            registry.register(
                format!("{name}_gib_hours"),
                help("GiB-hours of memory"),
                counters.memory.clone(),
            );
        }
        metrics
    }

    pub fn time_since_last_count(&self, now: Timestamp) -> SignedDuration {
        let last = self.counted_until.swap(now.as_second(), Ordering::Relaxed);
        SignedDuration::from_secs(if last == 0 { 0 } else { now.as_second() - last })
    }

    pub fn record_writes(&self, result: &'static str, count: usize) {
        self.writes.get_or_create(&[("result", result)]).inc_by(count as u64);
    }

    pub fn kill(&self, check: &'static str, role: Role) {
        self.kills.get_or_create(&[("check", check), ("role", role.name())]).inc();
    }

    pub fn resize(&self, result: &'static str) {
        self.resizes.get_or_create(&[("result", result)]).inc();
    }

    pub fn cap(&self, cap: &Cap) {
        self.caps.get_or_create(&[("cap", cap.name())]).inc();
    }
}

impl HourCounters {
    pub fn add(&self, hours: impl Iterator<Item = (CompactString, Hours)>) {
        let mut known = self.namespaces.lock().unwrap_or_else(PoisonError::into_inner);
        for (namespace, hours) in hours {
            if known.len() < MAX_NAMESPACES {
                known.insert(namespace.clone());
            }
            let labels = [(
                "namespace",
                if known.contains(&namespace) { namespace.into() } else { String::new() },
            )];
            self.cores.get_or_create(&labels).inc_by(hours.core_hours());
            self.memory.get_or_create(&labels).inc_by(hours.gib_hours());
        }
    }
}
