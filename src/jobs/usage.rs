//! What the metrics API showed of a run. What it did not show is unknown, and never zero.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Hours;
use crate::amount::{Cpu, Memory};
use crate::workload::Amounts;

/// What its pods used, as far as they were measured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// When the last sample was taken.
    pub until: Timestamp,
    pub used: Hours,
    /// What the same pods requested over the same time.
    pub requested: Hours,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<Peaks>,
    /// Those of the default resource profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor: Option<Peaks>,
}

/// Of the Spark containers of one role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Peaks {
    /// The size that was declared for them.
    pub size: Amounts,
    /// How many times they were measured, together.
    pub samples: u32,
    /// How long they were measured for.
    pub seconds: u32,
    /// The highest working set.
    pub memory: Memory,
    /// The 90th percentile of their CPU use.
    pub cpu: Cpu,
}

impl Usage {
    /// This, followed by a later stretch of the same run.
    pub(super) fn then(&self, later: &Self) -> Self {
        let join = |a: Option<Peaks>, b| a.into_iter().chain(b).reduce(Peaks::then);
        Self {
            until: self.until.max(later.until),
            used: self.used.plus(later.used),
            requested: self.requested.plus(later.requested),
            driver: join(self.driver, later.driver),
            executor: join(self.executor, later.executor),
        }
    }

    /// Two accounts of the same stretch. The fuller one counts, and no peak is lost.
    pub(super) fn merge(&mut self, other: &Self) {
        let join = |a: Option<Peaks>, b| a.into_iter().chain(b).reduce(Peaks::max);
        let [used, requested] = [self.used.max(other.used), self.requested.max(other.requested)];
        let [driver, executor] =
            [join(self.driver, other.driver), join(self.executor, other.executor)];
        *self = Self { until: self.until.max(other.until), used, requested, driver, executor };
    }
}

impl Peaks {
    /// The percentile of the whole is at most the higher of its parts'.
    fn then(self, later: Self) -> Self {
        Self {
            samples: self.samples.saturating_add(later.samples),
            seconds: self.seconds.saturating_add(later.seconds),
            cpu: self.cpu.max(later.cpu),
            ..self.max(later)
        }
    }

    fn max(self, other: Self) -> Self {
        Self {
            size: self.size.max(other.size),
            samples: self.samples.max(other.samples),
            seconds: self.seconds.max(other.seconds),
            memory: self.memory.max(other.memory),
            cpu: (self.samples, self.cpu).max((other.samples, other.cpu)).1,
        }
    }
}
