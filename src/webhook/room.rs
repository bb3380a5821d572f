//! A bound on the text that is held in memory: requests' bodies, or what look-ups bring.
//!
//! Each class of size has its own share, so a text waits only for others of its class.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// Most of Spark's pods are 5 to 10 kB. The limit on connections bounds texts up to this size.
const UNCOUNTED: usize = 16 << 10;
/// The largest text of each class. Objects reach 3 MiB, and the review of an update holds two.
const CLASSES: [usize; 3] = [64 << 10, 512 << 10, 8 << 20];

/// The bytes that are free in each class.
pub struct Room([Arc<Semaphore>; CLASSES.len()]);

/// The right to hold text, until it is dropped.
#[derive(Default)]
pub struct Permit(Option<OwnedSemaphorePermit>);

#[derive(Debug, thiserror::Error)]
pub enum NoRoom {
    #[error("it is over the limit of 8 MiB")]
    TooLarge,
    #[error("too many large objects are being read")]
    Full,
}

impl Room {
    /// With room for this many of each class's largest text.
    pub fn new(counts: [usize; CLASSES.len()]) -> Self {
        Self(std::array::from_fn(|class| Semaphore::new(counts[class] * CLASSES[class]).into()))
    }

    /// Waits until `permit` holds a text of exactly this size.
    pub async fn reserve(
        &self,
        permit: &mut Permit,
        size: usize,
        deadline: Instant,
    ) -> Result<(), NoRoom> {
        if size <= permit.0.as_ref().map_or(UNCOUNTED, OwnedSemaphorePermit::num_permits) {
            return Ok(());
        }
        let free = self.0[class(size)?].clone();
        let share = free.acquire_many_owned(size.try_into().or(Err(NoRoom::TooLarge))?);
        let Ok(Ok(share)) = timeout_at(deadline, share).await else { return Err(NoRoom::Full) };
        permit.0 = Some(share);
        Ok(())
    }

    /// The same for a text that may grow further. It takes the most that its class allows, since
    /// texts that each held a part of a class and waited for more would wait for each other.
    pub async fn grow(
        &self,
        permit: &mut Permit,
        size: usize,
        deadline: Instant,
    ) -> Result<(), NoRoom> {
        let size = if size <= UNCOUNTED { size } else { CLASSES[class(size)?] };
        self.reserve(permit, size, deadline).await
    }
}

fn class(size: usize) -> Result<usize, NoRoom> {
    CLASSES.iter().position(|&largest| size <= largest).ok_or(NoRoom::TooLarge)
}
