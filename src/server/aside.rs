//! Runs a large request's handler off the reviews' thread, and one of each lane at a time.
//!
//! A handler has its lane's turn only while it computes. While it waits, say for a look-up, it
//! holds neither the turn nor a thread.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::Notify;
use tokio::task::{JoinError, spawn_blocking};

use super::body::Place;

#[derive(Default)]
struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

pub async fn run<F>(handler: F, place: Place) -> Result<F::Output, JoinError>
where
    F: Future<Output: Send> + Send + 'static,
{
    let alarm = Arc::new(Alarm::default());
    // The place goes with the handler, which may outlive a client that hangs up.
    let mut work = (Box::pin(handler), place);
    loop {
        let turn = work.1.turn.clone().lock_owned().await;
        let waker = Waker::from(alarm.clone());
        let step = spawn_blocking(move || {
            let progress = work.0.as_mut().poll(&mut Context::from_waker(&waker));
            drop(turn);
            (work, progress)
        });
        match step.await? {
            (_, Poll::Ready(output)) => return Ok(output),
            (unfinished, Poll::Pending) => work = unfinished,
        }
        alarm.0.notified().await;
    }
}
