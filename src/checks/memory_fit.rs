//! A pod's memory against its limit. Three checks are degrees of this one comparison.

use super::{Change, Check, Finding, Harm, Topic};
use crate::amount::{Amount, Memory};
use crate::workload::{Pod, Role, Sourced};

/// An executor commits its whole heap at once, and its JVM needs a little more just to start.
const EXECUTOR_MARGIN: Memory = Memory::mib(64);

pub struct MemoryFit<'a> {
    pod: &'a Pod,
    pub heap: &'a Sourced<Memory>,
    pub limit: &'a Sourced<Memory>,
}

impl<'a> MemoryFit<'a> {
    pub fn of(pod: &'a Pod) -> Option<Self> {
        if pod.memory_limit_in_doubt {
            return None;
        }
        Some(Self { pod, heap: pod.heap.as_ref()?, limit: pod.memory.binding_limit()? })
    }

    pub fn holds_heap(&self) -> bool {
        let margin =
            if self.pod.role == Role::Executor { EXECUTOR_MARGIN } else { Memory::default() };
        self.heap.value.plus(margin) <= self.limit.value
    }

    pub fn holds_everything(&self) -> bool {
        self.holds_heap() && self.used() <= self.limit.value
    }

    /// The heap, off-heap and PySpark memory.
    pub fn used(&self) -> Memory {
        self.heap.value.plus(self.pod.extras())
    }

    pub fn headroom(&self) -> Memory {
        self.limit.value.minus(self.used())
    }

    /// The finding, with the fixes and repairs that give the JVM Spark's overhead.
    pub fn finding(&self, check: &'static Check, message: String) -> Finding {
        let (pod, heap, limit) = (self.pod, self.heap.value, self.limit.value);
        let needed = heap.with_overhead().plus(pod.extras());
        let smaller = pod.heap_within(limit).filter(|&smaller| smaller < heap);
        // The repair is made on a pod, which shows no off-heap or PySpark memory.
        let raised = Some(heap.with_overhead()).filter(|&raised| raised > limit);
        // A request that is computed from the settings must not end up above the limit either.
        let enough = needed.max(pod.memory.container().request.unwrap_or_default());
        let harm = if self.used() <= limit { Harm::Endangers } else { Harm::Stops };
        Finding { harm, ..check.finding(pod.role, message) }
            .about(Topic::HeapInLimit)
            .citing(
                [self.heap, self.limit]
                    .into_iter()
                    .chain(&pod.off_heap)
                    .chain(&pod.pyspark)
                    .map(|size| &size.origin),
            )
            .over_by(needed.minus(limit))
            .fix(pod.set_memory(heap, enough))
            .fix(smaller.map(|smaller| pod.set_memory(smaller, limit)).unwrap_or_default())
            .repair(raised.map(Change::MemoryLimit), smaller.map(Change::Heap))
    }
}
