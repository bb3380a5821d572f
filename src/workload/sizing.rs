use super::{Fix, Place};
use crate::amount::Memory;

/// The settings from which Spark computes a container's memory.
#[derive(Clone, Debug)]
pub struct Sizing {
    pub heap_place: Place,
    pub overhead_place: Place,
    /// The heap that Spark sizes for. An env or JVM override makes the real one differ.
    pub heap: Option<Memory>,
    /// The off-heap and PySpark memory that Spark adds.
    pub extras: Memory,
    pub overhead: Overhead,
    /// False where an operator replaces the limit, and the sum is only the request.
    pub sets_limit: bool,
}

/// How Spark comes by the memory that it adds to a heap.
#[derive(Clone, Copy, Debug)]
pub enum Overhead {
    Stated(Memory),
    Share {
        factor: f64,
        minimum: Memory,
    },
    /// A pod does not show it.
    Unknown,
}

impl Overhead {
    pub const JVM_FACTOR: f64 = 0.1;
    /// For Python and R in cluster mode.
    pub const NON_JVM_FACTOR: f64 = 0.4;

    /// Those that Spark has by default, the smaller first.
    pub fn defaults() -> [Self; 2] {
        [Self::JVM_FACTOR, Self::NON_JVM_FACTOR]
            .map(|factor| Self::Share { factor, minimum: Memory::MIN_OVERHEAD })
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        reason = "Spark's own arithmetic"
    )]
    pub fn of(self, heap: Memory) -> Option<Memory> {
        match self {
            Self::Stated(overhead) => Some(overhead),
            Self::Share { factor, minimum } => {
                let share = (factor * heap.whole_mib() as f64) as i32;
                Some(Memory::mib(share.unsigned_abs().into()).max(minimum))
            }
            Self::Unknown => None,
        }
    }

    /// Whether it grows in proportion to a heap from this size on.
    pub fn is_in_proportion(self, heap: Memory) -> bool {
        matches!(self, Self::Share { minimum, .. } if self.of(heap) > Some(minimum))
    }
}

impl Sizing {
    /// Makes Spark size the pod for this heap and this overhead.
    pub fn set(&self, heap: Memory, overhead: Memory) -> Fix {
        let (sized, overhead) = (heap.round_down(), overhead.round_down());
        let heap_edit = (self.heap != Some(heap) && self.heap != Some(sized))
            .then(|| self.heap_place.set(heap.to_spark()));
        let overhead_edit = (self.overhead.of(heap) != Some(overhead))
            .then(|| self.overhead_place.set(overhead.to_spark()));
        heap_edit.into_iter().chain(overhead_edit).collect()
    }
}
