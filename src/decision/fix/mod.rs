//! What a developer should change. Every fix that is shown has been judged, and a refusal gets one
//! that clears all of its causes together.

mod plan;
mod search;
mod trial;

use std::borrow::Cow;

use self::plan::{Step, Style};
use self::search::{Failure, Goal, Search};
use super::judge::Judge;
use super::{Decision, Outcome, Ruling};
use crate::checks::{Finding, Severity};
use crate::entrances::Subject;
use crate::spark::launcher;
use crate::workload::{self, Edit, Fix, Place, Source};

/// The way out of a refusal or a repair.
#[derive(Clone, Debug)]
pub enum Remedy {
    Fix {
        edits: Fix,
        /// What must be done too, and cannot be written as an edit.
        advice: Vec<Cow<'static, str>>,
        /// The same job under higher limits, if that passes too.
        or: Option<Fix>,
    },
    /// No size passes without making the job likelier to die. These are the rules that conflict.
    Conflict(Vec<String>),
}

impl Remedy {
    /// What follows `Fix: `.
    pub fn fix(&self) -> Option<String> {
        let Self::Fix { edits, advice, .. } = self else { return None };
        Some(spell(edits, advice))
    }

    /// What follows `Or: `.
    pub fn or(&self) -> Option<String> {
        let Self::Fix { or: Some(edits), advice, .. } = self else { return None };
        Some(spell(edits, advice))
    }

    pub fn conflict(&self) -> Option<String> {
        let Self::Conflict(rules) = self else { return None };
        Some(format!(
            "no size of this job has {}. Ask for a larger allowance.",
            rules.join(" and ")
        ))
    }

    pub fn lines(&self) -> Vec<String> {
        let labelled = [("Fix", self.fix()), ("Or", self.or()), ("No safe fix", self.conflict())];
        labelled
            .into_iter()
            .filter_map(|(label, text)| Some(format!("{label}: {}", text?)))
            .collect()
    }
}

fn spell(edits: &[Edit], advice: &[Cow<str>]) -> String {
    let edits = (!edits.is_empty()).then(|| workload::spell(edits).into());
    edits.into_iter().chain(advice.iter().cloned()).collect::<Vec<_>>().join(", and ")
}

impl Judge<'_> {
    /// Gives the decision its remedy, and each finding the fixes that pass.
    pub(super) fn prescribe(self, subject: &Subject, decision: &mut Decision) {
        if decision.rulings.is_empty() {
            return;
        }
        let all = 0..decision.rulings.len();
        let those = |wanted: &dyn Fn(&Ruling) -> bool| -> Vec<usize> {
            all.clone().filter(|&index| wanted(&decision.rulings[index])).collect()
        };
        let gravest =
            those(&|it| if decision.refuses() { it.refuses() } else { it.outcome.intervenes() });
        // What `warn` or a doubt lets through is still one job, and needs one consistent fix.
        let softened = those(&|it| {
            it.outcome == Outcome::Warned
                && it.finding.default == Severity::Enforce
                && !it.finding.demands.is_empty()
        });

        let search = Search::new(self, subject, decision);
        let mut fixes: Vec<Option<Vec<Fix>>> = vec![None; all.len()];
        let remedy = search.together(&gravest, Goal::Pass, &mut fixes);
        search.together(&softened, Goal::Clear, &mut fixes);
        for index in all {
            if fixes[index].is_none() {
                search.alone(index, &mut fixes);
            }
        }

        // The gate and a built pod cannot see whether a flag was used, and a flag beats `--conf`.
        let in_flags = matches!(subject, Subject::Gate(_) | Subject::Pod(_));
        let spelled =
            |fix: Fix| if in_flags { fix.into_iter().map(as_flag).collect() } else { fix };
        decision.remedy = remedy.map(|remedy| match remedy {
            Remedy::Fix { edits, advice, or } => {
                Remedy::Fix { edits: spelled(edits), advice, or: or.map(spelled) }
            }
            conflict @ Remedy::Conflict(_) => conflict,
        });
        for (ruling, fixes) in decision.rulings.iter_mut().zip(fixes) {
            ruling.finding.fixes = fixes.into_iter().flatten().map(spelled).collect();
        }
        decision.rulings.retain(|ruling| !is_useless_advice(ruling, subject));
    }
}

