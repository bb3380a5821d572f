//! Every label's values are fixed by the code, so no object can add a series.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::decision::rescue::Cap;
use crate::workload::Role;

type Counters<const N: usize> = Family<[(&'static str, &'static str); N], Counter>;

#[derive(Default)]
pub struct Metrics {
    pub applications: Gauge,
    pub records: Gauge,
    writes: Counters<1>,
    kills: Counters<2>,
    resizes: Counters<1>,
    caps: Counters<1>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let Self { applications, records, writes, kills, resizes, caps } = &metrics;
        registry.register("applications", "Applications that are remembered", applications.clone());
        registry.register("records", "Stored SparkJobRecords", records.clone());
        registry.register("record_writes", "Changes to SparkJobRecords", writes.clone());
        registry.register("kills", "Spark containers that ran out of memory", kills.clone());
        registry.register("rescue_resizes", "Resizes of running executors", resizes.clone());
        registry.register("rescue_caps", "Times that a cap cut a rescue short", caps.clone());
        metrics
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
