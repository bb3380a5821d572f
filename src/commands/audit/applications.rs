//! Spark's pods, by application. A thousand executors with one fault are one finding.

use std::collections::{BTreeMap, HashSet};
use std::pin::pin;

use anyhow::anyhow;
use futures::TryStreamExt;
use kube::Client;
use kube::api::ListParams;

use super::auditor::{Auditor, Found};
use super::show_progress;
use crate::checks::Key;
use crate::cluster::{self, PatientLookup, cause};
use crate::decision::{Decision, Outcome};
use crate::entrances::pod::{self, Terms};
use crate::entrances::{Subject, gate};
use crate::jobs::JobName;
use crate::manifest::PodManifest;
use crate::manifest::status::Cause;
use crate::report::audit::{self, Entry, Reserved, Source, is_about_a_death};
use crate::report::{Finding, Location};
use crate::workload::Role;

/// Drivers whose settings are being read at one time.
const CONCURRENT_READS: usize = 8;

struct Application {
    job: JobName,
    seen: audit::Application,
    /// What its submission would meet today.
    of_settings: Found,
    of_pods: Found,
    /// The findings in `of_pods`, and their excess.
    said: HashSet<(Key, u64)>,
}

pub async fn audit(client: &Client, auditor: &mut Auditor<'_>) -> anyhow::Result<Vec<Entry>> {
    let mut applications: BTreeMap<(String, String), Application> = BTreeMap::new();
    let mut count = 0;
    // Drivers come first, since they name the job, and an exemption may be for that name.
    for role in [Role::Driver, Role::Executor] {
        let selector = ListParams::default()
            .labels(&format!("spark-role={role}"))
            .fields("status.phase!=Succeeded");
        let pods = cluster::list(client, cluster::path(auditor.only, "pods"), selector);
        let read = pods.map_ok(async |pod: PodManifest| Ok((subject(client, &pod).await, pod)));
        let mut read = pin!(read.try_buffered(CONCURRENT_READS));
        while let Some((subject, pod)) =
            read.try_next().await.map_err(|error| anyhow!("cannot list pods: {}", cause(&error)))?
        {
            let Some(subject) = subject else { continue };
            let key = (pod.metadata.namespace.to_string(), pod.metadata.application().to_owned());
            let job = JobName::of_subject(&pod.metadata, &subject);
            let application = applications.entry(key).or_insert_with(|| Application::new(&job));
            application.job = application.job.clone().or(job);
            let (namespace, job) = (&pod.metadata.namespace, application.job.clone());
            if let Some(decision) = auditor.judge(namespace, job.as_str(), &subject) {
                application.add(&pod, role, decision);
            }
            if let Some(subject) = as_asked(&pod, subject)
                && let Some(decision) = auditor.judge(namespace, job.as_str(), &subject)
            {
                application.add_findings(&decision);
            }
            count += 1;
            if count % 100 == 1 {
                show_progress(format_args!("Judging pod {count}..."));
            }
        }
    }
    let telling = applications.into_iter().filter(|(_, it)| it.has_news());
    Ok(telling.map(|((namespace, id), it)| it.into_entry(&namespace, id, auditor)).collect())
}

/// A pod that has ended can only tell how it died, which needs no settings.
async fn subject(client: &Client, manifest: &PodManifest) -> Option<Subject> {
    if manifest.status.has_ended() {
        let pod = pod::read(manifest, Terms::Submitter)?;
        return (!pod.deaths.is_empty()).then(|| Subject::Pod(pod.into()));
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

impl Application {
    fn new(job: &JobName) -> Self {
        Self {
            job: job.clone(),
            seen: audit::Application::default(),
            of_settings: Found::default(),
            of_pods: Found::default(),
            said: HashSet::new(),
        }
    }

    fn add(&mut self, pod: &PodManifest, role: Role, mut decision: Decision) {
        let mut deaths = decision.workload.pod(role).into_iter().flat_map(|pod| &pod.deaths);
        self.seen.oom_kills += u64::from(deaths.any(|death| death.cause == Cause::OomKilled));
        if self.seen.name.is_empty() {
            self.seen.name = pod.metadata.labels.spark_app_name.to_string();
        }
        if pod.status.has_ended() {
            decision.rulings.retain(|it| is_about_a_death(it.finding.check.id));
        } else {
            self.count(pod, role, &decision);
        }

        if decision.workload.whole {
            self.of_settings = Found::from(&decision);
        } else {
            self.add_findings(&decision);
        }
    }

    fn add_findings(&mut self, decision: &Decision) {
        for ruling in &decision.rulings {
            if self.said.insert((ruling.finding.key(), ruling.finding.excess)) {
                self.of_pods.findings.push(Finding::new(ruling, &Location::default()));
            }
        }
        self.of_pods.would = self.of_pods.would.into_iter().chain(decision.would()).min();
    }

    fn count(&mut self, manifest: &PodManifest, role: Role, decision: &Decision) {
        self.seen.pods += 1;
        if let Some(pod) = decision.workload.pod(role) {
            self.of_pods.reserved = self.of_pods.reserved.plus(Reserved {
                cpu: pod.cpu.whole_pod().request.unwrap_or_default(),
                memory: pod.memory.whole_pod().request.unwrap_or_default(),
            });
        }
        self.seen.rescued_pods += u64::from(manifest.metadata.rescued_from().is_some());
        if let Some(annotations) = &manifest.metadata.annotations
            && !annotations.repaired.is_empty()
        {
            self.seen.repaired_pods += 1;
            self.seen.repair.get_or_insert_with(|| annotations.repaired.to_string());
        }
    }

    /// False if none of its pods could be judged.
    fn has_news(&self) -> bool {
        self.seen.pods + self.seen.oom_kills > 0 || !self.of_pods.findings.is_empty()
    }

    /// Where settings explain what a pod shows, their finding stands for both.
    fn into_entry(self, namespace: &str, id: String, auditor: &Auditor) -> Entry {
        let Self { job, seen, of_settings, of_pods, .. } = self;
        let explained = |of_pod: &Finding| {
            of_settings.findings.iter().any(|it| {
                (it.check, it.role) == (of_pod.check, of_pod.role) && it.outcome <= of_pod.outcome
            })
        };
        let mut findings: Vec<_> =
            of_pods.findings.into_iter().filter(|it| !explained(it)).collect();
        // The fix of the settings clears only what they explain.
        let explains_all = !findings.iter().any(|it| it.outcome.intervenes());
        let fix = if explains_all { of_settings.fix } else { None };
        findings.extend(of_settings.findings);
        let found = Found {
            findings,
            would: of_settings.would.into_iter().chain(of_pods.would).min(),
            fix,
            reserved: of_pods.reserved,
        };
        // A rescue, or the repair of a driver, leaves no finding to say so.
        let repaired = (seen.repaired_pods + seen.rescued_pods > 0).then_some(Outcome::Repaired);
        let source = Source::Pods(audit::Application { id, ..seen });
        let entry = auditor.entry(namespace, job.as_str(), source, found);
        Entry { verdict: entry.verdict.into_iter().chain(repaired).min(), ..entry }
    }
}
