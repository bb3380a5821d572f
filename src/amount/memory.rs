//! Memory, and the overhead that Spark adds to a heap by default.

use std::fmt;

use super::{Amount, quantity};

const MIB: u64 = 1 << 20;

/// Memory, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Memory(u64);

impl Memory {
    /// The least that Spark adds to a heap by default.
    pub const MIN_OVERHEAD: Self = Self::mib(384);
    /// Spark needs 450 MiB, and the serial collector reports less than it is given.
    pub const MIN_SAFE_HEAP: Self = Self::mib(512);

    /// What an executor's JVM needs beside its heap just to start.
    pub const JVM_MARGIN: Self = Self::mib(64);

    pub const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(MIB))
    }

    pub fn whole_mib(self) -> u64 {
        self.0 / MIB
    }

    pub fn round_down(self) -> Self {
        Self::mib(self.whole_mib())
    }

    pub fn round_up(self) -> Self {
        Self::mib(self.0.div_ceil(MIB))
    }

    /// What Spark adds by default to a heap of this size.
    pub fn overhead(self) -> Self {
        Self::mib(self.whole_mib() / 10).max(Self::MIN_OVERHEAD)
    }

    /// The limit that Spark gives by default to a heap of this size.
    pub fn with_overhead(self) -> Self {
        self.round_up().plus(self.overhead())
    }

    /// The largest heap that leaves Spark's overhead within this much, if Spark can start on it.
    pub fn largest_heap(self) -> Option<Self> {
        let room = self.whole_mib();
        let by_factor = (room * 10 + 9) / 11;
        let by_minimum = room.saturating_sub(Self::MIN_OVERHEAD.whole_mib());
        Some(Self::mib(by_factor.min(by_minimum))).filter(|&heap| heap >= Self::MIN_SAFE_HEAP)
    }

    /// A spelling that every Spark version and the JVM accept.
    pub fn to_spark(self) -> String {
        match self.0.div_ceil(MIB) {
            mib if mib > 0 && mib % 1024 == 0 => format!("{}g", mib / 1024),
            mib => format!("{mib}m"),
        }
    }
}

impl Amount for Memory {
    const KEY: &'static str = "memory";
    const REQUEST_FIELD: &'static str = "resources.requests.memory";
    const LIMIT_FIELD: &'static str = "resources.limits.memory";
    const NOUN: &'static str = "memory";

    fn from_quantity(text: &str) -> Option<Self> {
        quantity::whole(text).map(Self)
    }

    fn to_quantity(self) -> String {
        match self.0 % MIB {
            0 => format!("{}Mi", self.whole_mib()),
            _ => self.0.to_string(),
        }
    }

    fn from_units(bytes: u64) -> Self {
        Self(bytes)
    }

    fn units(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.whole_mib(), self.0 % MIB) {
            (0, 1) => write!(f, "1 byte"),
            (0, bytes @ 2..) => write!(f, "{bytes} bytes"),
            (mib @ 1.., 0) if mib % 1024 == 0 => write!(f, "{} GiB", mib / 1024),
            (mib, 0) => write!(f, "{mib} MiB"),
            (mib, rest) => write!(f, "{mib}.{} MiB", rest * 10 / MIB),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_heap_fits_and_one_more_mib_does_not() {
        for room in (896..50_000).map(Memory::mib) {
            let heap = room.largest_heap().unwrap();
            assert!(heap.with_overhead() <= room);
            assert!(heap.plus(Memory::mib(1)).with_overhead() > room);
        }
        assert_eq!(Memory::mib(895).largest_heap(), None);
    }
}
