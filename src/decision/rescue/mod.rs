//! What a job's deaths and evictions lead to: an explanation, and for an OOM kill under `patch`
//! more memory beside the heap.
//!
//! This comes after every other repair and after the precedent, and works on what they leave. It
//! never refuses.

mod caps;

use self::caps::GrowthRoom;
use super::assessor::{Assessment, Assessor, Entrance};
pub use super::circumstances::Rescue;
use super::fix::Search;
pub use super::growth::{Cap, Growth};
use super::trial::Trial;
use super::{Circumstances, Decision, Phase, Repair, Ruling};
use crate::checks::{self, Change, Postmortem};
use crate::entrances::Subject;
use crate::manifest::placement::Scheduler;
use crate::manifest::status::{Cause, Certainty};
use crate::policy::{Action, Mode};
use crate::workload::{Fix, Pod, Stage, Workload};

/// What the replacement of a pod of this declared size would get, if its job is being rescued.
pub fn replacement(declared: &Pod, circumstances: &Circumstances) -> Option<Growth> {
    let rules = circumstances.rules();
    Some(room(Assessor::new(&rules, circumstances), declared)?.for_new_pod())
}

/// The resize that a running pod of this declared size is due, if any.
pub fn resize(pod: &Pod, declared: &Pod, circumstances: &Circumstances) -> Option<Growth> {
    let rules = circumstances.rules();
    let growth = room(Assessor::new(&rules, circumstances), declared)?.for_survivor(pod);
    let is_due =
        pod.placement.scheduler != Scheduler::Kueue && growth.to > pod.memory.container().limit?;
    is_due.then_some(growth)
}

/// Takes back what an earlier review added to a pod, so that growth is never held against its job.
/// Anyone can write the annotation that tells of it, so it counts only as far as a rescue may go.
pub(super) fn discount_growth(assessor: Assessor, pod: &mut Pod) {
    let rescue = &assessor.circumstances.rescue;
    if rescue.grown_from.is_some() {
        let declared = pod.as_it_was(None, rescue.grown_from);
        let kill = rescue.kill(Cause::OomKilled, &declared);
        if kill.is_some_and(|kill| GrowthRoom::new(assessor, &declared, kill).could_have_given(pod))
        {
            *pod = declared;
        }
    }
}

pub(super) fn rule_on_deaths(
    assessor: Assessor,
    subject: &Subject,
    mut decision: Decision,
) -> Decision {
    let Circumstances { rescue, phase, .. } = assessor.circumstances;
    let pods = &decision.workload.pods;
    if (rescue.kills.is_empty()
        && pods.iter().all(|pod| pod.deaths.is_empty() && pod.eviction.is_none()))
        || *phase == Phase::Validate
    {
        return decision;
    }
    for pod in pods.clone() {
        let evicted = checks::evicted(&pod, &|fix| allows(assessor, subject, &decision, &pod, fix));
        let evicted = evicted.and_then(|finding| assessor.assess(finding, &decision.workload));
        decision.rulings.extend(evicted.map(|it| Ruling::unrepaired(it, assessor.rules)));
        // An earlier review of this very pod has explained the kill, and grown it.
        if rescue.grown_from.is_some() && pod.stage == Stage::Actual && pod.deaths.is_empty() {
            continue;
        }
        let repairs = decision.repairs.iter().filter(|repair| repair.role == pod.role);
        let repaired = Change::all(&pod, repairs.map(|repair| &repair.change));
        for cause in [Cause::OomKilled, Cause::HeapExhausted] {
            rule_on_death(assessor, subject, &mut decision, &repaired, cause);
        }
    }
    decision
}

