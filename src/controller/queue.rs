//! The one queue, for all timers and retries.
//!
//! Work that is asked for many times before it starts runs once, and never beside itself.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::Hash;
use std::mem::discriminant;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::stream::FuturesUnordered;
use jiff::{SignedDuration, Timestamp};
use kube::runtime::scheduler::{ScheduleRequest, scheduler};
use tokio::time::Instant;

/// Of each variant of the work, so that no kind waits for another.
const AT_ONCE: usize = 16;
/// The pause after a failure doubles from the first of these to the second.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(30));

/// When a piece of work must run again, if nothing asks for it sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Done,
    After(Duration),
    /// It failed. However often it is asked for, it first waits out its pause.
    Retry,
}

pub struct Queue<W>(UnboundedSender<ScheduleRequest<W>>);

pub struct Requests<W>(UnboundedReceiver<ScheduleRequest<W>>);

impl Next {
    pub fn at(time: Timestamp) -> Self {
        let delay = Timestamp::now().duration_until(time).min(SignedDuration::from_hours(24));
        Self::After(delay.try_into().unwrap_or_default())
    }
}

impl<W: Clone + Eq + Hash> Queue<W> {
    pub fn new() -> (Self, Requests<W>) {
        let (sender, receiver) = unbounded();
        (Self(sender), Requests(receiver))
    }

    pub fn add(&self, work: W) {
        self.add_after(Duration::ZERO, work);
    }

    pub fn add_after(&self, delay: Duration, work: W) {
        let request = ScheduleRequest { message: work, run_at: Instant::now() + delay };
        let _ = self.0.unbounded_send(request);
    }

    pub async fn run<F: Future<Output = Next>>(
        &self,
        requests: Requests<W>,
        perform: impl Fn(W) -> F,
    ) -> Infallible {
        let mut due = pin!(scheduler(requests.0));
        let (mut running, mut results) = (Vec::<W>::new(), FuturesUnordered::new());
        // For what failed last time: its pause, and when that ends.
        let mut pauses: HashMap<W, (Duration, Instant)> = HashMap::new();
        loop {
            let may_start = |work: &W| {
                let alike = running.iter().filter(|it| discriminant(*it) == discriminant(work));
                alike.count() < AT_ONCE && !running.contains(work)
            };
            let mut startable = due.as_mut().hold_unless(may_start);
            tokio::select! {
                Some(work) = startable.next() => {
                    if let Some(&(_, end)) = pauses.get(&work).filter(|it| it.1 > Instant::now()) {
                        self.add_after(end - Instant::now(), work);
                    } else {
                        let result = perform(work.clone());
                        running.push(work.clone());
                        results.push(async { (work, result.await) });
                    }
                }
                Some((work, next)) = results.next() => {
                    running.retain(|it| *it != work);
                    let last = pauses.remove(&work);
                    match next {
                        Next::Done => {}
                        Next::After(delay) => self.add_after(delay, work),
                        Next::Retry => {
                            let pause = last.map_or(BACKOFF.0, |it| (it.0 * 2).min(BACKOFF.1));
                            pauses.insert(work.clone(), (pause, Instant::now() + pause));
                            self.add_after(pause, work);
                        }
                    }
                }
            }
        }
    }
}
