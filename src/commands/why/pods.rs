//! What the pods that are still there say of a run.

use std::cmp::Reverse;

use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use kube::Client;

use super::clues::{Clue, ClueKind, OOM_KILLED};
use super::jobs::{SeenRun, death};
use crate::amount::{Amount, Memory};
use crate::checks::{Census, EVICTED};
use crate::cluster::PatientLookup;
use crate::cluster::survey::Survey;
use crate::commands::question::Question;
use crate::decision::rescue::Rescue;
use crate::decision::{Decision, Outcome, Ruling};
use crate::entrances::pod::{self, Terms};
use crate::entrances::{Subject, gate};
use crate::jobs::Fleet;
use crate::manifest::PodManifest;
use crate::report::why::Explanation;
use crate::spark::spark_container::is_live;
use crate::text::{self, printable};
use crate::workload::{Pod, Role, spell};

/// Drivers whose settings are being read at one time.
const CONCURRENT_READS: usize = 16;
const SLOW_START: SignedDuration = SignedDuration::from_mins(5);
const UNTRIED: &str =
    "You may not read all of this cluster's rules, so a policy could still refuse this size.";

pub struct Examiner<'a> {
    client: &'a Client,
    survey: &'a Survey,
    pub namespace: &'a str,
    census: Census,
    now: Timestamp,
}

impl<'a> Examiner<'a> {
    pub async fn new(
        client: &'a Client,
        survey: &'a Survey,
        namespace: &'a str,
        pods: &[PodManifest],
        now: Timestamp,
    ) -> Self {
        // Only a quota makes it matter how many executors each driver wants.
        let has_quota = !survey.namespaces.get(namespace).quotas.is_empty();
        let (lookup, mut census) = (PatientLookup { client, namespace }, Census::default());
        let read = stream::iter(pods).map(async |pod| {
            let is_wanted = has_quota && pod.metadata.role() == Some(Role::Driver) && is_live(pod);
            (pod, if is_wanted { gate::of_stored_pod(pod, &lookup).await } else { None })
        });
        let mut read = read.buffer_unordered(CONCURRENT_READS);
        while let Some((pod, subject)) = read.next().await {
            census.add(pod, subject.as_ref());
        }
        Self { client, survey, namespace, census, now }
    }

