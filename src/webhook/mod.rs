//! `/mutate` and `/validate`: a review in, a response out, and a report on the side.

mod cohort;
mod judge;
mod memory;
mod metrics;
mod patch;
mod report;
mod response;

use std::sync::Arc;
use std::time::Instant;

use hyper::body::Bytes;
use kube::Client;
use prometheus_client::registry::Registry;
use tracing::{Span, info_span};

pub use self::cohort::{Cohort, Member};
use self::judge::Judge;
use self::metrics::Metrics;
use self::report::Reporter;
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

impl Hook {
    pub fn at(path: &str) -> Option<Self> {
        match path {
            "/mutate" => Some(Self::Mutate),
            "/validate" => Some(Self::Validate),
            _ => None,
        }
    }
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
        Arc::new(Self { reads, judge, reporter, metrics })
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
    pub async fn answer(
        &self,
        hook: Hook,
        body: Bytes,
        mut member: Member<'_>,
    ) -> Result<Vec<u8>, Malformed> {
        let started = Instant::now();
        member.end_stage().await;

        let review = Review::parse(&body)
            .inspect_err(|_| self.metrics.review(hook, "malformed", started))?;
        drop(body);
        member.end_stage().await;

        let phase = if hook == Hook::Mutate { Phase::Mutate } else { Phase::Validate };
        let subject = self.judge.subject(&review, &mut member).await;
        let verdict = subject.as_ref().map(|subject| self.judge.judge(&review, subject, phase));
        if let Some(verdict) = verdict.as_ref().filter(|it| !it.decision.rulings.is_empty()) {
            member.end_stage().await;
            span(&review).in_scope(|| self.reporter.report(&review, verdict));
        }
        let decision = verdict.as_ref().map(|verdict| &verdict.decision);
        let reply = response::write(&review, decision);
        self.metrics.review(hook, Outcome::verdict(decision.and_then(Decision::gravest)), started);
        member.end_stage().await;
        Ok(reply)
    }
}

/// Puts the review's uid on log lines. Most reviews log nothing, so it is made only where one may.
fn span(review: &Review) -> Span {
    info_span!("review", uid = &*text::name(&review.uid))
}
