//! `/mutate` and `/validate`: a review in, a response out, and a report on the side.

mod cost;
mod fetched;
mod judge;
mod lanes;
mod memory;
mod metrics;
mod patch;
mod report;
mod response;
pub mod room;

use std::sync::Arc;
use std::time::Instant;

use hyper::body::Bytes;
use kube::Client;
use prometheus_client::registry::Registry;
use tokio::task::JoinError;
use tracing::{Span, info_span};

use self::fetched::{Fetched, Wanted};
use self::judge::Judge;
use self::lanes::{Lane, Lanes};
use self::metrics::Metrics;
use self::report::Reporter;
use self::room::Room;
use crate::cluster::jobs::Jobs;
use crate::cluster::{Events, Facts, Lookups, Reads, Rescuer};
use crate::decision::{Decision, Outcome, Phase};
use crate::entrances::Review;
use crate::entrances::review::Malformed;
use crate::policy::{Mode, Policies};
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// Makes the whole decision: it repairs, refuses and warns.
    Mutate,
    /// Refuses what is still wrong after every mutating webhook.
    Validate,
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub mode: Mode,
    /// Refuse a new submission that a failed look-up leaves unjudged.
    pub fail_closed: bool,
    /// Grow the pods of a job that was OOM-killed.
    pub rescue: bool,
}

pub struct Admission {
    reads: Reads,
    judge: Judge,
    reporter: Reporter,
    metrics: Metrics,
    lanes: Lanes,
    room_for_lookups: Room,
}

impl Admission {
    /// With a client, this starts the watches and the writers of Events and records.
    pub fn start(
        client: Option<&Client>,
        policies: Policies,
        settings: Settings,
        registry: &mut Registry,
    ) -> Arc<Self> {
        let (reads, metrics) = (Reads::register(registry), Metrics::register(registry));
        let (judge, events) = if let Some(client) = client {
            let facts = Facts::watch(client, policies, &reads);
            let events = Events::start(client.clone(), registry);
            let Settings { mode, rescue, .. } = settings;
            let rescuer =
                Rescuer::new(client.clone(), facts.clone(), events.clone(), mode, rescue, registry);
            let observer = rescuer.clone();
            let jobs = Some(Jobs::start(client, &reads, registry, move |jobs, seen| {
                observer.observe(jobs, &seen);
            }));
            let lookups = Some(Lookups::new(client.clone(), reads.clone()));
            (Judge { facts, lookups, jobs, rescuer: Some(rescuer), settings }, Some(events))
        } else {
            let facts = Facts::without_cluster(policies);
            (Judge { facts, lookups: None, jobs: None, rescuer: None, settings }, None)
        };
        let reporter = Reporter::new(metrics.clone(), events);
        let (lanes, room_for_lookups) = (Lanes::default(), fetched::room());
        Arc::new(Self { reads, judge, reporter, metrics, lanes, room_for_lookups })
    }

    /// The resources that must still be listed before it is ready.
    pub fn awaited(&self) -> Vec<&'static str> {
        self.reads.awaited()
    }

    /// Writes to the jobs' records what would otherwise be lost with this process.
    pub async fn finish(&self) {
        if let Some(jobs) = &self.judge.jobs {
            jobs.flush().await;
        }
    }

    /// The AdmissionReview that answers this one, as JSON.
    ///
    /// A parsed object can take a hundred times the memory of its text. So whenever a review must
    /// wait, for a lane or for a look-up, it keeps only text, and afterwards starts again from that.
    pub async fn answer(self: Arc<Self>, hook: Hook, body: Bytes) -> Result<Vec<u8>, Unanswered> {
        let (started, body_cost) = (Instant::now(), cost::of_json(&body));
        let mut call = Call { hook, body, body_cost, started, fetched: Fetched::default() };
        // Until it has been parsed, any review may be an executor's.
        let mut lane = Lane::for_executor(body_cost);
        loop {
            let admission = self.clone();
            let attempt = move || (admission.attempt(&call, lane), call);
            let step;
            (step, call) = self.lanes.run(lane, attempt).await?;
            match step? {
                Step::Answer(json) => return Ok(json),
                Step::MoveTo(slower) => lane = slower,
                Step::LookUp(wanted) => {
                    let lookups = self.judge.lookups.as_ref();
                    call.fetched.add(wanted, lookups, &self.room_for_lookups).await;
                    lane = lane.max(Lane::for_other(call.text_cost()));
                }
            }
        }
    }

    fn attempt(&self, call: &Call, lane: Lane) -> Result<Step, Malformed> {
        let Call { hook, started, .. } = *call;
        let review = Review::parse(&call.body)
            .inspect_err(|_| self.metrics.review(hook, "malformed", started))?;
        let needed = Lane::of(&review.object, call.text_cost());
        if needed > lane {
            return Ok(Step::MoveTo(needed));
        }
        let subject = match call.fetched.subject(&review, self.judge.lookups.as_ref()) {
            Ok(subject) => subject,
            Err(wanted) => return Ok(Step::LookUp(wanted)),
        };

        let phase = if hook == Hook::Mutate { Phase::Mutate } else { Phase::Validate };
        let verdict = subject.as_ref().map(|subject| self.judge.judge(&review, subject, phase));
        if let Some(verdict) = verdict.as_ref().filter(|it| !it.decision.rulings.is_empty()) {
            span(&review).in_scope(|| self.reporter.report(&review, verdict));
        }
        let decision = verdict.as_ref().map(|verdict| &verdict.decision);
        let reply = response::write(&review, decision);
        self.metrics.review(hook, Outcome::verdict(decision.and_then(Decision::gravest)), started);
        Ok(Step::Answer(reply))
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
}

impl Call {
    fn text_cost(&self) -> usize {
        self.body_cost + self.fetched.cost()
    }
}

enum Step {
    Answer(Vec<u8>),
    MoveTo(Lane),
    LookUp(Wanted),
}

/// Puts the review's uid on log lines. Most reviews log nothing, so it is made only where one may.
fn span(review: &Review) -> Span {
    info_span!("review", uid = &*text::name(&review.uid))
}
