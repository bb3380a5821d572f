//! A pod's memory against its limit. Three checks are degrees of this one comparison.

use super::{Change, Check, Finding, Harm, Topic};
use crate::amount::{Amount, Memory};
use crate::workload::{Demand, Pod, Role, Sourced, Spare};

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
            if self.pod.role == Role::Executor { Memory::JVM_MARGIN } else { Memory::default() };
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
        let spare = if self.holds_everything() { Spare::Overhead } else { Spare::Margin };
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
            .demanding([Demand::Room(pod.role, spare)])
            .repair(raised.map(Change::MemoryLimit), smaller.map(Change::Heap))
    }
}
