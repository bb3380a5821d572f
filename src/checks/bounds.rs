//! The numbers that policies set, as plain values.

use std::fmt;

use crate::amount::{Cores, Memory, Ratio};
use crate::workload::Role;

/// How many of Spark's cores may share one CPU of the limit.
#[derive(Clone, Copy)]
pub struct CoresPerCpu<'a> {
    pub ratio: Ratio,
    /// The name of the policy that says so.
    pub policy: Option<&'a str>,
}

/// The bounds that one policy states.
#[derive(Clone, Copy, Debug)]
pub struct Bounds<'a> {
    pub policy: &'a str,
    /// The policy's position among those that apply, which a finding hands back.
    pub rank: usize,
    pub driver: PodBounds,
    pub executor: PodBounds,
    pub application: ApplicationBounds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodBounds {
    pub min_cores: Option<Cores>,
    pub max_cores: Option<Cores>,
    pub min_memory: Option<Memory>,
    pub max_memory: Option<Memory>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ApplicationBounds {
    pub max_executors: Option<u64>,
    pub max_cores: Option<Cores>,
    pub max_memory: Option<Memory>,
}

/// One bound. It displays as the policy's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    MinCores,
    MaxCores,
    MinMemory,
    MaxMemory,
    MaxExecutors,
}

impl Bounds<'_> {
    pub fn of_pod(&self, role: Role) -> PodBounds {
        match role {
            Role::Driver => self.driver,
            Role::Executor => self.executor,
            Role::Worker => PodBounds::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        [self.driver, self.executor] == [PodBounds::default(); 2]
            && self.application == ApplicationBounds::default()
    }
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
