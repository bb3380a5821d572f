//! Reads what Spark's pods use into their runs. Nothing waits for this.

use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::SignedDuration;
use tokio::task::yield_now;
use tokio::time::Instant;
use tracing::{info, warn};

use super::queue::Next;
use super::{Controller, this_second};
use crate::cluster::usage;

/// Reviews wait for the table while these are added.
const SAMPLES_AT_ONCE: usize = 500;

impl Controller {
    pub(super) async fn measure_usage(&self, interval: Duration) -> Next {
        let began = Instant::now();
        let samples = usage::samples(&self.client).await;
        let was_measuring = self.is_measuring.swap(samples.is_ok(), Ordering::Relaxed);
        match samples {
            Ok(samples) => {
                let interval = interval.try_into().unwrap_or(SignedDuration::MAX);
                let mut round = self.table().begin_round(this_second(), interval);
                for some in samples.chunks(SAMPLES_AT_ONCE) {
                    self.table_mut().add_samples(&mut round, some);
                    yield_now().await;
                }
                self.metrics.used.add(round.used.into_iter().filter(|it| self.is_in_scope(&it.0)));
            }
            Err(_) if !was_measuring => {}
            Err(failure) if failure.code == Some(404) => {
                info!("the cluster has no metrics API, so use is not measured");
            }
            Err(failure) => {
                warn!(error = failure.cause, "cannot read the metrics API, so use is not measured");
            }
        }
        Next::After(interval.saturating_sub(began.elapsed()).max(interval / 2))
    }
}
