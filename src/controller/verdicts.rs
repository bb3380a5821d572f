//! Decisions on their way into the table.

use tracing::info;

use super::{Controller, EventTarget, this_second};
use crate::decision::{Decision, Ruling};
use crate::jobs::{Address, Claim, Identity, JobName, Note, Outcome, Part, Run};

/// What a decision was made on.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub identity: Identity<'a>,
    pub job: &'a JobName,
    pub part: Part,
    /// The name or the uid of the pod that must be seen before an admission is believed.
    pub pod: Option<&'a str>,
    /// Who asked, or empty.
    pub user: &'a str,
}

impl Controller {
    /// Tells of a ruling on an application that is running. With `is_news`, its record gets it too.
    pub(super) fn warn(
        &self,
        address: &Address,
        decision: &Decision,
        ruling: &Ruling,
        is_news: bool,
    ) {
        let (identity, check) = (address.identity(), ruling.finding.check.id);
        if is_news {
            let case = Case { identity, job: &address.job, part: Part::Other, pod: None, user: "" };
            self.note(case, decision, [ruling].into_iter());
        }
        self.events.post(&EventTarget::at(address), check, "Warned", || {
            let (Address { namespace, application, job, .. }, detail) =
                (address, decision.explain([ruling]));
            info!(
                check,
                namespace,
                job = job.as_str(),
                application,
                detail,
                "an application is in trouble"
            );
            detail
        });
    }

    /// Remembers these rulings of a decision.
    pub fn note<'a>(
        &self,
        Case { identity, job, part, pod, user }: Case,
        decision: &Decision,
        rulings: impl Iterator<Item = &'a Ruling>,
    ) {
        let rulings: Vec<_> = rulings.filter(|ruling| ruling.outcome.is_reported()).collect();
        let gravest = rulings.iter().map(|ruling| ruling.outcome).min();
        let run = Run {
            user: user.into(),
            verdict: Some(gravest.map_or(Outcome::Admitted, Outcome::as_recorded)),
            would: rulings.iter().filter_map(|ruling| ruling.would).min().map(Outcome::as_recorded),
            checks: rulings.iter().map(|ruling| ruling.finding.check.id.into()).collect(),
            ..Run::new(identity.id, this_second())
        };
        if self.table().knows(identity, part, &run) {
            return;
        }
        let notes = rulings.iter().map(|ruling| note(decision, ruling, &run)).collect();
        let worst =
            rulings.iter().min_by_key(|ruling| Outcome::graver(Some(ruling.outcome), ruling.would));
        let fix = worst.zip(decision.whole_fix()).map(|(ruling, remedy)| Note {
            fix: remedy.fix().unwrap_or_default(),
            fix_note: remedy.note().or(remedy.conflict()).unwrap_or_default(),
            ..note(decision, ruling, &run)
        });
        self.table_mut().note(identity, pod, Claim { job: job.clone(), part, run, notes, fix });
    }
}

fn note(decision: &Decision, ruling: &Ruling, run: &Run) -> Note {
    let sentences = [Some(&ruling.finding.message), ruling.note.as_ref()];
    Note {
        at: run.started,
        verdict: ruling.outcome.as_recorded(),
        would: ruling.would.map(Outcome::as_recorded),
        check: ruling.finding.check.id.into(),
        application: run.application.clone(),
        driver: String::new(),
        fix_note: ruling.fix_note.clone().unwrap_or_default(),
        message: sentences.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" "),
        fix: decision.fixes(ruling).into_iter().next().unwrap_or_default(),
    }
}
