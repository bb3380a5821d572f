//! How a container's memory divides, and how it grows or shrinks without lowering the share beside
//! the heap.

use super::task::Range;
use crate::amount::bisect::largest;
use crate::amount::{Amount, Memory};
use crate::workload::Overhead;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Split {
    pub heap: Memory,
    /// For threads, buffers and Python workers.
    pub spare: Memory,
    pub off_heap: Memory,
    pub pyspark: Memory,
}

/// A split, and how its other parts follow its heap.
#[derive(Clone, Copy)]
pub struct Proportions {
    pub now: Split,
    /// Spark's own rule for what is spare, where it may be left to apply.
    pub rule: Overhead,
    /// It has too little to spare, so it gets at least Spark's default overhead.
    pub needs_overhead: bool,
}

impl Split {
    pub fn extras(self) -> Memory {
        self.off_heap.plus(self.pyspark)
    }

    pub fn total(self) -> Memory {
        self.heap.plus(self.spare).plus(self.extras())
    }
}

impl Proportions {
    /// The split nearest to the present one, with its heap and its total within these ranges.
    pub fn fit(self, heap: Range<Memory>, total: Range<Memory>) -> Option<Split> {
        let heap = heap.at_least(self.now.heap.min(Memory::MIN_SAFE_HEAP));
        let mut start = self.with_heap(heap.nearest(self.now.heap)?, false);
        // A stated overhead shrinks only for the sake of the total.
        if !matches!(self.rule, Overhead::Share { .. }) {
            start.spare = start.spare.max(self.now.spare);
        }
        let total = Range { least: total.least.round_up(), most: total.most.round_down() };
        let wanted = total.nearest(start.total())?;
        if start.total() <= total.most && start.total() >= total.least {
            return Some(start);
        }
        let split = if wanted < start.total() {
            self.shrink(Range { most: start.heap, ..heap }, wanted)?
        } else {
            self.grow(Range { least: start.heap, ..heap }, total).unwrap_or(start)
        };
        Some(Split { spare: split.spare.plus(total.least.minus(split.total())), ..split })
    }

    /// Off-heap and PySpark memory stay as they are, unless they would crowd the heap out.
    fn shrink(self, heap: Range<Memory>, most: Memory) -> Option<Split> {
        let crowds = self.now.extras().times(2) > most;
        self.largest(heap, most, crowds).or_else(|| self.largest(heap, most, true))
    }

    /// An overhead at Spark's minimum would not grow with the heap, so it is then scaled and stated.
    fn grow(self, heap: Range<Memory>, total: Range<Memory>) -> Option<Split> {
        let keeps_share = self.rule.is_in_proportion(self.now.heap);
        let this = if keeps_share { self } else { Self { rule: Overhead::Unknown, ..self } };
        let below = this.largest(heap.at_most(total.least), total.least, true)?;
        let above = this.with_heap(below.heap.plus(Memory::mib(1)), true);
        let overshoots =
            below.total() == total.least || above.total() > total.most || above.heap > heap.most;
        Some(if overshoots { below } else { above })
    }

    fn largest(self, heap: Range<Memory>, most: Memory, scales_extras: bool) -> Option<Split> {
        let with = |mib| self.with_heap(Memory::mib(mib), scales_extras);
        largest(heap.least.round_up().whole_mib(), heap.most.whole_mib(), |mib| {
            with(mib).total() <= most
        })
        .map(with)
    }

    fn with_heap(self, heap: Memory, scales_extras: bool) -> Split {
        let now = self.now;
        let scaled = |part: Memory| {
            let bytes = (u128::from(part.units()) * u128::from(heap.units()))
                .div_ceil(now.heap.units().max(1).into());
            Memory::from_units(bytes.try_into().unwrap_or(u64::MAX)).round_up()
        };
        let spare = match self.rule {
            _ if heap == now.heap => now.spare,
            Overhead::Share { .. } => self.rule.of(heap).unwrap_or_default(),
            // A JVM's own needs do not shrink with its heap.
            Overhead::Stated(_) | Overhead::Unknown => {
                scaled(now.spare).max(now.spare.min(Memory::MIN_OVERHEAD))
            }
        };
        let extra = |part| if scales_extras { scaled(part) } else { part };
        Split {
            heap,
            spare: if self.needs_overhead { spare.max(heap.overhead()) } else { spare },
            off_heap: extra(now.off_heap),
            pyspark: extra(now.pyspark),
        }
    }
}
