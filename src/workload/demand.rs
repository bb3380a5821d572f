//! What a rule asks of a job's numbers. A fix is planned from the demands of all its findings.

use std::fmt;

use super::{Amounts, Pair, Role};
use crate::amount::{Amount, Cores, Cpu, Memory, Ratio};
use crate::text::counted;

/// It displays as what a job must have. Amounts are in millicores or bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demand {
    AtLeast(Role, Measure, u64),
    AtMost(Role, Measure, u64),
    HasCpuLimit(Role),
    RequestInLimit(Role, Resource),
    /// At most `per_cpu` cores for each CPU of the limit, rounded up unless it is `exact`.
    CoresInLimit {
        role: Role,
        per_cpu: Ratio,
        exact: bool,
    },
    /// A limit of at most `ratio` times the request, each with that of the `sidecars` added.
    LimitNearRequest {
        role: Role,
        resource: Resource,
        ratio: Ratio,
        sidecars: Pair<u64>,
    },
    /// The limit holds the heap, the other memory, and this much more.
    Room(Role, Spare),
    HeapInTemplate(Role),
    Total(Total),
    MostExecutors(u64),
    /// Some cap on the executors, whatever it is.
    CappedExecutors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Cpu,
    Memory,
}

/// One number of a Spark container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Cores,
    Heap,
    Request(Resource),
    Limit(Resource),
    /// As a policy counts it: the larger of cores and request, or the memory limit or else the heap.
    Counted(Resource),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spare {
    /// What a JVM needs to start.
    Margin,
    /// What Spark would add by default.
    Overhead,
}

/// A cap on a sum over a job's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    pub measure: Measure,
    pub most: u64,
    pub counts_driver: bool,
    pub executors: Counted,
}

/// The executors that a [`Total`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    None,
    One,
    All,
}

impl Demand {
    /// Whether meeting it may take a change to this resource of this role.
    pub fn concerns(&self, role: Role, resource: Resource) -> bool {
        let concerned = match *self {
            Self::AtLeast(role, measure, _) | Self::AtMost(role, measure, _) => {
                (role, measure.resource())
            }
            Self::HasCpuLimit(role) | Self::CoresInLimit { role, .. } => (role, Resource::Cpu),
            Self::Room(role, _) | Self::HeapInTemplate(role) => (role, Resource::Memory),
            Self::RequestInLimit(role, resource)
            | Self::LimitNearRequest { role, resource, .. } => (role, resource),
            Self::Total(total) => (role, total.measure.resource()),
            Self::MostExecutors(_) | Self::CappedExecutors => return false,
        };
        concerned == (role, resource)
    }

    pub fn concerns_executor_count(&self) -> bool {
        matches!(
            self,
            Self::MostExecutors(_)
                | Self::CappedExecutors
                | Self::Total(Total { executors: Counted::All, .. })
        )
    }
}

impl Resource {
    pub fn of<A: Amount>() -> Self {
        if A::KEY == Cpu::KEY { Self::Cpu } else { Self::Memory }
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Cpu => Cpu::KEY,
            Self::Memory => Memory::KEY,
        }
    }

    /// Millicores or bytes, in words.
    pub fn show(self, units: u64) -> String {
        match self {
            Self::Cpu => Cpu::from_units(units).to_string(),
            Self::Memory => Memory::from_units(units).to_string(),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Cpu => Cpu::NOUN,
            Self::Memory => Memory::NOUN,
        }
    }
}

impl Measure {
    pub fn resource(self) -> Resource {
        match self {
            Self::Cores => Resource::Cpu,
            Self::Heap => Resource::Memory,
            Self::Request(resource) | Self::Limit(resource) | Self::Counted(resource) => resource,
        }
    }

    pub fn of(self, amounts: Amounts) -> Option<u64> {
        let cores = amounts.cores.map(Cores::cpu);
        match self {
            Self::Cores => cores.map(Cpu::units),
            Self::Heap => amounts.heap.map(Memory::units),
            Self::Request(Resource::Cpu) => amounts.cpu_request.map(Cpu::units),
            Self::Limit(Resource::Cpu) => amounts.cpu_limit.map(Cpu::units),
            Self::Counted(Resource::Cpu) => cores.max(amounts.cpu_request).map(Cpu::units),
            Self::Request(Resource::Memory) => amounts.memory_request.map(Memory::units),
            Self::Limit(Resource::Memory) => amounts.memory_limit.map(Memory::units),
            Self::Counted(Resource::Memory) => {
                amounts.memory_limit.or(amounts.heap).map(Memory::units)
            }
        }
    }

    /// Such as `a CPU limit of at most 2 CPUs`.
    fn describe(self, bound: &str, units: u64) -> String {
        let amount = self.resource().show(units);
        match self {
            Self::Cores | Self::Counted(Resource::Cpu) => {
                format!("{bound} {}", Cpu::from_units(units).whole_below())
            }
            Self::Heap => format!("a heap of {bound} {amount}"),
            Self::Request(resource) => format!("a {} request of {bound} {amount}", resource.noun()),
            Self::Limit(resource) | Self::Counted(resource) => {
                format!("a {} limit of {bound} {amount}", resource.noun())
            }
        }
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (role, has) = match *self {
            Self::AtLeast(role, measure, units) => (role, measure.describe("at least", units)),
            Self::AtMost(role, measure, units) => (role, measure.describe("at most", units)),
            Self::HasCpuLimit(role) => (role, "a CPU limit".into()),
            Self::RequestInLimit(role, resource) => {
                (role, format!("a {} request within its limit", resource.noun()))
            }
            Self::CoresInLimit { role, .. } => (role, "cores within the CPU limit".into()),
            Self::LimitNearRequest { role, resource, ratio, .. } => {
                (role, format!("a {} limit of at most {ratio} times its request", resource.noun()))
            }
            Self::Room(role, _) => (role, "room beside the heap".into()),
            Self::HeapInTemplate(role) => (role, "a heap within the template's limit".into()),
            Self::Total(Total { measure, most, .. }) => {
                return write!(f, "{} in all", measure.describe("at most", most));
            }
            Self::MostExecutors(most) => return write!(f, "at most {}", counted(most, "executor")),
            Self::CappedExecutors => return f.write_str("a cap on its executors"),
        };
        write!(f, "{has} for {}", role.subject())
    }
}
