//! What a developer should change. Every fix that is shown has been judged, and a refusal gets one
//! that clears all of its causes together.

mod note;
pub(super) mod oversized;
mod plan;
mod safety;
mod search;

use self::plan::Step;
pub(super) use self::search::Search;
use self::search::{Goal, NoFix};
use super::assessor::Assessor;
use super::{Decision, Outcome, Remedy, Ruling};
use crate::checks::{Finding, Severity};
use crate::entrances::Subject;
use crate::spark::launcher;
use crate::workload::{Edit, Fix, Place, Source};

/// Gives the decision its remedy, and each finding the fixes that pass.
pub(super) fn prescribe(assessor: Assessor, subject: &Subject, decision: &mut Decision) {
    if decision.rulings.is_empty() {
        return;
    }
    let all = 0..decision.rulings.len();
    let those = |wanted: &dyn Fn(&Ruling) -> bool| -> Vec<usize> {
        all.clone().filter(|&index| wanted(&decision.rulings[index])).collect()
    };
    let gravest =
        those(&|it| if decision.refuses() { it.refuses() } else { it.outcome.intervenes() });
    // Findings that would be refused but for `warn` or a doubt share one fix too, or theirs would clash.
    let softened = those(&|it| {
        it.outcome == Outcome::Warned
            && it.finding.default == Severity::Enforce
            && !it.finding.demands.is_empty()
    });

    let search = Search::new(assessor, subject, decision);
    let mut fixes: Vec<Option<Vec<Fix>>> = vec![None; all.len()];
    let remedy = together(&search, &gravest, Goal::Pass, &mut fixes);
    let held_back = together(&search, &softened, Goal::Clear, &mut fixes);
    for index in all {
        if fixes[index].is_none() {
            alone(&search, index, &mut fixes);
        }
    }

    let spelled = spelled_for(subject);
    let note = |fix: &Fix| note::on(&Search::new(assessor, subject, decision), fix, spelled);
    let [remedy, held_back] = [remedy, held_back].map(|remedy| {
        remedy.map(|remedy| match remedy {
            Remedy::Fix { edits, advice, or, .. } => Remedy::Fix {
                note: note(&edits),
                edits: spelled(edits),
                advice,
                or: or.map(spelled),
            },
            conflict @ Remedy::Conflict(_) => conflict,
        })
    });
    let first = |at: usize| fixes[at].as_ref()?.first().filter(|_| !gravest.contains(&at));
    let notes: Vec<_> = (0..fixes.len()).map(|at| first(at).and_then(note)).collect();
    (decision.remedy, decision.held_back) = (remedy, held_back);
    for ((ruling, fixes), note) in decision.rulings.iter_mut().zip(fixes).zip(notes) {
        ruling.finding.fixes = fixes.into_iter().flatten().map(spelled).collect();
        ruling.fix_note = note;
    }
    decision.rulings.retain(|ruling| !is_useless_advice(ruling, subject));
}

/// One fix for these rulings. Each of them gets its own part of it.
fn together(
    search: &Search,
    rulings: &[usize],
    goal: Goal,
    fixes: &mut [Option<Vec<Fix>>],
) -> Option<Remedy> {
    if rulings.is_empty() {
        return None;
    }
    let found = search.best(rulings, goal);
    let findings: Vec<&Finding> =
        rulings.iter().map(|&index| &search.decision.rulings[index].finding).collect();
    for (&index, finding) in rulings.iter().zip(&findings) {
        let mut parts: Vec<Fix> =
            found.iter().flatten().map(|steps| part_for(finding, steps, &findings)).collect();
        parts.dedup();
        parts.retain(|part| !part.is_empty() && finding.is_fixable());
        fixes[index] = Some(parts);
    }
    let is_left = |finding: &&Finding| found.is_err() || !finding.is_fixable();
    let mut advice: Vec<_> =
        findings.into_iter().filter(is_left).filter_map(|finding| finding.advice.clone()).collect();
    advice.dedup();
    let mut ways = match found {
        Err(NoFix::Conflict(rules)) => return Some(Remedy::conflict_of(&rules)),
        Err(NoFix::NotFound) => Vec::new().into_iter(),
        Ok(ways) => ways.into_iter(),
    }
    .map(|steps| steps.into_iter().map(|step| step.edit).collect::<Fix>());
    let edits = ways.next().unwrap_or_default();
    (!edits.is_empty() || !advice.is_empty()).then(|| Remedy::Fix {
        edits,
        advice,
        or: ways.next(),
        note: None,
    })
}

/// Its own fixes if they do no harm. If none of them is enough, one is searched for.
fn alone(search: &Search, index: usize, fixes: &mut [Option<Vec<Fix>>]) {
    let Ruling { finding, outcome, .. } = &search.decision.rulings[index];
    let (mut harmless, mut is_cleared) = (Vec::new(), false);
    for fix in &finding.fixes {
        if let Some(trial) = search.harmless(fix) {
            is_cleared |= !trial.findings().any(|left| left.is_same_as(finding));
            harmless.push(fix.clone());
        }
    }
    let is_optional = finding.is_optional && *outcome == Outcome::Advised;
    // A job that must change anyway gets no rule of thumb, which might contradict that fix.
    if !is_cleared && finding.is_fixable() && !(is_optional && search.decision.intervenes()) {
        together(search, &[index], if is_optional { Goal::Advise } else { Goal::Clear }, fixes);
    }
    if fixes[index].as_ref().is_none_or(Vec::is_empty) {
        fixes[index] = Some(harmless);
    }
}

/// The edits of a shared fix that serve this finding, and those that serve none of `all` but that
/// the other edits make necessary.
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

/// A pod or a ConfigMap does not show whether the job used a flag. A flag works either way, since it
/// beats `--conf`.
fn spelled_for(subject: &Subject) -> impl Fn(Fix) -> Fix + Copy {
    let in_flags = matches!(subject, Subject::Gate(_) | Subject::Pod(_));
    move |fix| if in_flags { fix.into_iter().map(as_flag).collect() } else { fix }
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
