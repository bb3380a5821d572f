//! Reads a request's body into memory, within a budget.
//!
//! A body of ordinary size is read at once. A larger one takes a place in the lane for its size,
//! where it waits for room and then for its turn, so it can hold up only its own kind.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Incoming};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::WEBHOOK_CONNECTIONS;

const KIB: usize = 1024;
/// Objects reach 3 MiB, and an update holds two.
const LIMIT: usize = 8 * KIB * KIB;
/// Most reviews of Spark's pods are 5 to 10 kB. At worst, each kB takes over a millisecond to judge.
const ORDINARY: usize = 16 * KIB;
/// Each lane's largest body, and how many of that size it has room for.
const LANES: [(usize, usize); 3] = [(64 * KIB, WEBHOOK_CONNECTIONS), (512 * KIB, 24), (LIMIT, 3)];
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
    /// Held by the one request of its lane that is being worked on.
    pub turn: Arc<Mutex<()>>,
}

struct Lane {
    largest: usize,
    bytes: Arc<Semaphore>,
    turn: Arc<Mutex<()>>,
}

pub struct Budget([Lane; LANES.len()]);

impl Budget {
    pub fn new() -> Self {
        Self(LANES.map(|(largest, count)| Lane {
            largest,
            bytes: Arc::new(Semaphore::new(largest * count)),
            turn: Arc::default(),
        }))
    }

    pub async fn read(&self, mut body: Incoming) -> Result<(Bytes, Option<Place>), Rejection> {
        let deadline = Instant::now() + DEADLINE;
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let mut room = declared.max(ORDINARY);
        let mut place = self.reserve(room, deadline).await?;
        let mut bytes = Vec::new();
        while !body.is_end_stream() {
            let frame = timeout_at(deadline, body.frame()).await;
            let Some(frame) = frame.or(Err(Rejection::TooSlow))? else {
                break;
            };
            let data = frame?.into_data().unwrap_or_default();
            // An ordinary body mostly comes in one piece, which needs no copy.
            if declared > 0 && data.len() == declared {
                return Ok((data, place));
            }
            // Only a chunked body outgrows what it declared.
            let needed = bytes.len() + data.len();
            if needed > room {
                room = self.lane_for(needed)?.largest;
                place = self.reserve(room, deadline).await?;
            }
            if needed > bytes.capacity() {
                bytes.reserve_exact(room - bytes.len());
            }
            bytes.extend_from_slice(&data);
        }
        Ok((bytes.into(), place))
    }

    fn lane_for(&self, size: usize) -> Result<&Lane, Rejection> {
        self.0.iter().find(|lane| size <= lane.largest).ok_or(Rejection::TooLarge)
    }

    async fn reserve(&self, size: usize, deadline: Instant) -> Result<Option<Place>, Rejection> {
        if size <= ORDINARY {
            return Ok(None);
        }
        let lane = self.lane_for(size)?;
        let size = size.try_into().or(Err(Rejection::TooLarge))?;
        match timeout_at(deadline, lane.bytes.clone().acquire_many_owned(size)).await {
            Ok(Ok(permit)) => Ok(Some(Place { _permit: permit, turn: lane.turn.clone() })),
            _ => Err(Rejection::Busy),
        }
    }
}
