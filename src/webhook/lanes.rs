//! Where a review is worked on. It waits only behind reviews of about its own cost, and an ordinary
//! executor's behind none.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::task::{JoinError, spawn_blocking};

use super::cost;
use crate::entrances::Object;
use crate::manifest::Role;

/// The most that a review may cost and still count as small: about a third of a millisecond.
const SMALL: usize = 128 << 10;
const MEDIUM: usize = 1 << 20;

/// From the quickest to the slowest. Each but the first works on one review at a time, on a blocking
/// thread, which also bounds the memory that parsed objects take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// A small executor is judged at once, on the thread that received it.
    Direct,
    MediumExecutors,
    /// Anything else may be judged dozens of times in the search for a fix, however small it is.
    Small,
    Medium,
    Large,
}

impl Lane {
    /// `text_cost` is that of the review's body and its look-ups.
    pub fn of(object: &Object, text_cost: usize) -> Self {
        let cost = text_cost.saturating_add(cost::beyond_text(object));
        match object {
            Object::Pod(pod) if pod.metadata.role() == Some(Role::Executor) => {
                Self::for_executor(cost)
            }
            _ => Self::for_other(cost),
        }
    }

    pub fn for_executor(cost: usize) -> Self {
        by_cost(cost, Self::Direct, Self::MediumExecutors)
    }

    pub fn for_other(cost: usize) -> Self {
        by_cost(cost, Self::Small, Self::Medium)
    }
}

fn by_cost(cost: usize, small: Lane, medium: Lane) -> Lane {
    match cost {
        _ if cost <= SMALL => small,
        _ if cost <= MEDIUM => medium,
        _ => Lane::Large,
    }
}

/// Whose turn it is in each lane. Turns are given in the order in which they were asked for.
#[derive(Default)]
pub struct Lanes([Arc<Mutex<()>>; Lane::Large as usize + 1]);

impl Lanes {
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        if lane == Lane::Direct {
            return Ok(work());
        }
        let turn = self.0[lane as usize].clone().lock_owned().await;
        // The turn goes with the work, which runs on even if its client hangs up.
        let (done, _turn) = spawn_blocking(|| (work(), turn)).await?;
        Ok(done)
    }
}
