//! `/mutate` and `/validate`: a review in, a response out, and a report on the side.

mod judge;
mod metrics;
mod patch;
mod report;
mod response;

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use kube::Client;
use prometheus_client::registry::Registry;
use tracing::{Instrument, info_span};

use self::judge::Judge;
use self::metrics::Metrics;
use self::report::Reporter;
use crate::cluster::{Events, Facts, Failures, Lookups};
use crate::decision::{Decision, Outcome, Phase};
use crate::entrances::Review;
use crate::policy::{Mode, Policies};
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hook {
    /// Makes the whole decision: it repairs, refuses and warns.
    Mutate,
    /// Refuses what is still wrong after every mutating webhook.
    Validate,
}

pub struct Admission {
    judge: Judge,
    reporter: Reporter,
    metrics: Metrics,
}

impl Admission {
    /// With a client, this starts the watches and the writer of Events.
    pub fn start(
        client: Option<&Client>,
        policies: Policies,
        mode: Mode,
        registry: &mut Registry,
    ) -> Arc<Self> {
        let failures = Failures::register(registry);
        let facts = match client {
            Some(client) => Facts::watch(client, policies, &failures),
            None => Facts::without_cluster(policies),
        };
        let lookups = client.map(|client| Lookups::new(client.clone(), failures));
        let events = client.map(|client| Events::start(client.clone(), registry));
        let metrics = Metrics::register(registry);
        Arc::new(Self {
            judge: Judge { facts, lookups, mode },
            reporter: Reporter::new(metrics.clone(), events),
            metrics,
        })
    }

    pub fn is_ready(&self) -> bool {
        self.judge.facts.is_ready()
    }

    pub fn router(self: Arc<Self>) -> Router {
        let route = |hook| {
            post(async move |State(admission): State<Arc<Self>>, body| {
                admission.answer(hook, body).await
            })
        };
        Router::new()
            .route("/mutate", route(Hook::Mutate))
            .route("/validate", route(Hook::Validate))
            .with_state(self)
    }

    async fn answer(&self, hook: Hook, body: Bytes) -> Response {
        let started = Instant::now();
        let review = match Review::parse(&body) {
            Ok(review) => review,
            Err(malformed) => {
                self.metrics.review(hook, "malformed", started);
                return (StatusCode::BAD_REQUEST, format!("{malformed}\n")).into_response();
            }
        };
        drop(body);

        let span = info_span!("review", uid = &*text::name(&review.uid));
        let phase = if hook == Hook::Mutate { Phase::Mutate } else { Phase::Validate };
        let verdict = self.judge.judge(&review, phase).instrument(span.clone()).await;
        let _entered = span.enter();
        if let Some(verdict) = &verdict {
            self.reporter.report(&review, verdict);
        }
        let decision = verdict.as_ref().map(|verdict| &verdict.decision);
        let reply = response::write(&review, decision);
        self.metrics.review(hook, Outcome::verdict(decision.and_then(Decision::gravest)), started);
        ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], reply).into_response()
    }
}