    pub fn question(&self, job: &'a str) -> Question<'a> {
        Question { survey: self.survey, namespace: self.namespace, job: Some(job), now: self.now }
    }

    /// What the run is waiting for now.
    pub fn waits(&self, job: &str, seen: &SeenRun) -> Vec<Clue> {
        if !seen.is_live() {
            return Vec::new();
        }
        let decision = self.question(job).waits(&self.census, &seen.run.application);
        // An application that is over a cap waits only if its executors are held.
        let is_held = seen.pods.iter().any(|pod| pod.is_held());
        let clue = |ruling: &Ruling| {
            let waits = is_held || ClueKind::of_run_check(ruling.finding.check.id).is_some();
            let kind = if waits { ClueKind::Wait } else { ClueKind::Warning };
            let clue = Clue { kind, at: self.now, cause: cause(ruling) };
            (waits || ruling.outcome.is_reported()).then_some(clue)
        };
        let mut waits: Vec<_> = decision.rulings.iter().filter_map(clue).collect();
        if waits.iter().all(|clue| clue.kind != ClueKind::Wait) {
            waits.extend(seen.pods.iter().find_map(|pod| self.slow_start(pod)));
        }
        waits
    }

    /// No check explains an image that cannot be pulled, but it must not pass for health.
    fn slow_start(&self, pod: &PodManifest) -> Option<Clue> {
        let waited = self.now.duration_since(pod.scheduled().or(pod.metadata.created())?);
        let (name, namespace) = (text::name(&pod.metadata.name), self.namespace);
        (&*pod.status.phase == "Pending" && is_live(pod) && waited > SLOW_START).then(|| Clue {
            kind: ClueKind::Wait,
            at: self.now,
            cause: Explanation {
                check: None,
                message: format!(
                    "pod {name} has not started in {} minutes, and the scheduler reports no lack of room. Its image, a volume or a queue may be the cause.",
                    waited.as_mins()
                ),
                fix: Some(format!("read its Events: kubectl describe pod -n {namespace} {name}")),
                fix_note: None,
            },
        })
    }

    /// How the run's pods died or were grown, leaving out the checks that are `known`. With `sizes`,
    /// also the warnings that a review of its live pods would give.
    pub async fn clues(
        &self,
        job: &str,
        seen: &SeenRun<'_>,
        known: &[Clue],
        sizes: bool,
    ) -> Vec<Clue> {
        let mut pods = seen.pods.clone();
        // A driver's death ends its job, so it explains more than an executor's.
        pods.sort_by_key(|pod| (pod.metadata.role(), Reverse(lost_at(pod))));
        let mut clues: Vec<Clue> = Vec::new();
        let lacks = |clues: &[Clue], check| {
            known.iter().chain(clues).all(|it| it.cause.check.as_deref() != Some(check))
        };
        for pod in &pods {
            if let Some(check) = loss(pod).filter(|&check| lacks(&clues, check))
                && let Some(decision) = self.judge(job, pod, seen).await
            {
                let found = decision.rulings.iter().find(|it| it.finding.check.id == check);
                let at = lost_at(pod).unwrap_or(self.now);
                clues.extend(found.map(|it| Clue {
                    kind: ClueKind::Loss,
                    at,
                    cause: self.cause(it),
                }));
            }
        }
        if lacks(&clues, OOM_KILLED) {
            clues.extend(growth(&pods));
        }
        for role in [Role::Driver, Role::Executor].into_iter().filter(|_| sizes) {
            if let Some(pod) =
                pods.iter().find(|it| it.metadata.role() == Some(role) && is_live(it))
                && let Some(decision) = self.judge(job, pod, seen).await
            {
                clues.extend(self.warnings(&decision));
            }
        }
        clues
    }

    /// Explains a ruling that was made here, with a warning if its fix was planned without some rules.
    pub fn cause(&self, ruling: &Ruling) -> Explanation {
        let cause = cause(ruling);
        let is_sized = !ruling.finding.fixes.is_empty() && !ruling.finding.check.only_warns();
        let doubt = (is_sized && self.survey.lacks_rules()).then_some(UNTRIED);
        let notes = cause.fix_note.as_deref().into_iter().chain(doubt).map(String::from);
        Explanation { fix_note: notes.reduce(|first, second| first + " " + &second), ..cause }
    }

    fn warnings(&self, decision: &Decision) -> Vec<Clue> {
        let mut rulings: Vec<_> = decision.rulings.iter().collect();
        rulings.retain(|it| {
            it.outcome.is_reported() && ClueKind::of_run_check(it.finding.check.id).is_none()
        });
        rulings.sort_by_key(|it| Outcome::graver(Some(it.outcome), it.would));
        let clue = |ruling: &Ruling| {
            // No webhook has acted on it, so what one would have done is left out.
            let mut cause = self.cause(&Ruling { note: None, ..ruling.clone() });
            let fix = decision.fixes(ruling).into_iter().next();
            cause.fix = fix.map(|fix| printable(&fix).into());
            Clue { kind: ClueKind::Warning, at: self.now, cause }
        };
        rulings.into_iter().map(clue).collect()
    }

    /// Judges a pod at the size that its job asked for, before any repair or rescue.
    async fn judge(
        &self,
        job: &str,
        manifest: &PodManifest,
        seen: &SeenRun<'_>,
    ) -> Option<Decision> {
        let (namespace, metadata) = (self.namespace, &*manifest.metadata);
        let lookup = PatientLookup { client: self.client, namespace };
        let mut subject = gate::of_stored_pod(manifest, &lookup).await?;
        if let Subject::Pod(pod) = &mut subject {
            **pod = pod.as_it_was(metadata.asked(), metadata.rescued_from());
        }
        let living = seen.pods.iter().filter(|pod| is_live(pod));
        let (peers, others): (Vec<&&PodManifest>, _) =
            living.partition(|pod| pod.metadata.role() == metadata.role());
        let others = others.into_iter().filter_map(|pod| limit(&pod::read_without_scripts(pod)?));
        let fleet = Fleet {
            most: peers.len().try_into().unwrap_or(u32::MAX),
            others: Memory::total(others),
            ..Fleet::default()
        };
        let rescue = Rescue { fleet, ..Rescue::default() };
        self.question(job).judge(&subject, rescue, false, |_| ()).ok()
    }
}

fn cause(ruling: &Ruling) -> Explanation {
    let text = |text: &str| printable(text).into_owned();
    Explanation {
        check: Some(ruling.finding.check.id.into()),
        message: text(&ruling.finding.message),
        fix: ruling.finding.remedies().next().as_deref().map(text),
        fix_note: ruling.fix_note.as_deref().map(text),
    }
}

/// The check that explains how a pod was lost, if it was.
fn loss(pod: &PodManifest) -> Option<&'static str> {
    let evicted = pod.status.is_evicted().then_some(EVICTED.id);
    evicted.or_else(|| Some(death(pod)?.cause.check()))
}

fn lost_at(pod: &PodManifest) -> Option<Timestamp> {
    death(pod).and_then(|death| death.at).or(pod.metadata.created())
}

/// Spark deletes the executor that was killed, but its grown replacements still tell of the kill.
fn growth(pods: &[&PodManifest]) -> Option<Clue> {
    let grown = pods.iter().filter_map(|it| {
        Some((
            it.metadata.rescued_from()?,
            pod::read(it, Terms::Submitter)?,
            it.metadata.created()?,
        ))
    });
    let (from, pod, at) = grown.max_by_key(|(_, pod, _)| limit(pod))?;
    let (to, declared) = (limit(&pod)?, pod.as_it_was(None, Some(from)));
    let fix = declared.set_memory(pod.heap.as_ref().map(|heap| heap.value), to);
    let cause = Explanation {
        check: Some(OOM_KILLED.into()),
        message: format!("after an OOM kill, {} was grown from {from} to {to}.", pod.role.one()),
        fix: (!fix.is_empty()).then(|| printable(&spell(&fix)).into()),
        fix_note: None,
    };
    Some(Clue { kind: ClueKind::Loss, at, cause })
}

fn limit(pod: &Pod) -> Option<Memory> {
    pod.memory.container().limit
}