impl Search<'_> {
    /// One fix for these rulings. Each of them gets its own part of it.
    fn together(
        &self,
        rulings: &[usize],
        goal: Goal,
        fixes: &mut [Option<Vec<Fix>>],
    ) -> Option<Remedy> {
        if rulings.is_empty() {
            return None;
        }
        let found = self.best(rulings, goal);
        let findings: Vec<&Finding> =
            rulings.iter().map(|&index| &self.decision.rulings[index].finding).collect();
        for (&index, finding) in rulings.iter().zip(&findings) {
            let mut parts: Vec<Fix> =
                found.iter().flatten().map(|steps| part_for(finding, steps, &findings)).collect();
            parts.dedup();
            parts.retain(|part| !part.is_empty() && finding.is_fixable());
            fixes[index] = Some(parts);
        }
        let is_left = |finding: &&Finding| found.is_err() || !finding.is_fixable();
        let mut advice: Vec<_> = findings
            .into_iter()
            .filter(is_left)
            .filter_map(|finding| finding.advice.clone())
            .collect();
        advice.dedup();
        let mut ways = match found {
            Err(Failure::Conflict(rules)) => return Some(Remedy::Conflict(rules)),
            Err(Failure::NotFound) => Vec::new().into_iter(),
            Ok(ways) => ways.into_iter(),
        }
        .map(|steps| steps.into_iter().map(|step| step.edit).collect::<Fix>());
        let edits = ways.next().unwrap_or_default();
        (!edits.is_empty() || !advice.is_empty()).then(|| Remedy::Fix {
            edits,
            advice,
            or: ways.next(),
        })
    }

    /// Its own fixes if they do no harm, or else one that is searched for.
    fn alone(&self, index: usize, fixes: &mut [Option<Vec<Fix>>]) {
        let Ruling { finding, outcome, .. } = &self.decision.rulings[index];
        let harmless: Vec<Fix> =
            finding.fixes.iter().filter(|fix| self.is_harmless(fix)).cloned().collect();
        if !harmless.is_empty() || !finding.is_fixable() {
            fixes[index] = Some(harmless);
        } else if finding.is_optional && *outcome == Outcome::Advised {
            // Beside a fix that must be made, it could only contradict.
            if !self.decision.intervenes() {
                self.together(&[index], Goal::Advise, fixes);
            }
        } else {
            self.together(&[index], Goal::Clear, fixes);
        }
    }

    /// The fix, and then the one that raises limits instead, if that is another.
    fn best(&self, rulings: &[usize], goal: Goal) -> Result<Vec<Vec<Step>>, Failure> {
        let styles: &[Style] = match goal {
            Goal::Advise => &[Style::WithinLimits],
            _ if self.prefers_higher_limits() => &[Style::RaiseLimits, Style::WithinLimits],
            _ => &[Style::WithinLimits, Style::RaiseLimits],
        };
        let mut needs = self.needs(rulings);
        let mut ways: Vec<Vec<Step>> = Vec::new();
        let mut failure = Failure::NotFound;
        for &style in styles {
            match self.run(&mut needs, goal, style, ways.first()) {
                Ok(steps) if ways.contains(&steps) => {}
                Ok(steps) => ways.push(steps),
                Err(why) => failure = why,
            }
        }
        match failure {
            _ if !ways.is_empty() => Ok(ways),
            Failure::Conflict(_) if goal == Goal::Pass => {
                Ok(vec![self.run(&mut needs, goal, Style::SmallerTasks, None)?])
            }
            failure => Err(failure),
        }
    }
}

/// The edits of a fix that are there for this finding, and those that are there for none of `all`
/// but follow from the others.
fn part_for(finding: &Finding, steps: &[Step], all: &[&Finding]) -> Fix {
    let is_for = |finding: &Finding, step: &Step| {
        finding.fixes.iter().flatten().any(|own| own.place == step.edit.place)
            || finding.demands.iter().any(|demand| step.serves(demand))
    };
    let part = steps
        .iter()
        .filter(|step| is_for(finding, step) || !all.iter().any(|other| is_for(other, step)));
    part.map(|step| step.edit.clone()).collect()
}

fn as_flag(edit: Edit) -> Edit {
    match &edit.place {
        Place::Conf(key) if edit.value.is_some() => match launcher::flag_for(key) {
            Some(flag) => Edit { place: Place::Flag(flag), ..edit },
            None => edit,
        },
        _ => edit,
    }
}

/// Advice on sizes is not given where it cannot be followed, or where a job's own settings will
/// replace the defaults that it is about.
fn is_useless_advice(Ruling { finding, outcome, .. }: &Ruling, subject: &Subject) -> bool {
    let sizes_nothing = matches!(subject, Subject::Submission(submission) if submission.is_only_defaults)
        && finding.origins.iter().all(|origin| origin.source == Source::SparkDefault);
    finding.is_optional
        && *outcome == Outcome::Advised
        && (finding.fixes.is_empty() || sizes_nothing)
}
