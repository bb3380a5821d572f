//! The metrics API's samples of Spark's pods.

use std::io::{self, BufReader};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use http_body_util::BodyExt;
use kube::Client;
use kube::api::ListParams;
use kube::client::Body;
use kube::core::Request;
use serde::Deserialize;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{Failure, SPARK_PODS, within};
use crate::jobs::Sample;
use crate::manifest::lenient::{Nullable, without_values};

const PATH: &str = "/apis/metrics.k8s.io/v1beta1/pods";
/// For the answer to begin, and again for it to end.
const DEADLINE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
struct List {
    items: Nullable<Vec<Sample>>,
}

/// metrics-server has no pages, so the list is parsed as it comes, and never held whole.
pub async fn samples(client: &Client) -> Result<Vec<Sample>, Failure> {
    let request = Request::new(PATH).list(&ListParams::default().labels(SPARK_PODS));
    let request = request.map_err(kube::Error::BuildRequest)?.map(Body::from);
    let response = within(DEADLINE, client.send(request)).await?;
    let status = response.status();
    if !status.is_success() {
        return Err(Failure {
            code: Some(status.as_u16()),
            cause: format!("{PATH} answered {status}"),
        });
    }
    let body = response
        .into_body()
        .into_data_stream()
        .map_err(io::Error::other)
        .take_until(sleep(DEADLINE));
    let body = BufReader::new(SyncIoBridge::new(StreamReader::new(body.boxed())));
    match spawn_blocking(|| serde_json::from_reader::<_, List>(body)).await {
        Ok(Ok(list)) => Ok(list.items.0),
        Ok(Err(error)) if !error.is_eof() => {
            Err(Failure { code: None, cause: without_values(&error) })
        }
        _ => Err(Failure::too_slow()),
    }
}
