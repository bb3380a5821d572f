use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::workload::Amounts;

/// What an application's executors of one resource profile asked for and were given, rescue aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Precedent {
    /// As Spark made them.
    pub asked: Amounts,
    /// As they were admitted, after any repair.
    pub given: Amounts,
}

impl Precedent {
    /// The larger of each amount.
    pub fn max(self, other: Self) -> Self {
        Self { asked: self.asked.max(other.asked), given: self.given.max(other.given) }
    }
}
