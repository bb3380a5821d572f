//! Several watches of one kind, read as if they were one.

use std::collections::VecDeque;

use futures::StreamExt;
use futures::stream::{self, BoxStream, SelectAll};
use kube::runtime::watcher::Event;

use super::Failure;

pub type EventStream<K> = BoxStream<'static, Result<Event<K>, Failure>>;

/// Their first lists come in turn, as one list. From then on none waits for another.
pub fn merged<K: Send + 'static>(watches: VecDeque<EventStream<K>>) -> EventStream<K> {
    let next = |(mut unlisted, mut listed): (VecDeque<EventStream<K>>, SelectAll<_>)| async {
        let event = loop {
            let Some(listing) = unlisted.front_mut() else { break listed.next().await? };
            match listing.next().await? {
                Ok(Event::Init) if !listed.is_empty() => {}
                Ok(Event::InitDone) => {
                    listed.extend(unlisted.pop_front());
                    if unlisted.is_empty() {
                        break Ok(Event::InitDone);
                    }
                }
                event => break event,
            }
        };
        Some((event, (unlisted, listed)))
    };
    stream::unfold((watches, SelectAll::new()), next).boxed()
}
