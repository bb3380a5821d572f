//! Judges what is in a cluster as if it were submitted now, and keeps a list of what it could not.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::cluster::survey::Survey;
use crate::commands::question::Question;
use crate::decision::Decision;
use crate::decision::rescue::Rescue;
use crate::entrances::Subject;
use crate::jobs::Reserved;
use crate::report::ShownFinding;
use crate::report::audit::{Job, Observation, Observed};
use crate::workload::Obstacle;

pub struct Auditor<'a> {
    pub survey: Survey,
    pub now: Timestamp,
    /// The one namespace to read.
    pub only: Option<&'a str>,
    pub by: Option<&'a str>,
    /// By namespace and name.
    pub jobs: BTreeMap<(String, String), Job>,
    /// What each job's stored object submits, so that advice can name the object's fields.
    pub submissions: BTreeMap<(String, String), Subject>,
    /// What was not read or judged, and may hide a refusal.
    pub errors: BTreeSet<String>,
    pub notes: BTreeSet<String>,
}

impl Auditor<'_> {
    pub fn question<'a>(&'a self, namespace: &'a str, job: &'a str) -> Question<'a> {
        Question { survey: &self.survey, namespace, job: Some(job), now: self.now }
    }

    /// `None`, and an error, if the verdict depends on labels that could not be read.
    pub fn judge(&mut self, name: &str, job: &str, subject: &Subject) -> Option<Decision> {
        let verdict = |it: &Decision| (it.gravest(), it.would());
        let decision =
            match self.question(name, job).judge(subject, Rescue::default(), true, verdict) {
                Ok(decision) => decision,
                Err(undecided) => {
                    self.errors.insert(format!("Jobs were not judged: {undecided}."));
                    return None;
                }
            };
        let unread = decision.workload.all_problems().flat_map(|(_, it)| &it.unreadable);
        for part in unread.filter(|part| part.cause == Obstacle::FailedLookup) {
            self.errors
                .insert(format!("Judged jobs in {name} without {}: {}", part.what, part.why));
        }
        Some(decision)
    }

    /// The job of this name, which is made if this is the first that is seen of it.
    pub fn job(&mut self, namespace: &str, name: &str) -> &mut Job {
        let group = self.group(namespace);
        self.jobs.entry((namespace.into(), name.into())).or_insert_with(|| Job {
            namespace: namespace.into(),
            name: name.into(),
            group,
            ..Job::default()
        })
    }

    fn group(&self, namespace: &str) -> String {
        let Some(key) = self.by else { return namespace.into() };
        match &self.survey.namespaces.get(namespace).labels {
            Some(labels) => labels.get(key).map_or("(none)", String::as_str).into(),
            None => "(not known)".into(),
        }
    }
}

/// What one decision says of a whole job.
pub fn observation(source: Observed, decision: &Decision) -> Observation {
    let totals = decision.workload.totals();
    Observation {
        fix: decision.whole_fix().cloned(),
        reserved: Reserved::of(totals.reserved_cpu, totals.reserved_memory),
        ..Observation::new(source, ShownFinding::all_of(decision).collect())
    }
}
