//! Changes to a job, in its submitter's terms.

use std::fmt;

use super::{Limit, Place, Pod, Role, Scale, Sourced, Workload};
use crate::amount::{Amount, Cores, Cpu, Memory};

/// Writes a value at a place, or removes what is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub place: Place,
    pub value: Option<String>,
}

/// Edits that together clear a finding.
pub type Fix = Vec<Edit>;

impl Place {
    pub fn set(&self, value: impl Into<String>) -> Edit {
        Edit { place: self.clone(), value: Some(value.into()) }
    }

    pub fn remove(&self) -> Edit {
        Edit { place: self.clone(), value: None }
    }
}

impl<A: Amount> Sourced<A> {
    /// Writes a request or a limit.
    pub fn set_quantity(&self, amount: A) -> Edit {
        self.origin.place.set(amount.to_quantity())
    }
}

impl Sourced<Cores> {
    pub fn set(&self, cores: Cores) -> Edit {
        self.origin.place.set(cores.0.to_string())
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(value) = &self.value else {
            return write!(f, "remove {}", self.place.name());
        };
        match &self.place {
            // Unquoted, a shell would take `local[2]` for a pattern.
            Place::Conf(key) if value.contains('[') => write!(f, "--conf '{key}={value}'"),
            Place::Flag(flag) if value.contains('[') => write!(f, "{flag} '{value}'"),
            Place::Conf(key) => write!(f, "--conf {key}={value}"),
            Place::Flag(flag) => write!(f, "{flag} {value}"),
            Place::Env(name) => write!(f, "env {name}={value}"),
            Place::Field(path) => write!(f, "{path}: \"{value}\""),
            Place::Count(path) => write!(f, "{path}: {value}"),
            Place::Template(role, path) => {
                write!(f, "{path}: \"{value}\" in the {role} pod template")
            }
            Place::JvmFlag(flag, options) => write!(f, "{flag}{value} in {}", options.name()),
        }
    }
}

impl Workload {
    /// Lets the job run at most this many executors.
    pub fn cap_executors(&self, count: u64) -> Option<Edit> {
        let scale = self.scale.as_ref()?;
        let each = match scale {
            Scale::Cores(_) | Scale::Unbounded { in_cores: true, .. } => {
                self.pod(Role::Executor)?.cores.as_ref().map_or(1, |cores| cores.value.0)
            }
            _ => 1,
        };
        Some(scale.origin()?.place.set(count.saturating_mul(each).to_string()))
    }
}

impl Pod {
    pub fn set_cpu_limit(&self, cpu: Cpu) -> Option<Edit> {
        match (self.cpu.stated_limit(), &self.cpu.limit) {
            (Some(limit), _) => Some(limit.set_quantity(cpu)),
            (None, Limit::Absent(place)) => Some(place.set(cpu.to_quantity())),
            (None, _) => None,
        }
    }

    /// Gives Spark these cores, and raises a CPU limit that would throttle them.
    pub fn set_cores(&self, count: Cores) -> Fix {
        let cores = self.cores.as_ref().map(|cores| cores.set(count));
        let limit = self.cpu.binding_limit().filter(|limit| limit.value < count.cpu());
        cores.into_iter().chain(limit.map(|limit| limit.set_quantity(count.cpu()))).collect()
    }

    /// Lowers the cores and the CPU request to `most`, where they are above it.
    pub fn cap_cpu(&self, most: Cpu) -> Option<Fix> {
        let fitting = most.whole_below().max(Cores::ONE);
        let cores = self.cores.as_ref().filter(|cores| cores.value > fitting);
        if most == Cpu::default() || fitting < self.fewest_cores() {
            return None;
        }
        let follows = cores.is_some() && self.request_follows_cores() && fitting.cpu() <= most;
        let request = self.cpu.request.as_ref().filter(|request| request.value > most && !follows);
        let cores = cores.map(|cores| cores.set(fitting));
        Some(cores.into_iter().chain(request.map(|request| request.set_quantity(most))).collect())
    }

    /// Gives the JVM this heap in a container with this limit.
    pub fn set_memory(&self, heap: Memory, limit: Memory) -> Fix {
        let mut edits = Fix::new();
        if let Some(current) = self.heap.as_ref().filter(|current| current.value != heap) {
            edits.push(current.origin.place.set(heap.to_spark()));
        }
        let Some(sizing) = &self.sizing else {
            let current = self.memory.stated_limit().filter(|current| current.value != limit);
            edits.extend(current.map(|current| current.set_quantity(limit)));
            return edits;
        };
        if sizing.heap != Some(heap) && edits.iter().all(|edit| edit.place != sizing.heap_place) {
            edits.push(sizing.heap_place.set(heap.to_spark()));
        }
        let overhead = limit.minus(heap.round_up()).minus(sizing.extras).round_down();
        if !sizing.standard_overhead || overhead != heap.overhead() {
            edits.push(sizing.overhead_place.set(overhead.to_spark()));
        }
        edits
    }

    /// The largest heap that leaves Spark's overhead and the other memory within `limit`.
    pub fn heap_within(&self, limit: Memory) -> Option<Memory> {
        limit.minus(self.extras()).largest_heap()
    }

    /// Gives the container this limit, and the JVM the largest heap that fits.
    pub fn fit_memory(&self, limit: Memory) -> Option<Fix> {
        Some(self.set_memory(self.heap_within(limit)?, limit))
    }
}