fn rule_on_death(
    assessor: Assessor,
    subject: &Subject,
    decision: &mut Decision,
    pod: &Pod,
    cause: Cause,
) -> Option<()> {
    let own = pod.deaths.iter().find(|death| death.cause == cause);
    let (limit, certainty) = if let Some(death) = own {
        (death.limit.or(pod.memory.binding_limit().map(|limit| limit.value)), death.certainty)
    } else {
        let kill = assessor.circumstances.rescue.kill(cause, pod)?;
        (Some(kill.limit), if kill.probable { Certainty::Probable } else { Certainty::Reported })
    };
    let (asked, allows) = (decision.workload.pod(pod.role)?, |fix: &Fix| {
        allows(assessor, subject, decision, pod, fix)
    });
    let finding =
        checks::explain(cause, Postmortem { pod, asked, limit, certainty, allows: &allows })?;
    let assessment = assessor.assess(finding, &decision.workload)?;

    let is_immediate = assessor.entrance == Entrance::Pod;
    let can_grow = cause == Cause::OomKilled
        && own.is_none()
        && !decision.refuses()
        && pod.stage != Stage::NoPod
        && (is_immediate || pod.stage == Stage::Forecast);
    let growth = if can_grow { room(assessor, pod).map(GrowthRoom::for_new_pod) } else { None };
    let changes = growth.as_ref().map_or(&[][..], |growth| &growth.changes);
    let mut ruling = if changes.is_empty() {
        let action = if assessment.action.blocks() { Action::Warn } else { assessment.action };
        Ruling::unrepaired(Assessment { action, ..assessment }, assessor.rules)
    } else {
        let described: Vec<_> = changes.iter().map(|change| change.describe(pod)).collect();
        let assessment = Assessment { action: Action::Patch, ..assessment };
        Ruling::repaired(assessment, &described.join(", "), is_immediate)
    };
    if let Some(cap) = growth.as_ref().and_then(|growth| growth.cap.as_ref()) {
        ruling.note = Some(match ruling.note {
            Some(repaired) => format!("{repaired} It grows no further, because {cap}."),
            None => format!("It does not grow, because {cap}."),
        });
    }
    if is_immediate && growth.is_some() {
        Repair::add(&mut decision.repairs, pod.role, changes, cause.check());
        decision.growth = growth;
    }
    decision.rulings.push(ruling);
    Some(())
}

/// Whether a fix leaves nothing worse. A pod on its own is also judged among its application's pods.
fn allows(
    assessor: Assessor,
    subject: &Subject,
    decision: &Decision,
    pod: &Pod,
    fix: &Fix,
) -> bool {
    let search = Search::new(assessor, subject, decision);
    let Some(fixed) = search.harmless(fix) else { return false };
    if fixed.workload.whole {
        return true;
    }
    let rescue = &assessor.circumstances.rescue;
    let kill = rescue.kill(Cause::OomKilled, pod).or(rescue.kill(Cause::HeapExhausted, pod));
    let peers = rescue.fleet.most.max(kill.map_or(1, |kill| kill.peers));
    let others = rescue.fleet.others.max(kill.map(|kill| kill.others).unwrap_or_default());
    let [before, after] = [&search.follow(&[]), &fixed.workload]
        .map(|lone| Trial::of(fixed.assessor, Workload::around(&lone.pods[0], peers, others)));
    !after.found.iter().any(|it| it.is_worse_than(before.findings()))
}

/// The room that a pod of this declared size has to grow, if it is to be rescued.
fn room<'a>(assessor: Assessor<'a>, pod: &'a Pod) -> Option<GrowthRoom<'a>> {
    let Circumstances { rescue, mode, warns_only, .. } = assessor.circumstances;
    let kill = rescue.kill(Cause::OomKilled, pod)?;
    let finding = checks::explain(
        kill.cause,
        Postmortem {
            pod,
            asked: pod,
            limit: Some(kill.limit),
            certainty: Certainty::Reported,
            allows: &|_| true,
        },
    )?;
    let is_wanted = match assessor.rules.action(&finding) {
        (action, Some(_)) => matches!(action, Action::Enforce | Action::Patch),
        (_, None) => rescue.by_default,
    };
    let may_change = *mode == Mode::Enforce && !warns_only && !pod.hands_off;
    (is_wanted && may_change && assessor.rules.exemption(finding.check.id).is_none())
        .then(|| GrowthRoom::new(assessor, pod, kill))
}
