//! `/mutate` and `/validate`: a review in, a response out, and a report on the side.

mod about;
mod cost;
mod fetched;
mod judge;
mod lanes;
mod metrics;
mod patch;
mod report;
mod response;
pub mod room;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::body::Bytes;
use prometheus_client::registry::Registry;
use tokio::task::JoinError;
use tracing::{Span, info_span};

use self::fetched::{Fetched, Wanted};
use self::lanes::{Lane, Lanes};
use self::metrics::Metrics;
use self::room::Room;
use crate::cluster::{Facts, Lookups};
use crate::controller::{Config, Controller, Recent};
use crate::decision::{Decision, Outcome, Phase};
use crate::entrances::Review;
use crate::entrances::review::Malformed;
use crate::jobs::Key;
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// Makes the whole decision: it repairs, refuses and warns.
    Mutate,
    /// Refuses what is still wrong after every mutating webhook.
    Validate,
}

pub struct Admission {
    facts: Arc<Facts>,
    /// `None` with no cluster, as is `controller`.
    lookups: Option<Lookups>,
    controller: Option<Arc<Controller>>,
    settings: Config,
    metrics: Metrics,
    lanes: Lanes,
    room_for_lookups: Room,
    /// Findings that were logged. The API server calls again when another webhook changes the object.
    logged: Recent,
}

impl Admission {
    pub fn new(
        facts: Arc<Facts>,
        lookups: Option<Lookups>,
        controller: Option<Arc<Controller>>,
        settings: Config,
        registry: &mut Registry,
    ) -> Arc<Self> {
        Arc::new(Self {
            facts,
            lookups,
            controller,
            settings,
            metrics: Metrics::register(registry),
            lanes: Lanes::default(),
            room_for_lookups: fetched::room(),
            logged: Recent::new(Duration::from_secs(10)),
        })
    }

    /// The AdmissionReview that answers this one, as JSON.
    ///
    /// A parsed object can take a hundred times the memory of its text. So whenever a review must
    /// wait, for a lane or for a look-up, it keeps only text, and afterwards starts again from that.
    pub async fn answer(self: Arc<Self>, hook: Hook, body: Bytes) -> Result<Vec<u8>, Unanswered> {
        let (started, body_cost) = (Instant::now(), cost::of_json(&body));
        let mut call =
            Call { hook, body, body_cost, started, fetched: Fetched::default(), has_waited: false };
        // Until it has been parsed, any review may be an executor's.
        let mut lane = Lane::for_executor(body_cost);
        loop {
            let admission = self.clone();
            let attempt = move || (admission.attempt(&call, lane), call);
            let step;
            (step, call) = self.lanes.run(lane, attempt).await?;
            match step? {
                NextStep::Answer(json) => return Ok(json),
                NextStep::MoveTo(slower) => lane = slower,
                NextStep::Await(attempt) => {
                    if let Some(controller) = &self.controller {
                        controller.settle(attempt).await;
                    }
                    call.has_waited = true;
                }
                NextStep::LookUp(wanted) => {
                    let lookups = self.lookups.as_ref();
                    call.fetched.add(wanted, lookups, &self.room_for_lookups).await;
                    lane = lane.max(Lane::for_other(call.text_cost()));
                }
            }
        }
    }

    fn attempt(&self, call: &Call, lane: Lane) -> Result<NextStep, Malformed> {
        let Call { hook, started, .. } = *call;
        let review = Review::parse(&call.body)
            .inspect_err(|_| self.metrics.review(hook, "malformed", started))?;
        let needed = Lane::of(&review.object, call.text_cost());
        if needed > lane {
            return Ok(NextStep::MoveTo(needed));
        }
        let subject = match call.fetched.subject(&review, self.lookups.as_ref()) {
            Ok(subject) => subject,
            Err(wanted) => return Ok(NextStep::LookUp(wanted)),
        };

        let phase = if hook == Hook::Mutate { Phase::Mutate } else { Phase::Validate };
        let judge = |subject| self.judge(&review, subject, phase, !call.has_waited);
        let judged = match subject.as_ref().map(judge).transpose() {
            Ok(judged) => judged,
            Err(attempt) => return Ok(NextStep::Await(attempt)),
        };
        if let Some(judged) = judged.as_ref().filter(|it| !it.decision.rulings.is_empty()) {
            span(&review).in_scope(|| self.report(&review, judged));
        }
        let decision = judged.as_ref().map(|judged| &judged.decision);
        let reply = response::write(&review, decision);
        self.metrics.review(hook, Outcome::verdict(decision.and_then(Decision::gravest)), started);
        Ok(NextStep::Answer(reply))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unanswered {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("sparkfit failed on this review")]
    Panicked(#[from] JoinError),
}

/// One call of a hook.
struct Call {
    hook: Hook,
    body: Bytes,
    body_cost: usize,
    started: Instant,
    fetched: Fetched,
    has_waited: bool,
}

impl Call {
    fn text_cost(&self) -> usize {
        self.body_cost + self.fetched.cost()
    }
}

enum NextStep {
    Answer(Vec<u8>),
    MoveTo(Lane),
    LookUp(Wanted),
    /// Find out whether an earlier pod that we changed was stored.
    Await(Key),
}

/// Puts the review's uid on log lines. Most reviews log nothing, so it is made only where one may.
fn span(review: &Review) -> Span {
    info_span!("review", uid = &*text::name(&review.uid))
}
