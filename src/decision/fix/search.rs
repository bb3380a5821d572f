//! Finds a fix by judging. Each round plans for all the demands seen so far, judges the job as it
//! would then be, and learns the demands of whatever is still wrong. So the checks alone know the
//! rules, and most jobs take one round.

use std::cell::Cell;

use super::plan::{self, Step, Style};
use super::safety::{crowds, is_as_safe};
use crate::checks::{Finding, Topic};
use crate::decision::Decision;
use crate::decision::assessor::{Assessment, Assessor, Entrance};
use crate::decision::trial::Trial;
use crate::entrances::Subject;
use crate::workload::{Demand, Edit, Fix, Role, Source, Stage, Workload};

/// Bounds the work for all the fixes of one decision. The gravest findings spend it first.
const MAX_JUDGEMENTS: u32 = 48;

pub struct Search<'a> {
    assessor: Assessor<'a>,
    subject: &'a Subject,
    pub decision: &'a Decision,
    judgements_left: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Nothing is refused.
    Pass,
    /// Some findings are gone, and nothing else is worse.
    Clear,
    /// The same, with no further change to make room for it.
    Advise,
}

pub(super) enum NoFix {
    Conflict(Vec<String>),
    NotFound,
}

/// What has been learned so far.
#[derive(Default)]
struct Needs<'a> {
    targets: Vec<&'a Finding>,
    demands: Vec<Demand>,
    /// Who makes each demand.
    sources: Vec<String>,
    /// For what no plan can mend, such as an invalid value.
    literal: Vec<Step>,
    /// The job with those edits, once there are any and a plan needs it.
    respelled: Option<Workload>,
}

impl<'a> Search<'a> {
    pub fn new(assessor: Assessor<'a>, subject: &'a Subject, decision: &'a Decision) -> Self {
        // A pod is fixed by submitting its job again.
        let entrance = match Entrance::of(subject) {
            Entrance::Pod | Entrance::Resize => Entrance::Submission,
            entrance => entrance,
        };
        Self {
            assessor: assessor.at(entrance),
            subject,
            decision,
            judgements_left: MAX_JUDGEMENTS.into(),
        }
    }

    /// The fix, and then the one that raises limits instead, if that is another.
    pub(super) fn best(&self, rulings: &[usize], goal: Goal) -> Result<Vec<Vec<Step>>, NoFix> {
        let styles: &[Style] = match goal {
            Goal::Advise => &[Style::WithinLimits],
            _ if self.prefers_higher_limits() => &[Style::RaiseLimits, Style::WithinLimits],
            _ => &[Style::WithinLimits, Style::RaiseLimits],
        };
        let mut needs = self.needs(rulings);
        let mut ways: Vec<Vec<Step>> = Vec::new();
        let mut failure = NoFix::NotFound;
        for &style in styles {
            match self.run(&mut needs, goal, style, ways.first()) {
                Ok(steps) if ways.contains(&steps) => {}
                Ok(steps) => ways.push(steps),
                Err(why) => failure = why,
            }
        }
        match failure {
            _ if !ways.is_empty() => Ok(ways),
            NoFix::Conflict(_) if goal == Goal::Pass => {
                Ok(vec![self.run(&mut needs, goal, Style::SmallerTasks, None)?])
            }
            failure => Err(failure),
        }
    }

    /// A resize cannot change Spark's values. And a driver pod does not show its cores, so only a
    /// higher limit is sure to suit them.
    fn prefers_higher_limits(&self) -> bool {
        let mut requests =
            self.decision.workload.pods.iter().filter_map(|pod| pod.cpu.request.as_ref());
        matches!(self.subject, Subject::Resize { .. })
            || requests.any(|it| matches!(it.origin.source, Source::CoresOrPlace(_)))
    }

