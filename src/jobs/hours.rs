//! CPU and memory over time.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::amount::{Amount, Cpu, Memory};

/// CPU and memory, each multiplied by time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Hours {
    pub millicore_seconds: u64,
    pub mib_seconds: u64,
}

impl Hours {
    pub fn of(cpu: Cpu, memory: Memory, time: SignedDuration) -> Self {
        let seconds = time.as_secs().try_into().unwrap_or(0);
        Self {
            millicore_seconds: cpu.units().saturating_mul(seconds),
            mib_seconds: memory.whole_mib().saturating_mul(seconds),
        }
    }

    #[expect(clippy::cast_precision_loss, reason = "it is shown to a few digits")]
    pub fn core_hours(self) -> f64 {
        self.millicore_seconds as f64 / (1000.0 * 3600.0)
    }

    #[expect(clippy::cast_precision_loss, reason = "it is shown to a few digits")]
    pub fn gib_hours(self) -> f64 {
        self.mib_seconds as f64 / (1024.0 * 3600.0)
    }

    pub fn plus(self, other: Self) -> Self {
        self.with(other, u64::saturating_add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.with(other, u64::saturating_sub)
    }

    pub fn max(self, other: Self) -> Self {
        self.with(other, u64::max)
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }

    fn with(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            millicore_seconds: combine(self.millicore_seconds, other.millicore_seconds),
            mib_seconds: combine(self.mib_seconds, other.mib_seconds),
        }
    }
}
