//! Exact amounts of CPU and memory, and the three grammars that spell them.

pub mod bisect;
mod cpu;
pub mod jvm_size;
mod memory;
pub mod quantity;
pub mod spark_size;
mod stored;

use std::fmt::{Debug, Display};

pub use self::cpu::{Cores, Cpu, Ratio};
pub use self::memory::Memory;

/// Something that Kubernetes requests and limits. Arithmetic on amounts saturates.
pub trait Amount: Copy + Ord + Default + Debug + Display {
    /// Its key under `requests` and `limits`.
    const KEY: &'static str;
    /// The paths of its request and its limit in a container.
    const REQUEST_FIELD: &'static str;
    const LIMIT_FIELD: &'static str;
    /// Its name in a sentence.
    const NOUN: &'static str;

    /// Reads a Kubernetes quantity.
    fn from_quantity(text: &str) -> Option<Self>;
    fn to_quantity(self) -> String;
    /// From millicores or bytes.
    fn from_units(units: u64) -> Self;
    fn units(self) -> u64;

    fn plus(self, other: Self) -> Self {
        Self::from_units(self.units().saturating_add(other.units()))
    }

    fn minus(self, other: Self) -> Self {
        Self::from_units(self.units().saturating_sub(other.units()))
    }

    fn times(self, count: u64) -> Self {
        Self::from_units(self.units().saturating_mul(count))
    }

    fn total(amounts: impl IntoIterator<Item = Self>) -> Self {
        amounts.into_iter().fold(Self::default(), Self::plus)
    }
}
