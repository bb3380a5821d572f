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
const BYTES: u32 = 256 * 1024;

pub struct Cohort(Semaphore);

/// A review's place in the cohort. Others wait for it, so a member must itself wait for nothing.
pub struct Member<'a>(Option<SemaphorePermit<'a>>);

impl Default for Cohort {
    fn default() -> Self {
        Self(Semaphore::new(BYTES as usize))
    }
}

impl Cohort {
    /// If it is full, this waits for its members to finish, and so joins the next.
    pub async fn join(&self, body: &[u8]) -> Member<'_> {
        let bytes = u32::try_from(body.len()).unwrap_or(BYTES).min(BYTES);
        Member(self.0.acquire_many(bytes).await.ok())
    }
}

impl Member<'_> {
    /// Runs straight through.
    pub const ALONE: Self = Self(None);

    pub fn leave(&mut self) {
        *self = Self::ALONE;
    }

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
    use std::sync::{Arc, Mutex};

    use tokio::task::JoinSet;

    use super::*;

    /// Which review ran each stage, when bodies of these sizes have two stages each.
    async fn order(sizes: &[usize]) -> Vec<usize> {
        let (cohort, order) = (Arc::new(Cohort::default()), Arc::new(Mutex::new(Vec::new())));
        let review = |(index, &size)| {
            let (cohort, order) = (cohort.clone(), order.clone());
            async move {
                let member = cohort.join(&vec![0; size]).await;
                for _ in 0..2 {
                    order.lock().unwrap().push(index);
                    member.end_stage().await;
                }
            }
        };
        sizes.iter().enumerate().map(review).collect::<JoinSet<()>>().join_all().await;
        order.lock().unwrap().clone()
    }

    #[tokio::test]
    async fn members_share_each_stage_and_those_that_find_no_room_form_the_next_cohort() {
        assert_eq!(order(&[1, 1, 1]).await, [0, 1, 2, 0, 1, 2]);
        assert_eq!(order(&[BYTES as usize / 2; 4]).await, [0, 1, 0, 1, 2, 3, 2, 3]);
        assert_eq!(order(&[BYTES as usize + 1, 1]).await, [0, 0, 1, 1]);
    }
}
