//! Reads a request's body into memory, within a budget.
//!
//! A body of ordinary size is read at once. A larger one first waits for a place in the lane for
//! its size, so it can hold up only its own kind.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

const KIB: usize = 1024;
/// Objects reach 3 MiB, and an update holds two.
const LIMIT: usize = 8 * KIB * KIB;
/// Every connection may hold this much. A Spark pod's review is 5 to 20 kB.
const ORDINARY: usize = 64 * KIB;
/// Each lane's largest body, and its number of places.
const LANES: [(usize, usize); 2] = [(512 * KIB, 24), (LIMIT, 3)];
/// For waiting and reading together.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("the request body is over the limit of 8 MiB")]
    TooLarge,
    #[error("the request body did not arrive within 10 seconds")]
    TooSlow,
    #[error("too many large request bodies are in flight")]
    Busy,
    #[error("cannot read the request body: {0}")]
    Broken(#[from] hyper::Error),
}

impl Rejection {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

/// The right to hold a large body, until it is dropped.
pub struct Place {
    _permit: OwnedSemaphorePermit,
    turn: Arc<Mutex<()>>,
}

impl Place {
    pub async fn wait_for_turn(&self) -> OwnedMutexGuard<()> {
        self.turn.clone().lock_owned().await
    }
}

struct Lane {
    room: usize,
    places: Arc<Semaphore>,
    turn: Arc<Mutex<()>>,
}

pub struct Budget([Lane; LANES.len()]);

impl Budget {
    pub fn new() -> Self {
        Self(LANES.map(|(room, places)| Lane {
            room,
            places: Arc::new(Semaphore::new(places)),
            turn: Arc::default(),
        }))
    }

    pub async fn read(&self, mut body: Incoming) -> Result<(Bytes, Option<Place>), Rejection> {
        let deadline = Instant::now() + DEADLINE;
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let (mut room, mut place) = self.room_for(declared, deadline).await?;
        let mut bytes = Vec::with_capacity(declared);
        while !body.is_end_stream() {
            let frame = timeout_at(deadline, body.frame()).await;
            let Some(frame) = frame.or(Err(Rejection::TooSlow))? else {
                break;
            };
            let data = frame?.into_data().unwrap_or_default();
            // Only a chunked body outgrows what it declared.
            let needed = bytes.len() + data.len();
            if needed > room {
                (room, place) = self.room_for(needed, deadline).await?;
            }
            if needed > bytes.capacity() {
                bytes.reserve_exact(room - bytes.len());
            }
            bytes.extend_from_slice(&data);
        }
        Ok((bytes.into(), place))
    }

    async fn room_for(
        &self,
        size: usize,
        deadline: Instant,
    ) -> Result<(usize, Option<Place>), Rejection> {
        if size <= ORDINARY {
            return Ok((ORDINARY, None));
        }
        let lane = self.0.iter().find(|lane| size <= lane.room).ok_or(Rejection::TooLarge)?;
        match timeout_at(deadline, lane.places.clone().acquire_owned()).await {
            Ok(Ok(permit)) => {
                Ok((lane.room, Some(Place { _permit: permit, turn: lane.turn.clone() })))
            }
            _ => Err(Rejection::Busy),
        }
    }
}
