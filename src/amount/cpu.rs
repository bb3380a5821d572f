//! CPU, Spark's cores, and factors of either.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Amount, quantity};

/// CPU time, in millicores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cpu(u64);

impl Cpu {
    pub fn whole_below(self) -> Cores {
        Cores(self.0 / 1000)
    }

    pub fn whole_above(self) -> Cores {
        Cores(self.0.div_ceil(1000))
    }

    /// The bare number of CPUs, such as `1.5`.
    pub fn decimal(self) -> impl fmt::Display {
        Ratio(self.0)
    }
}

impl Amount for Cpu {
    const KEY: &'static str = "cpu";
    const REQUEST_FIELD: &'static str = "resources.requests.cpu";
    const LIMIT_FIELD: &'static str = "resources.limits.cpu";
    const NOUN: &'static str = "CPU";

    fn from_quantity(text: &str) -> Option<Self> {
        quantity::thousandths(text).map(Self)
    }

    fn to_quantity(self) -> String {
        match self.0 % 1000 {
            0 => (self.0 / 1000).to_string(),
            _ => format!("{}m", self.0),
        }
    }

    fn from_units(millicores: u64) -> Self {
        Self(millicores)
    }

    fn units(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.0 == 1000 { "CPU" } else { "CPUs" };
        write!(f, "{} {unit}", self.decimal())
    }
}

/// The cores that Spark believes it has, whatever its container is allowed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Cores(pub u64);

impl Cores {
    pub const ONE: Self = Self(1);

    pub fn cpu(self) -> Cpu {
        Cpu(self.0.saturating_mul(1000))
    }
}

impl fmt::Display for Cores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, if self.0 == 1 { "core" } else { "cores" })
    }
}

/// A positive factor, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio(u64);

impl Ratio {
    pub const ONE: Self = Self(1000);

    pub fn from_quantity(text: &str) -> Option<Self> {
        quantity::thousandths(text).filter(|&n| n > 0).map(Self)
    }

    /// `amount` times this, rounded down.
    pub fn multiply<A: Amount>(self, amount: A) -> A {
        saturate(u128::from(amount.units()) * u128::from(self.0) / 1000)
    }

    /// `amount` divided by this, rounded up.
    pub fn divide<A: Amount>(self, amount: A) -> A {
        saturate((u128::from(amount.units()) * 1000).div_ceil(u128::from(self.0)))
    }
}

fn saturate<A: Amount>(units: u128) -> A {
    A::from_units(units.try_into().unwrap_or(u64::MAX))
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimal = format!("{}.{:03}", self.0 / 1000, self.0 % 1000);
        f.pad(decimal.trim_end_matches('0').trim_end_matches('.'))
    }
}
