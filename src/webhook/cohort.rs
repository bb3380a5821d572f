//! Reviews that arrive together go through each stage together.
//!
//! One review runs more code than many CPUs can keep in their caches, so reviews that run from start
//! to end each fetch all of it again. One stage's code does fit, and serves the whole cohort.

use std::future::poll_fn;
use std::mem;
use std::task::Poll;

use tokio::sync::{Semaphore, SemaphorePermit};

/// What the members' bodies may add up to. A member waits with its review parsed, which at worst
/// takes about a hundred times the size of its text.
const BYTES: usize = 256 * 1024;

pub struct Cohort(Semaphore);

/// A review's place in the cohort, if there was room.
pub struct Member<'a>(Option<SemaphorePermit<'a>>);

impl Default for Cohort {
    fn default() -> Self {
        Self(Semaphore::new(BYTES))
    }
}

impl Cohort {
    pub fn join(&self, body: &[u8]) -> Member<'_> {
        Member(body.len().try_into().ok().and_then(|bytes| self.0.try_acquire_many(bytes).ok()))
    }
}

impl Member<'_> {
    /// Runs straight through.
    pub const ALONE: Self = Self(None);

    /// Goes behind the tasks that are ready to run. If there are none, it goes on at once.
    pub async fn end_stage(&self) {
        let mut must_queue = self.0.is_some();
        // tokio's `yield_now` would also poll the sockets, and mix newcomers into a later stage.
        poll_fn(|context| {
            if !mem::take(&mut must_queue) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures::future::join_all;

    use super::*;

    /// Which review ran each stage, when bodies of these sizes have two stages each.
    async fn order(sizes: &[usize]) -> Vec<usize> {
        let (cohort, order) = (Cohort::default(), RefCell::new(Vec::new()));
        let review = async |(index, &size)| {
            let member = cohort.join(&vec![0; size]);
            order.borrow_mut().push(index);
            member.end_stage().await;
            order.borrow_mut().push(index);
        };
        join_all(sizes.iter().enumerate().map(review)).await;
        order.into_inner()
    }

    #[tokio::test]
    async fn members_share_each_stage_and_one_that_finds_no_room_runs_straight_through() {
        assert_eq!(order(&[1, 1, 1]).await, [0, 1, 2, 0, 1, 2]);
        assert_eq!(order(&[1, BYTES, 1]).await, [0, 1, 1, 2, 0, 2]);
    }
}
