//! Numbers and times, rounded for people.

use jiff::Timestamp;

use crate::amount::{Amount, Cpu, Memory};
use crate::jobs::{Hours, Reserved, Tally};

/// Stands for what was not recorded or measured, which is not zero.
pub const UNKNOWN: &str = "-";

/// CPU or memory over time.
#[derive(Clone, Copy)]
pub struct Unit {
    pub name: &'static str,
    pub of: fn(Hours) -> f64,
}

pub const CORE_HOURS: Unit = Unit { name: "core-hours", of: Hours::core_hours };
pub const GIB_HOURS: Unit = Unit { name: "GiB-hours", of: Hours::gib_hours };

impl Unit {
    pub fn show(self, hours: Hours) -> String {
        match (self.of)(hours) {
            few if few < 9.95 => format!("{few:.1}"),
            many => with_commas(&format!("{many:.0}")),
        }
    }

    pub fn reserved(self, tally: &Tally) -> String {
        if tally.requested.is_zero() { UNKNOWN.into() } else { self.show(tally.requested) }
    }

    pub fn used(self, tally: &Tally) -> String {
        if tally.measured.is_zero() { UNKNOWN.into() } else { self.show(tally.used) }
    }

    /// Of what was reserved while use was measured.
    pub fn used_share(self, tally: &Tally) -> String {
        self.share(tally.used, tally.measured)
    }

    pub fn share(self, part: Hours, whole: Hours) -> String {
        let percent = 100.0 * (self.of)(part) / (self.of)(whole);
        if percent.is_finite() { format!("{percent:.0}%") } else { UNKNOWN.into() }
    }
}

impl Reserved {
    /// A request that is not known counts for nothing.
    pub fn of(cpu: Option<Cpu>, memory: Option<Memory>) -> Self {
        Self { executors: 0, cpu: cpu.unwrap_or_default(), memory: memory.unwrap_or_default() }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { cpu: self.cpu.plus(other.cpu), memory: self.memory.plus(other.memory), ..self }
    }

    pub(super) fn cpus(self) -> String {
        self.cpu.decimal().to_string()
    }

    /// To a tenth of its unit, since nobody compares teams by the MiB.
    pub(super) fn rounded_memory(self) -> String {
        let (gib, bytes) = (Memory::mib(1024).units(), self.memory.units());
        let (size, unit) = if bytes < gib * 1024 { (gib, "GiB") } else { (gib * 1024, "TiB") };
        let tenths = bytes.saturating_add(size / 20) / (size / 10);
        format!("{}.{} {unit}", tenths / 10, tenths % 10)
    }
}

pub fn count(count: u32) -> String {
    with_commas(&count.to_string())
}

fn with_commas(digits: &str) -> String {
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub fn minute(time: Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}
