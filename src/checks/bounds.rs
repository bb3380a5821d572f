//! The numbers that policies set, as plain values.

use std::fmt;

use crate::amount::Ratio;
use crate::workload::Role;

/// How many of Spark's cores may share one CPU of the limit.
#[derive(Clone, Copy)]
pub struct CoresPerCpu<'a> {
    pub ratio: Ratio,
    /// The name of the policy that says so.
    pub policy: Option<&'a str>,
}

/// One bound, as one policy states it.
#[derive(Clone, Copy, Debug)]
pub struct StatedBound<'a> {
    pub policy: &'a str,
    /// The policy's position among those that apply, by which a finding names it.
    pub rank: usize,
    /// `None` for a bound on the whole application.
    pub role: Option<Role>,
    pub bound: Bound,
    /// A count, or bytes.
    pub value: u64,
}

/// What is bounded. It displays as the policy's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    MinCores,
    MaxCores,
    MinMemory,
    MaxMemory,
    MaxExecutors,
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MinCores => "minCores",
            Self::MaxCores => "maxCores",
            Self::MinMemory => "minMemory",
            Self::MaxMemory => "maxMemory",
            Self::MaxExecutors => "maxExecutors",
        })
    }
}
