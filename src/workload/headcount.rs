//! Executors, as a policy's `application` bounds count them.

use super::Amounts;
use crate::amount::{Amount, Cores, Cpu, Memory};

/// Some executors together, or the most that there may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headcount {
    pub executors: u64,
    pub cpu: Cpu,
    pub memory: Memory,
}

/// The executors of an application in client mode, which shows no settings to count them from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Crowd {
    pub live: Headcount,
    /// Those that wait behind sparkfit's scheduling gate.
    pub held: Headcount,
    /// The most that one of them counts.
    pub largest: Headcount,
}

impl Headcount {
    /// One executor of this size.
    pub fn of(size: Amounts) -> Self {
        let cpu = size.cores.map(Cores::cpu).max(size.cpu_request).unwrap_or_default();
        Self { executors: 1, cpu, memory: size.memory_limit.or(size.heap).unwrap_or_default() }
    }

    pub fn unbounded() -> Self {
        Self {
            executors: u64::MAX,
            cpu: Cpu::from_units(u64::MAX),
            memory: Memory::from_units(u64::MAX),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.with(other, u64::saturating_add)
    }

    pub fn min(self, other: Self) -> Self {
        self.with(other, u64::min)
    }

    pub fn times(self, count: u64) -> Self {
        self.with(self, |each, _| each.saturating_mul(count))
    }

    pub fn is_within(self, most: Self) -> bool {
        self.min(most) == self
    }

    /// How many of `each` fit in this.
    pub fn holds(self, each: Self) -> u64 {
        let fit = self.with(each, |most, each| most.checked_div(each).unwrap_or(u64::MAX));
        fit.executors.min(fit.cpu.units()).min(fit.memory.units())
    }

    fn with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            executors: combine(self.executors, other.executors),
            cpu: Cpu::from_units(combine(self.cpu.units(), other.cpu.units())),
            memory: Memory::from_units(combine(self.memory.units(), other.memory.units())),
        }
    }
}

impl Crowd {
    pub fn add(&mut self, executor: Headcount, is_held: bool) {
        let sum = if is_held { &mut self.held } else { &mut self.live };
        *sum = sum.plus(executor);
        self.largest = self.largest.with(executor, u64::max);
    }
}
