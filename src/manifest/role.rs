use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The part that a pod plays in an application, as its `spark-role` label names it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Driver,
    Executor,
    /// Of a standalone cluster. It belongs to no application, so no record names it.
    #[schemars(skip)]
    Worker,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Driver => "driver",
            Self::Executor => "executor",
            Self::Worker => "worker",
        }
    }

    /// One pod of this role, in a sentence.
    pub fn one(self) -> &'static str {
        match self {
            Self::Driver => "the driver",
            Self::Executor => "an executor",
            Self::Worker => "a worker",
        }
    }

    /// The subject of a sentence whose verb is "would".
    pub fn subject(self) -> &'static str {
        match self {
            Self::Driver => "the driver",
            Self::Executor => "executors",
            Self::Worker => "the worker",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
