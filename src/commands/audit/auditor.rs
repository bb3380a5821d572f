//! Judges what is in a cluster as if it were submitted now, and keeps a list of what it could not.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::cluster::survey::Survey;
use crate::commands::setup::Question;
use crate::decision::{Decision, Outcome, Remedy};
use crate::entrances::Subject;
use crate::report::audit::{Entry, Reserved, Source};
use crate::report::{Finding, Location};
use crate::workload::Cause;

pub struct Auditor<'a> {
    pub survey: Survey,
    pub now: Timestamp,
    /// The one namespace to read.
    pub only: Option<&'a str>,
    pub by: Option<&'a str>,
    /// What was not read or judged, and may hide a refusal.
    pub errors: BTreeSet<String>,
    pub notes: BTreeSet<String>,
}

impl Auditor<'_> {
    /// `None`, and an error, if the verdict depends on labels that could not be read.
    pub fn judge(&mut self, name: &str, job: &str, subject: &Subject) -> Option<Decision> {
        let question = Question {
            subject,
            namespace: name,
            job: Some(job),
            now: self.now,
            shows_advice: true,
        };
        let decision = match question.judge(&self.survey, |it| (it.gravest(), it.would())) {
            Ok(decision) => decision,
            Err(undecided) => {
                self.errors.insert(format!("Jobs were not judged: {undecided}."));
                return None;
            }
        };
        let unread = decision.workload.all_problems().flat_map(|(_, it)| &it.unreadable);
        for part in unread.filter(|part| part.cause == Cause::FailedLookup) {
            self.errors
                .insert(format!("Judged jobs in {name} without {}: {}", part.what, part.why));
        }
        Some(decision)
    }

    /// An entry whose verdict is that of its findings.
    pub fn entry(&self, namespace: &str, job: &str, source: Source, found: Found) -> Entry {
        let Found { mut findings, would, fix, reserved } = found;
        findings.sort_by_cached_key(|it| {
            (it.outcome, it.check, it.role, it.policy.clone(), it.message.clone())
        });
        Entry {
            namespace: namespace.into(),
            job: job.into(),
            group: self.group(namespace),
            source,
            verdict: Outcome::gravest(findings.iter().map(|finding| finding.outcome)),
            would,
            findings,
            fix,
            reserved,
            history: None,
        }
    }

    fn group(&self, namespace: &str) -> String {
        let Some(key) = self.by else { return namespace.into() };
        match &self.survey.namespaces.get(namespace).labels {
            Some(labels) => labels.get(key).map_or("(none)", String::as_str).into(),
            None => "(not known)".into(),
        }
    }
}

/// What one or more decisions say of a job.
#[derive(Default)]
pub struct Found {
    pub findings: Vec<Finding>,
    pub would: Option<Outcome>,
    pub fix: Option<String>,
    pub reserved: Reserved,
}

impl From<&Decision> for Found {
    fn from(decision: &Decision) -> Self {
        let totals = decision.workload.totals();
        let findings = decision.rulings.iter().map(|it| Finding::new(it, &Location::default()));
        Self {
            findings: findings.collect(),
            would: decision.would(),
            fix: decision.remedy.as_ref().and_then(Remedy::fix),
            reserved: Reserved {
                cpu: totals.reserved_cpu.unwrap_or_default(),
                memory: totals.reserved_memory.unwrap_or_default(),
            },
        }
    }
}
