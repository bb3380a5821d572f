//! Judges what is in a cluster as if it were submitted now, and keeps a list of what it could not.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::checks::Census;
use crate::cluster::survey::Survey;
use crate::commands::setup::Question;
use crate::decision::{self, Circumstances, Decision};
use crate::entrances::Subject;
use crate::report::audit::{Fix, Job, Reserved, Sight, Source};
use crate::report::{Finding, Location};
use crate::workload::Cause;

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

    /// What keeps the application of this id waiting. That only warns, so unknown labels hide no refusal.
    pub fn judge_running(&self, name: &str, job: &str, census: &Census, id: &str) -> Decision {
        let Survey { namespaces, policies, .. } = &self.survey;
        let (namespace, nodes) = (namespaces.get(name), namespaces.nodes());
        let circumstances = Circumstances::new(name, &namespace, policies, self.now);
        decision::judge_running(
            census,
            id,
            &Circumstances { nodes, job: Some(job), ..circumstances },
        )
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

pub fn findings(decision: &Decision) -> impl Iterator<Item = Finding> {
    decision.rulings.iter().map(|ruling| Finding::new(ruling, &Location::default()))
}

/// What one decision says of a whole job.
pub fn sight(source: Source, decision: &Decision) -> Sight {
    let totals = decision.workload.totals();
    Sight {
        fix: decision.whole_fix().map(Fix::from),
        reserved: Reserved {
            cpu: totals.reserved_cpu.unwrap_or_default(),
            memory: totals.reserved_memory.unwrap_or_default(),
        },
        ..Sight::new(source, findings(decision).collect())
    }
}
