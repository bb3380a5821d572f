//! Spark's pods, by application. A thousand executors with one fault are one finding.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::pin::pin;

use anyhow::anyhow;
use futures::TryStreamExt;
use jiff::Timestamp;
use kube::Client;
use kube::api::ListParams;

use super::auditor::Auditor;
use crate::checks::{Census, FindingKey};
use crate::cluster::{self, PatientLookup, cause};
use crate::commands::progress;
use crate::decision::{Decision, Outcome, Remedy};
use crate::entrances::pod::{self, Terms};
use crate::entrances::{Subject, gate};
use crate::jobs::{JobName, Reserved};
use crate::manifest::PodManifest;
use crate::manifest::status::Cause;
use crate::report::audit::{Observation, Observed, Pods};
use crate::report::{ShownFinding, is_about_a_run};
use crate::spark::spark_container;
use crate::workload::Role;

/// Drivers whose settings are being read at one time.
const CONCURRENT_READS: usize = 8;

#[derive(Default)]
struct Applications {
    /// By namespace and id, each with the best name of its job.
    all: BTreeMap<(String, String), (JobName, Gathered)>,
    /// By namespace.
    censuses: HashMap<String, Census>,
    /// The job of each driver pod, by its uid.
    drivers: HashMap<String, JobName>,
    /// When the newest driver of each job was created, by namespace and job.
    newest: HashMap<(String, String), Option<Timestamp>>,
}

/// What the pods of one application have shown so far.
#[derive(Default)]
struct Gathered {
    seen: Pods,
    reserved: Reserved,
    /// What its submission would meet today.
    of_settings: Vec<ShownFinding>,
    settings_fix: Option<Remedy>,
    of_pods: Vec<ShownFinding>,
    /// One for each pod that brought a new refusal or repair.
    pod_fixes: Vec<Option<Remedy>>,
    /// The key and the excess of each finding in `of_pods`, so that a repeat is left out.
    keys: HashSet<(FindingKey, u64)>,
}

pub async fn audit(client: &Client, auditor: &mut Auditor<'_>) -> anyhow::Result<()> {
    let (mut applications, mut count) = (Applications::default(), 0);
    // Drivers come first, since they name the job, and an exemption may be for that name.
    for selector in [
        ListParams::default().labels(cluster::DRIVERS),
        ListParams::default().labels(cluster::EXECUTORS).fields("status.phase!=Succeeded"),
    ] {
        let pods = cluster::list(client, cluster::path(auditor.only, "pods"), selector);
        let read = pods.map_ok(async |pod: PodManifest| Ok((subject(client, &pod).await, pod)));
        let mut read = pin!(read.try_buffered(CONCURRENT_READS));
        while let Some((subject, pod)) =
            read.try_next().await.map_err(|error| anyhow!("cannot list pods: {}", cause(&error)))?
        {
            applications.add(&pod, subject, auditor);
            count += 1;
            if count % 100 == 1 {
                progress::show(format_args!("Judging pod {count}..."));
            }
        }
    }
    for ((namespace, id), (job, mut application)) in applications.all {
        if let Some(census) = applications.censuses.get(&namespace) {
            application
                .add_findings(&auditor.question(&namespace, job.spelled()).waits(census, &id));
        }
        let newest = applications.newest.get(&(namespace.clone(), job.as_str().into()));
        if application.is_worth_reporting(newest.copied().flatten()) {
            auditor
                .job(&namespace, job.as_str())
                .observations
                .push(application.into_observation(id));
        }
    }
    Ok(())
}

impl Applications {
    fn add(&mut self, pod: &PodManifest, subject: Option<Subject>, auditor: &mut Auditor) {
        let (metadata, namespace) = (&pod.metadata, &*pod.metadata.namespace);
        let Some(role) = metadata.role() else { return };
        let of_subject = subject.iter().map(|subject| JobName::of_subject(metadata, subject));
        let of_driver = metadata.driver().and_then(|(_, uid)| self.drivers.get(uid)).cloned();
        let job = of_subject.chain(of_driver).fold(JobName::of_pod(pod), JobName::or);
        if role == Role::Driver {
            let newest = self.newest.entry((namespace.into(), job.as_str().into())).or_default();
            *newest = metadata.created().max(*newest);
            if metadata.has_application_id() || job.as_str() != metadata.application() {
                self.drivers.insert(metadata.uid.to_string(), job.clone());
            }
        }

        let of_driver = subject.as_ref().filter(|_| role == Role::Driver);
        self.censuses.entry(namespace.into()).or_default().add(pod, of_driver);

        let Some(subject) = subject else { return };
        let key = (namespace.into(), metadata.application().into());
        let (best, application) =
            self.all.entry(key).or_insert_with(|| (job.clone(), Gathered::default()));
        *best = best.clone().or(job);
        if let Some(decision) = auditor.judge(namespace, best.spelled(), &subject) {
            application.add(pod, role, decision);
        }
        if let Some(subject) = as_asked(pod, subject)
            && let Some(decision) = auditor.judge(namespace, best.spelled(), &subject)
        {
            application.add_findings(&decision);
        }
    }
}

