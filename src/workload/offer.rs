use super::{Origin, Place, Source, Sourced};
use crate::amount::{Amount, Memory};

/// What a worker keeps back for the system, and also the least that it offers, unless it is told.
const DEFAULT_RESERVE: Memory = Memory::mib(1024);

/// The memory that a standalone worker hands out as executors' heaps, inside its own container.
#[derive(Clone, Debug)]
pub struct Offer {
    pub stated: Option<Sourced<Memory>>,
    /// Where to state it.
    pub place: Place,
    /// The heap of the worker's own JVM, which is not part of the offer.
    pub own_heap: Sourced<Memory>,
}

impl Offer {
    /// The offer in a container with this limit, which the JVM takes for the machine's memory.
    pub fn under(&self, limit: Memory) -> Sourced<Memory> {
        self.stated.clone().unwrap_or_else(|| {
            let default = limit.round_down().minus(DEFAULT_RESERVE).max(DEFAULT_RESERVE);
            Origin::new(Source::SparkDefault, self.place.clone()).of(default)
        })
    }

    /// The limit that would hold it and the worker, and the offer that `limit` would hold, if an
    /// executor can start on that.
    pub fn balances(&self, limit: Memory) -> (Memory, Option<Memory>) {
        let room = limit.minus(self.own_heap.value).round_down();
        let needed = self.under(limit).value.plus(self.own_heap.value);
        (needed, (room >= Memory::MIN_SAFE_HEAP).then_some(room))
    }
}
