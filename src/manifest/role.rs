use std::fmt;

/// The part that a pod plays in an application, as its `spark-role` label names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Driver,
    Executor,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Driver => "driver",
            Self::Executor => "executor",
        }
    }

    /// The subject of a sentence whose verb is "would".
    pub fn subject(self) -> &'static str {
        match self {
            Self::Driver => "the driver",
            Self::Executor => "executors",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