/// A pod that has ended can only tell how it died, which needs no settings.
async fn subject(client: &Client, manifest: &PodManifest) -> Option<Subject> {
    if manifest.status.has_ended() {
        let pod = pod::read(manifest, Terms::Submitter)?;
        let has_died = &*manifest.status.phase == "Failed"
            && (!pod.deaths.is_empty() || pod.eviction.is_some());
        return has_died.then(|| Subject::Pod(pod.into()));
    }
    let lookup = PatientLookup { client, namespace: &manifest.metadata.namespace };
    gate::of_stored_pod(manifest, &lookup).await
}

/// A repaired executor as it was submitted, which is what the job's next run will submit.
fn as_asked(manifest: &PodManifest, subject: Subject) -> Option<Subject> {
    let (Subject::Pod(mut pod), false) = (subject, manifest.status.has_ended()) else {
        return None;
    };
    *pod = pod.as_it_was(Some(manifest.metadata.asked()?), None);
    pod.deaths.clear();
    Some(Subject::Pod(pod))
}

impl Gathered {
    fn add(&mut self, pod: &PodManifest, role: Role, mut decision: Decision) {
        let deaths = decision.workload.pod(role).map_or(&[][..], |pod| &pod.deaths);
        self.seen.oom_kills += u64::from(deaths.iter().any(|it| it.cause == Cause::OomKilled));
        self.seen.heap_failures +=
            u64::from(deaths.iter().any(|it| it.cause == Cause::HeapExhausted));
        self.seen.evictions += u64::from(pod.status.is_evicted());
        // With a sidecar, the pod of a dead driver goes on running.
        let has_died =
            pod.status.has_ended() || (!deaths.is_empty() && !spark_container::is_live(pod));
        self.seen.driver_failed |= role == Role::Driver && has_died;
        self.seen.started = self.seen.started.into_iter().chain(pod.metadata.created()).min();
        if self.seen.name.is_empty() {
            self.seen.name = pod.metadata.labels.spark_app_name.to_string();
        }
        if pod.status.has_ended() {
            decision.rulings.retain(|it| is_about_a_run(it.finding.check.id));
        } else {
            self.count(pod, role, &decision);
        }

        if decision.workload.whole {
            self.of_settings = ShownFinding::all_of(&decision).collect();
            self.settings_fix = decision.whole_fix().cloned();
        } else {
            self.add_findings(&decision);
        }
    }

    fn add_findings(&mut self, decision: &Decision) {
        let mut needs_fix = false;
        for (ruling, finding) in decision.rulings.iter().zip(ShownFinding::all_of(decision)) {
            if self.keys.insert((ruling.finding.key(), ruling.finding.excess)) {
                needs_fix |= finding.is_at_fault();
                self.of_pods.push(finding);
            }
        }
        if needs_fix {
            self.pod_fixes.push(decision.whole_fix().cloned());
        }
    }

    fn count(&mut self, manifest: &PodManifest, role: Role, decision: &Decision) {
        self.seen.pods += 1;
        if let Some(pod) = decision.workload.pod(role) {
            let requests =
                Reserved::of(pod.cpu.whole_pod().request, pod.memory.whole_pod().request);
            self.reserved = self.reserved.plus(requests);
        }
        self.seen.rescued_pods += u64::from(manifest.metadata.rescued_from().is_some());
        if let Some(annotations) = &manifest.metadata.annotations
            && !annotations.repaired.is_empty()
        {
            self.seen.repaired_pods += 1;
            self.seen.repair.get_or_insert_with(|| annotations.repaired.to_string());
        }
    }

    /// Dead pods may lie about for weeks. They tell nothing once the job has a newer driver.
    fn is_worth_reporting(&self, newest_driver: Option<Timestamp>) -> bool {
        let has_died = self.seen.oom_kills > 0 || !self.of_pods.is_empty();
        self.seen.pods > 0 || (has_died && newest_driver <= self.seen.started)
    }

    /// A pod's finding is left out if the settings have the same one.
    fn into_observation(self, id: String) -> Observation {
        let Self { seen, reserved, of_settings, settings_fix, mut of_pods, mut pod_fixes, .. } =
            self;
        of_pods.retain(|of_pod| {
            !of_settings.iter().any(|it| {
                (it.check, it.role) == (of_pod.check, of_pod.role) && it.outcome <= of_pod.outcome
            })
        });
        // Fixes that were planned apart cannot be combined, so one is shown only if it covers all faults.
        let fix = if !of_pods.iter().any(ShownFinding::is_at_fault) {
            settings_fix
        } else if pod_fixes.len() == 1 && !of_settings.iter().any(ShownFinding::is_at_fault) {
            pod_fixes.pop().flatten()
        } else {
            None
        };
        // A repaired driver has no finding left, only its annotation. Rescued pods have that one too.
        let repaired = (seen.repaired_pods > seen.rescued_pods).then_some(Outcome::Repaired);
        let source = Observed::Pods(Pods { id, ..seen });
        let observation = Observation::new(source, [of_pods, of_settings].concat());
        Observation {
            verdict: Outcome::graver(observation.verdict, repaired),
            fix,
            reserved,
            ..observation
        }
    }
}
