//! Something to judge, and where it came from.

use std::rc::Rc;

use super::effort::Effort;
use crate::checks::Topic;
use crate::decision::{Decision, Ruling};
use crate::entrances::Subject;
use crate::entrances::files::Spot;
use crate::entrances::files::template::Rendering;
use crate::jobs::JobName;
use crate::report::{self, Location};
use crate::spark::{Submission, keys, values};
use crate::text;
use crate::workload::{Place, Unreadable};

pub struct Candidate {
    pub provenance: Provenance,
    /// Empty if it is not stated.
    pub namespace: String,
    pub job: Option<JobName>,
    pub subject: Subject,
    /// What had to be assumed.
    pub notes: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Provenance {
    /// A file as messages show it, or a command's program.
    pub source: String,
    pub object: Option<String>,
    /// Where it starts.
    pub location: Location,
    /// It holds on to the file's text, so it is kept only for an output that needs lines.
    pub spot: Option<Spot>,
    pub rendering: Rendering,
    /// The namespace of the object that holds it. Empty if none is stated.
    pub namespace: String,
    /// Shared by all that comes from one file.
    pub effort: Rc<Effort>,
}

impl Provenance {
    /// Puts this name before that of the object that holds it, as in `Pod a in Workflow b`.
    pub fn name(&mut self, name: Option<String>) {
        self.object = name
            .into_iter()
            .chain(self.object.take())
            .reduce(|it, holder| format!("{it} in {holder}"));
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> (String, Location) {
        let error = format!("{}: {cause}", report::title(&self.source, self.object.as_deref()));
        (text::without_credentials(&error).into_owned(), self.location.clone())
    }

    /// An error that names its line.
    pub fn fault(&self, cause: &str) -> (String, Location) {
        self.error(format_args!("line {}: {cause}", self.location.line.unwrap_or(1)))
    }

    /// The error of a file that is over a limit. It is given once.
    pub fn excess(&self) -> Option<(String, Location)> {
        let whole_file = Self {
            source: self.source.clone(),
            location: self.location.clone(),
            ..Self::default()
        };
        self.effort.unreported_excess().map(|why| whole_file.error(why))
    }

    pub fn locate(&self, place: Option<&Place>) -> Location {
        let line = self.spot.as_ref().map(|spot| spot.line_of(place));
        Location { file: self.location.file.clone(), line: line.or(self.location.line) }
    }
}

impl Candidate {
    pub fn new(
        provenance: Provenance,
        namespace: &str,
        job: Option<JobName>,
        subject: Subject,
    ) -> Self {
        let namespace = if namespace.is_empty() { &provenance.namespace } else { namespace }.into();
        provenance.effort.add_job(&subject);
        let mut candidate = Self { provenance, namespace, job, subject, notes: Vec::new() };
        candidate.allow_for(candidate.provenance.rendering);
        candidate
    }

    /// `main` is its main class or file, which may name the job.
    pub fn of_submission(
        provenance: Provenance,
        submission: Submission,
        main: Option<&str>,
        notes: Vec<String>,
    ) -> Self {
        let namespace = submission.settings.text(keys::NAMESPACE).unwrap_or_default().to_owned();
        let job = JobName::of_command(&submission.settings, main);
        let subject = if submission.settings.has_unseen_defaults {
            Subject::Application { submission: Box::new(submission), old: None }
        } else {
            Subject::submission(submission)
        };
        let mut candidate = Self::new(provenance, &namespace, job, subject);
        candidate.notes.extend(notes);
        candidate
    }

    pub fn is_unreadable(&self) -> bool {
        matches!(self.subject, Subject::Unreadable(_))
    }

    /// `None` if it states none, or leaves it to a variable.
    pub fn stated_namespace(&self) -> Option<&str> {
        (!self.namespace.is_empty() && !self.namespace.contains(['$', '{']))
            .then_some(&self.namespace)
    }

    pub fn submission(&mut self) -> Option<&mut Submission> {
        match &mut self.subject {
            Subject::Gate(submission)
            | Subject::Submission(submission)
            | Subject::Application { submission, .. } => Some(submission),
            _ => None,
        }
    }

    /// Where a template fills in whole fields, a field that is absent may still be set.
    fn allow_for(&mut self, rendering: Rendering) {
        if rendering.has_conditions {
            self.notes.push("It is a template, and was read as if each condition held.".into());
        }
        if !rendering.has_gaps {
            return;
        }
        let gap = Unreadable::new("a part of the file", values::FILLED_IN_LATER);
        if let Some(submission) = self.submission() {
            submission.settings.mark_incomplete();
            submission.problems.unreadable.push(gap);
        } else if let Subject::Pod(pod) = &mut self.subject {
            pod.problems.unreadable.push(gap);
        }
    }
}

/// A template has one cause for all of its unknown values, so it gets one finding for them.
pub fn merge_unrendered(decision: &mut Decision) {
    const NAMED: usize = 3;
    let unread = decision.workload.all_problems().flat_map(|(_, it)| &it.unreadable);
    let mut parts = Vec::new();
    for Unreadable { what, why, .. } in unread {
        if why == values::FILLED_IN_LATER && !parts.contains(what) {
            parts.push(what.clone());
        }
    }
    let is_unrendered = |ruling: &Ruling| matches!(&ruling.finding.topic, Topic::Unread(part) if parts.contains(part));
    let Some(first) = decision.rulings.iter().position(is_unrendered) else { return };
    decision.rulings.extract_if(first + 1.., |ruling| is_unrendered(ruling)).for_each(drop);

    let names: Vec<String> = parts.iter().take(NAMED).map(ToString::to_string).collect();
    let more = if parts.len() > NAMED {
        format!(" and {} more", parts.len() - NAMED)
    } else {
        String::new()
    };
    decision.rulings[first].finding.message = format!(
        "It is a template, so what depends on {}{more} was not checked. Render it and check the \
         result, as in: helm template CHART | sparkfit check -",
        names.join(", ")
    );
}
