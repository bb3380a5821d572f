//! Decisions on their way into the ledger.

use jiff::Timestamp;

use super::{Jobs, this_second};
use crate::decision::{Decision, Outcome, Ruling};
use crate::jobs::{Identity, JobName, Judged, Note, Part, Verdict};
use crate::manifest::Metadata;

/// What a decision was made on.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub identity: Identity<'a>,
    pub job: &'a JobName,
    pub part: Part,
    /// Who asked, or empty.
    pub user: &'a str,
}

impl Jobs {
    /// Remembers a review's decision.
    pub fn note(&self, case: Case, decision: &Decision) {
        let reported = decision.rulings.iter().filter(|ruling| ruling.outcome.is_reported());
        self.note_rulings(case, decision, &reported);
    }

    /// Adds a ruling on a stored pod, such as why it died, to its run if that was ever reviewed.
    pub fn note_on_pod(&self, pod: &Metadata, decision: &Decision, ruling: &Ruling) {
        let identity = Identity::of(&pod.namespace, pod);
        if self.read().was_judged(identity) {
            let job = &self.recall(identity, JobName::of(pod), None).job;
            let case = Case { identity, job, part: Part::Other, user: "" };
            self.note_rulings(case, decision, &[ruling].into_iter());
        }
    }

    fn note_rulings<'a>(
        &self,
        Case { identity, job, part, user }: Case,
        decision: &Decision,
        rulings: &(impl Iterator<Item = &'a Ruling> + Clone),
    ) {
        let gravest = rulings.clone().map(|ruling| verdict(ruling.outcome)).max();
        let judged = Judged {
            identity,
            job,
            part,
            user,
            verdict: gravest.unwrap_or(Verdict::Admitted),
            would: rulings.clone().filter_map(|ruling| ruling.would).map(verdict).max(),
            checks: rulings.clone().map(|ruling| ruling.finding.check.id),
        };
        let now = this_second();
        if !self.read().knows(&judged, now) {
            let notes = rulings.clone().map(|ruling| note(decision, ruling, identity.id, now));
            let notes: Vec<Note> = notes.collect();
            self.write().note(&judged, &notes, now);
        }
    }
}

fn verdict(outcome: Outcome) -> Verdict {
    match outcome {
        Outcome::Refused => Verdict::Refused,
        Outcome::Repaired | Outcome::RepairedLater => Verdict::Repaired,
        Outcome::Warned => Verdict::Warned,
        Outcome::Exempted | Outcome::Advised => Verdict::Admitted,
    }
}

fn note(decision: &Decision, ruling: &Ruling, application: &str, at: Timestamp) -> Note {
    let sentences = [Some(&ruling.finding.message), ruling.note.as_ref()];
    Note {
        at,
        verdict: verdict(ruling.outcome),
        would: ruling.would.map(verdict),
        check: ruling.finding.check.id.into(),
        application: application.into(),
        message: sentences.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" "),
        fix: decision.fixes(ruling).into_iter().next().unwrap_or_default(),
    }
}
