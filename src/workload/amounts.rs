use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Limit, Pair, Pod, Sourced};
use crate::amount::{Cores, Cpu, Memory};

/// The size of a Spark container. What it lacks, or what is not known, is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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
        self.amounts_with(self.cpu.container(), self.memory.container())
    }

    /// With the requests and limits of the whole pod, sidecars included.
    pub fn whole_amounts(&self) -> Amounts {
        self.amounts_with(self.cpu.whole_pod(), self.memory.whole_pod())
    }

    fn amounts_with(&self, cpu: Pair<Cpu>, memory: Pair<Memory>) -> Amounts {
        Amounts {
            cores: self.cores.as_ref().map(|cores| cores.value),
            heap: self.heap.as_ref().map(|heap| heap.value),
            cpu_request: cpu.request,
            cpu_limit: cpu.limit,
            memory_request: memory.request,
            memory_limit: memory.limit,
        }
    }

    /// The pod before sparkfit changed it: with the amounts that it `asked` for before any repair,
    /// and with no more memory than a rescue has `grown_from`.
    pub fn as_it_was(&self, asked: Option<Amounts>, grown_from: Option<Memory>) -> Self {
        let (mut pod, mut was) = (self.clone(), asked.unwrap_or(self.amounts()));
        for memory in [&mut was.memory_request, &mut was.memory_limit].into_iter().flatten() {
            *memory = grown_from.map_or(*memory, |declared| declared.min(*memory));
        }
        for death in &mut pod.deaths {
            death.limit = death.limit.or(self.memory.container().limit);
        }
        Sourced::update(&mut pod.cores, was.cores);
        Sourced::update(&mut pod.heap, was.heap);
        Sourced::update(&mut pod.cpu.request, was.cpu_request);
        Sourced::update(&mut pod.memory.request, was.memory_request);
        restore(&mut pod.cpu.limit, was.cpu_limit);
        restore(&mut pod.memory.limit, was.memory_limit);
        pod
    }
}

fn restore<A>(limit: &mut Limit<A>, was: Option<A>) {
    match (&mut *limit, was) {
        (Limit::Set(given), Some(was)) => given.value = was,
        (Limit::Set(given), None) => *limit = Limit::Absent(given.origin.place.clone()),
        _ => {}
    }
}