    fn needs(&self, rulings: &[usize]) -> Needs<'a> {
        let mut needs = Needs::default();
        for ruling in rulings.iter().map(|&index| &self.decision.rulings[index]) {
            needs.targets.push(&ruling.finding);
            needs.learn(&ruling.finding, ruling.policy.as_deref());
        }
        needs
    }

    /// `known` is a fix that has passed, and need not be judged again.
    fn run(
        &self,
        needs: &mut Needs,
        goal: Goal,
        style: Style,
        known: Option<&Vec<Step>>,
    ) -> Result<Vec<Step>, NoFix> {
        loop {
            let steps = self.propose(needs, style)?;
            if known == Some(&steps) {
                return Ok(steps);
            }
            let trial = self.trial(&edits(&steps)).ok_or(NoFix::NotFound)?;
            let faults: Vec<_> = self.faults(&trial, needs, goal).collect();
            if goal == Goal::Advise && crowds(&trial.workload, &self.decision.workload) {
                return Err(NoFix::NotFound);
            } else if faults.is_empty() {
                return Ok(self.without_needless(steps, &trial, needs, goal));
            }
            let mut has_learned = false;
            for Assessment { finding, policy, .. } in faults {
                has_learned |= needs.learn(finding, policy.map(|it| &*it.name));
            }
            if !has_learned || goal == Goal::Advise {
                return Err(NoFix::NotFound);
            }
        }
    }

    /// The job with this fix made, if that makes nothing worse.
    pub fn harmless(&self, fix: &[Edit]) -> Option<Trial<'a>> {
        self.trial(fix).filter(|trial| !trial.found.iter().any(|it| self.is_worse(it)))
    }

    fn propose(&self, needs: &mut Needs, style: Style) -> Result<Vec<Step>, NoFix> {
        let mut steps = needs.literal.clone();
        if needs.demands.is_empty() {
            return Ok(steps);
        }
        let job = if steps.is_empty() {
            &self.decision.workload
        } else {
            needs.respelled.get_or_insert_with(|| self.follow(&edits(&steps)))
        };
        let planned =
            plan::plan(job, &needs.demands, style).ok_or_else(|| {
                match plan::conflict(job, &needs.demands, style) {
                    Some(demands) => NoFix::Conflict(
                        demands
                            .into_iter()
                            .map(|at| format!("{} ({})", needs.demands[at], needs.sources[at]))
                            .collect(),
                    ),
                    None => NoFix::NotFound,
                }
            })?;
        let is_planned = |name| planned.iter().any(|step| step.edit.place.name() == name);
        steps.retain(|literal| !is_planned(literal.edit.place.name()));
        steps.extend(planned);
        Ok(steps)
    }

    /// Caps on sums are shared out one by one, and memory is planned as a whole, so such a plan may
    /// hold an edit that the job can do without.
    fn without_needless(
        &self,
        mut steps: Vec<Step>,
        whole: &Trial,
        needs: &Needs,
        goal: Goal,
    ) -> Vec<Step> {
        let has_totals = needs.demands.iter().any(|demand| matches!(demand, Demand::Total(_)));
        for index in (0..steps.len()).rev() {
            let step = steps.remove(index);
            let is_suspect = !steps.is_empty()
                && (has_totals || steps.iter().any(|other| step.shares_memory_with(other)));
            let is_needless = is_suspect
                && self.trial(&edits(&steps)).is_some_and(|trial| {
                    self.faults(&trial, needs, goal).next().is_none()
                        && is_as_safe(&trial, whole, &self.decision.workload)
                });
            if !is_needless {
                steps.insert(index, step);
            }
        }
        steps
    }

    /// The findings that keep the edited job from the goal. A target that no edit can mend is left out.
    fn faults<'t>(
        &self,
        trial: &'t Trial<'a>,
        needs: &Needs,
        goal: Goal,
    ) -> impl Iterator<Item = &'t Assessment<'a>> {
        trial.found.iter().filter(move |it| match goal {
            _ if needs.targets.iter().any(|target| target.is_same_as(&it.finding)) => {
                it.finding.is_fixable()
            }
            // Kubernetes enforces its own rules, whatever a policy makes of our finding.
            Goal::Pass => {
                it.refuses() || (matches!(it.finding.topic, Topic::Rule(_)) && self.is_worse(it))
            }
            // A rule of thumb is not worth a pod that may find no node.
            Goal::Advise if it.finding.topic == Topic::Nodes => {
                it.finding.is_new_or_worse(self.earlier())
            }
            Goal::Clear | Goal::Advise => self.is_worse(it),
        })
    }

    fn is_worse(&self, found: &Assessment) -> bool {
        found.is_worse_than(self.earlier())
    }

    fn earlier(&self) -> impl Iterator<Item = &Finding> {
        self.decision.rulings.iter().map(|ruling| &ruling.finding)
    }

    /// `None` once the judgements are used up.
    pub fn trial(&self, edits: &[Edit]) -> Option<Trial<'a>> {
        self.judgements_left.set(self.judgements_left.get().checked_sub(1)?);
        Some(Trial::of(self.assessor, self.follow(edits)))
    }

    /// The job as it would be submitted again with these edits.
    pub fn follow(&self, edits: &[Edit]) -> Workload {
        let original = &self.decision.workload;
        let mut workload = if let Some((submission, version)) =
            self.subject.as_submission().zip(self.decision.version)
        {
            // If Spark's settings do not explain the driver's size, something else set it, and would again.
            let rebuilds_driver =
                original.pod(Role::Driver).is_some_and(|pod| pod.sizing.is_some());
            submission.resubmit(edits, rebuilds_driver, version, self.assessor.context.namespace)
        } else {
            let mut workload = original.clone();
            workload.follow(edits);
            workload
        };
        // Its pods have yet to pass the namespace's own rules.
        for pod in workload.pods.iter_mut().filter(|pod| pod.stage == Stage::Actual) {
            pod.stage = Stage::Forecast;
        }
        workload
    }
}

impl Needs<'_> {
    /// Whether the finding asks for anything new.
    fn learn(&mut self, finding: &Finding, policy: Option<&str>) -> bool {
        let mut is_new = false;
        for demand in &finding.demands {
            if !self.demands.contains(demand) {
                self.demands.push(demand.clone());
                self.sources.push(match (&finding.topic, policy) {
                    (Topic::Rule(rule), _) => rule.object.clone(),
                    (_, Some(policy)) if finding.policy.is_some() => format!("policy {policy}"),
                    _ => finding.check.id.into(),
                });
                is_new = true;
            }
        }
        for edit in finding.fixes.first().into_iter().flatten() {
            if self.literal.iter().all(|known| known.edit != *edit) {
                self.literal.retain(|known| known.edit.place != edit.place);
                self.literal.push(Step::literal(edit.clone()));
                (self.respelled, is_new) = (None, true);
            }
        }
        is_new
    }
}

fn edits(steps: &[Step]) -> Fix {
    steps.iter().map(|step| step.edit.clone()).collect()
}
