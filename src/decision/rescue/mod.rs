//! What a job's deaths lead to: an explanation, and under `patch` more memory beside the heap.
//!
//! This comes after every other repair and after the precedent, and works on what they leave. It
//! never refuses.

mod caps;

pub use self::caps::Cap;
use self::caps::Room;
use super::assessment::Assessment;
use super::judge::Judge;
use super::outcome::Cure;
use super::repair::describe;
use super::{Circumstances, Decision, Entrance, Phase, Repair};
use crate::amount::{Amount, Memory};
use crate::checks::{self, Change, Context};
use crate::jobs::{Declared, Fleet, Kill, Kills};
use crate::manifest::status::Cause;
use crate::policy::{Action, Mode};
use crate::workload::{Pod, Stage};

/// What is known of the subject's job, for its rescue.
#[derive(Clone, Copy)]
pub struct Rescue<'a> {
    /// `oom-killed` is patched unless a policy says otherwise.
    pub by_default: bool,
    pub kills: &'a Kills,
    /// For a pod: its application's pods.
    pub fleet: Fleet,
    /// The memory limit that the pod says it had before an earlier review grew it.
    pub grown_from: Option<Memory>,
}

/// What a rescue gives a pod.
#[derive(Clone, Debug)]
pub struct Growth {
    /// The declared memory limit.
    pub from: Memory,
    /// No more than `from` if a cap allows nothing.
    pub to: Memory,
    /// What kept it from a full step.
    pub cap: Option<Cap>,
    pub changes: Vec<Change>,
}

impl Default for Rescue<'_> {
    fn default() -> Self {
        Self { by_default: false, kills: Kills::NONE, fleet: Fleet::default(), grown_from: None }
    }
}

impl Rescue<'_> {
    fn kill(&self, cause: Cause, pod: &Pod) -> Option<&Kill> {
        self.kills.find(cause, Declared::of(pod)?)
    }
}

/// What the replacement of a pod of this declared size would get, if its job is being rescued.
pub fn replacement(declared: &Pod, circumstances: &Circumstances) -> Option<Growth> {
    let rules = circumstances.rules();
    Some(Judge::new(&rules, circumstances).room(declared)?.for_new_pod())
}

/// The resize that a running pod of this declared size is due, if any.
pub fn resize(pod: &Pod, declared: &Pod, circumstances: &Circumstances) -> Option<Growth> {
    let rules = circumstances.rules();
    let growth = Judge::new(&rules, circumstances).room(declared)?.for_survivor(pod);
    (growth.to > pod.memory.container().limit?).then_some(growth)
}

impl<'a> Judge<'a> {
    /// The pod as it was before an earlier review grew it, so that growth is never held against its
    /// job. Anyone can write the annotation, so it counts only as far as a rescue may go.
    pub(super) fn without_growth(self, pod: &Pod) -> Option<Pod> {
        let rescue = &self.circumstances.rescue;
        let base = before_growth(pod, rescue.grown_from?);
        let kill = rescue.kill(Cause::OomKilled, &base)?;
        Room::new(self, &base, kill).could_have_given(pod).then_some(base)
    }

    pub(super) fn rescue(self, mut decision: Decision) -> Decision {
        let rescue = &self.circumstances.rescue;
        let pods = &decision.workload.pods;
        if (rescue.kills.is_empty() && pods.iter().all(|pod| pod.deaths.is_empty()))
            || self.circumstances.phase == Phase::Validate
        {
            return decision;
        }
        for mut pod in pods.clone() {
            // It has been explained and grown already.
            if rescue.grown_from.is_some() && pod.stage == Stage::Actual && pod.deaths.is_empty() {
                continue;
            }
            let role = pod.role;
            for repair in decision.repairs.iter().filter(|repair| repair.role == role) {
                repair.change.apply(&mut pod);
            }
            for cause in [Cause::OomKilled, Cause::HeapExhausted] {
                self.rule_on_death(&mut decision, &pod, cause);
            }
        }
        decision
    }

