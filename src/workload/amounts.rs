use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pod;
use crate::amount::{Cores, Cpu, Memory};

/// The size of a Spark container. What it lacks, or what is not known, is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Amounts {
    /// Spark's cores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<Cores>,
    /// The JVM's heap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heap: Option<Memory>,
    /// The CPU request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_request: Option<Cpu>,
    /// The CPU limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_limit: Option<Cpu>,
    /// The memory request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_request: Option<Memory>,
    /// The memory limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<Memory>,
}

impl Amounts {
    /// The larger of each amount.
    pub fn max(self, other: Self) -> Self {
        Self {
            cores: self.cores.max(other.cores),
            heap: self.heap.max(other.heap),
            cpu_request: self.cpu_request.max(other.cpu_request),
            cpu_limit: self.cpu_limit.max(other.cpu_limit),
            memory_request: self.memory_request.max(other.memory_request),
            memory_limit: self.memory_limit.max(other.memory_limit),
        }
    }
}

impl Pod {
    pub fn amounts(&self) -> Amounts {
        let (cpu, memory) = (self.cpu.container(), self.memory.container());
        Amounts {
            cores: self.cores.as_ref().map(|cores| cores.value),
            heap: self.heap.as_ref().map(|heap| heap.value),
            cpu_request: cpu.request,
            cpu_limit: cpu.limit,
            memory_request: memory.request,
            memory_limit: memory.limit,
        }
    }
}
