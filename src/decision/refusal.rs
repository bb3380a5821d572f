//! A refusal's text: each cause once, and then what to paste.

use std::fmt::Write;

use super::{Decision, Outcome, Remedy, Ruling};
use crate::checks::Finding;
use crate::text;

impl Decision {
    /// It has the warnings too, since Spark prints none by itself. It ends with a newline, since
    /// Spark's client goes on with text of its own.
    pub fn refusal(&self) -> String {
        let mut text = String::new();
        for (outcome, label) in [(Outcome::Refused, ""), (Outcome::Warned, "Warning: ")] {
            for cause in self.causes(outcome) {
                let _ = writeln!(text, "{label}{}", line(&cause));
            }
        }
        for line in self.remedy.iter().flat_map(Remedy::lines).chain(text::help_lines(&self.help)) {
            let _ = writeln!(text, "{line}");
        }
        text
    }

    /// The ways to fix a ruling. For a refusal they clear every other cause too.
    pub fn fixes(&self, ruling: &Ruling) -> Vec<String> {
        match &self.remedy {
            Some(remedy) if ruling.refuses() => {
                remedy.fix().into_iter().chain(remedy.or()).collect()
            }
            _ => ruling.finding.remedies().collect(),
        }
    }

    /// Some rulings on one line, each with its note, and then their fixes.
    pub fn explain<'a>(&self, rulings: impl IntoIterator<Item = &'a Ruling>) -> String {
        let (mut sentences, mut ways_out) = (Vec::new(), Vec::new());
        let mut help = Vec::new();
        for ruling in rulings {
            if ruling.refuses() {
                help = text::help_lines(&self.help).collect();
            }
            sentences.extend([ruling.statement()].into_iter().chain(ruling.note.clone()));
            match &self.remedy {
                Some(remedy) if ruling.refuses() => ways_out.push(remedy.lines().join(" ")),
                _ => {
                    ways_out.extend(text::fix_line(&self.fixes(ruling)));
                    ways_out.extend(ruling.fix_note.iter().map(|note| format!("Note: {note}")));
                }
            }
        }
        ways_out.dedup();
        [sentences, ways_out, help].concat().join(" ")
    }

    /// The rulings with this outcome, grouped by the value at fault.
    fn causes(&self, outcome: Outcome) -> Vec<Vec<&Ruling>> {
        let mut causes: Vec<Vec<&Ruling>> = Vec::new();
        for ruling in self.rulings.iter().filter(|ruling| ruling.outcome == outcome) {
            match causes.iter_mut().find(|cause| has_one_cause(&cause[0].finding, &ruling.finding))
            {
                Some(cause) => cause.push(ruling),
                None => causes.push(vec![ruling]),
            }
        }
        causes
    }
}

fn has_one_cause(a: &Finding, b: &Finding) -> bool {
    let is_planned = !a.demands.is_empty() && !b.demands.is_empty();
    is_planned && a.role == b.role && a.place().is_some() && a.place() == b.place()
}

/// Every id, and the message of the rule that is furthest from being met.
fn line(cause: &[&Ruling]) -> String {
    let tightest = cause
        .iter()
        .rev()
        .max_by_key(|ruling| ruling.finding.excess)
        .expect("a cause has a ruling");
    let mut ids: Vec<&str> = cause.iter().map(|ruling| ruling.finding.check.id).collect();
    ids.dedup();
    let mut notes: Vec<&str> = cause.iter().filter_map(|ruling| ruling.note.as_deref()).collect();
    notes.dedup();
    let ids = ids.into_iter().map(|id| format!("[{id}]"));
    ids.chain([tightest.sentence()])
        .chain(notes.into_iter().map(String::from))
        .collect::<Vec<_>>()
        .join(" ")
}
