//! Reads a request's body into memory, within limits of size, time and room.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};

use super::WEBHOOK_CONNECTIONS;
use crate::webhook::room::{NoRoom, Permit, Room};

/// For waiting and reading together.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("the request body is over the limit of 8 MiB")]
    TooLarge,
    #[error("the request body did not arrive within 10 seconds")]
    TooSlow,
    #[error("too many large request bodies are in flight")]
    Busy,
    #[error("cannot read the request body: {0}")]
    Broken(#[from] axum::Error),
}

impl BodyError {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

impl From<NoRoom> for BodyError {
    fn from(error: NoRoom) -> Self {
        match error {
            NoRoom::TooLarge => Self::TooLarge,
            NoRoom::Full => Self::Busy,
        }
    }
}

/// Every connection has room for a small body, so an ordinary review never waits to be read.
pub fn room() -> Room {
    Room::new([WEBHOOK_CONNECTIONS, 24, 3])
}

/// The body, and its share of `room`, which must be held until the body is dropped.
pub async fn read(mut body: Body, room: &Room) -> Result<(Bytes, Permit), BodyError> {
    let deadline = Instant::now() + DEADLINE;
    let declared = body.size_hint().exact().map(|size| size.try_into().unwrap_or(usize::MAX));
    let mut permit = Permit::default();
    if let Some(size) = declared {
        room.reserve(&mut permit, size, deadline).await?;
    }
    let mut bytes = Vec::with_capacity(declared.unwrap_or(0));
    while !body.is_end_stream() {
        let frame = timeout_at(deadline, body.frame()).await;
        let Some(frame) = frame.or(Err(BodyError::TooSlow))? else {
            break;
        };
        let data = frame?.into_data().unwrap_or_default();
        if declared.is_none() {
            room.grow(&mut permit, bytes.len() + data.len(), deadline).await?;
        }
        bytes.extend_from_slice(&data);
    }
    Ok((bytes.into(), permit))
}