    fn rule_on_death(self, decision: &mut Decision, pod: &Pod, cause: Cause) -> Option<()> {
        let own = pod.deaths.iter().find(|death| death.cause == cause);
        let limit = match own {
            Some(death) => death.limit.or(pod.memory.binding_limit().map(|limit| limit.value)),
            None => Some(self.circumstances.rescue.kill(cause, pod)?.limit),
        };
        let assessment = self.explain(pod, cause, limit)?;

        let can_change = own.is_none()
            && !decision.refuses()
            && pod.stage != Stage::NoPod
            && (self.entrance == Entrance::Pod || pod.stage == Stage::Forecast);
        let room = if cause == Cause::OomKilled && can_change { self.room(pod) } else { None };
        let growth = room.map(Room::for_new_pod);
        let changes = growth.iter().flat_map(|growth| growth.changes.iter().cloned());
        let check = assessment.finding.check.id;
        let repairs: Vec<_> =
            changes.map(|change| Repair { role: pod.role, change, check }).collect();
        let is_immediate = self.entrance == Entrance::Pod;
        let cure = (!repairs.is_empty()).then(|| Cure {
            is_immediate,
            description: describe(&pod.clone().into(), &repairs, &assessment.finding),
        });

        let action = match assessment.action {
            _ if cure.is_some() => Action::Patch,
            action if action.blocks() => Action::Warn,
            action => action,
        };
        let mut ruling =
            self.ruling(&decision.workload, Assessment { action, ..assessment }, cure)?;
        if let Some(cap) = growth.as_ref().and_then(|growth| growth.cap.as_ref()) {
            ruling.note = Some(match ruling.note {
                Some(repaired) => format!("{repaired} It grows no further, because {cap}."),
                None => format!("It does not grow, because {cap}."),
            });
        }
        if is_immediate && growth.is_some() {
            decision.repairs.retain(|old| !repairs.iter().any(|new| new.replaces(old)));
            decision.repairs.extend(repairs);
            decision.growth = growth;
        }
        decision.rulings.push(ruling);
        Some(())
    }

    /// The finding for a death under this limit, with a fix that the pod's rules allow.
    fn explain(self, pod: &Pod, cause: Cause, limit: Option<Memory>) -> Option<Assessment<'a>> {
        let mut finding = checks::explain(pod, cause, limit, self.context)?;
        if let Some(stated) = pod.memory.binding_limit() {
            let needed = stated.value.plus(Memory::from_units(finding.excess));
            let most_memory = caps::most_to_declare(self, pod, needed);
            finding = checks::explain(pod, cause, limit, Context { most_memory, ..self.context })?;
        }
        Assessment::new(finding, self)
    }

    /// The room that a pod of this declared size has to grow, if it is to be rescued.
    fn room(self, pod: &'a Pod) -> Option<Room<'a>> {
        let Circumstances { rescue, mode, warns_only, .. } = self.circumstances;
        let kill = rescue.kill(Cause::OomKilled, pod)?;
        let finding = checks::explain(pod, kill.cause, Some(kill.limit), self.context)?;
        let Assessment { action, policy, exemption, .. } = Assessment::new(finding, self)?;
        let is_wanted = match policy {
            Some(_) => matches!(action, Action::Enforce | Action::Patch),
            None => rescue.by_default,
        };
        let may_change = *mode == Mode::Enforce && !warns_only && !pod.hands_off;
        (is_wanted && may_change && exemption.is_none()).then(|| Room::new(self, pod, kill))
    }
}

/// The pod with its memory limit back at `declared`, and its request too if that rose.
pub fn before_growth(pod: &Pod, declared: Memory) -> Pod {
    let (mut pod, has) = (pod.clone(), pod.memory.container());
    for death in &mut pod.deaths {
        death.limit = death.limit.or(has.limit);
    }
    if has.limit > Some(declared) {
        Change::MemoryLimit(declared).apply(&mut pod);
    }
    if has.request > Some(declared) {
        Change::MemoryRequest(declared).apply(&mut pod);
    }
    pod
}
