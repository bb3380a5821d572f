//! Every label's values are fixed by the code, so no object can add a series.

use std::time::Instant;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::Hook;
use crate::decision::{Outcome, Ruling};
use crate::workload::Role;

#[rustfmt::skip]
const BUCKETS: [f64; 15] = [
    0.000_025, 0.000_05, 0.000_1, 0.000_25, 0.000_5, 0.001, 0.002_5, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5,
];

type LabelSet<const N: usize> = [(&'static str, &'static str); N];

#[derive(Clone)]
pub struct Metrics {
    reviews: Family<LabelSet<2>, Counter>,
    decisions: Family<LabelSet<4>, Counter>,
    durations: Family<LabelSet<1>, Histogram, fn() -> Histogram>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self {
            reviews: Family::default(),
            decisions: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
        };
        registry.register("reviews", "Reviews answered", metrics.reviews.clone());
        registry.register(
            "decisions",
            "Findings, and what came of them",
            metrics.decisions.clone(),
        );
        registry.register(
            "review_duration_seconds",
            "The time to answer a review",
            metrics.durations.clone(),
        );
        metrics
    }

    pub(super) fn review(&self, hook: Hook, outcome: &'static str, started: Instant) {
        let hook = ("hook", if hook == Hook::Mutate { "mutate" } else { "validate" });
        self.reviews.get_or_create(&[hook, ("outcome", outcome)]).inc();
        self.durations.get_or_create(&[hook]).observe(started.elapsed().as_secs_f64());
    }

    pub fn decision(&self, ruling: &Ruling) {
        let role = ruling.finding.role.map_or("application", Role::name);
        let labels = [
            ("check", ruling.finding.check.id),
            ("role", role),
            ("outcome", ruling.outcome.name()),
            ("would", ruling.would.map_or("", Outcome::name)),
        ];
        self.decisions.get_or_create(&labels).inc();
    }
}
