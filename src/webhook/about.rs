//! Which application a review is about: what is recalled of it, and what is noted.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::controller::{Case, Controller};
use crate::decision::{Circumstances, Decision, Phase, enforced_cap};
use crate::entrances::{Object, Review, Subject};
use crate::jobs::{
    Address, Advice, Attempt, Declared, Identity, JobName, Key, Part, Precedent, Recalled,
    gate_application,
};
use crate::manifest::Metadata;
use crate::manifest::placement::Scheduler;
use crate::manifest::status::Cause;
use crate::workload::{Headcount, Role};

/// The application that an object under review belongs to.
pub struct About<'a> {
    pub identity: Identity<'a>,
    /// What the object itself calls its job.
    job: JobName,
    category: Category,
    metadata: &'a Metadata,
    /// The name or the uid of the pod that will show whether the review was real.
    awaited_pod: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Leeway {
    pub is_dry_run: bool,
    /// A review waits for an earlier one at most once.
    pub may_wait: bool,
}

#[derive(Clone, Copy)]
enum Category {
    Executor {
        profile: u32,
    },
    Gate,
    /// A driver's pod in cluster mode.
    Driver,
    /// Spark has yet to give it an id, and its name is used again by each run.
    Unidentified,
    /// It starts no application.
    Other,
}

impl<'a> About<'a> {
    /// `None` for an object that could not be read at all.
    pub fn of(review: &'a Review, subject: &'a Subject) -> Option<Self> {
        let metadata = review.object.metadata()?;
        let mut identity = Identity::of(&review.namespace, metadata);
        identity.id = gate_application(subject).unwrap_or(identity.id);
        let category = match (&review.object, metadata.role()) {
            (Object::ConfigMap(_), _) => Category::Gate,
            (Object::Pod(_), Some(Role::Executor)) => {
                Category::Executor { profile: metadata.profile() }
            }
            (Object::Pod(_), Some(Role::Driver)) if metadata.has_application_id() => {
                Category::Driver
            }
            (Object::Pod(_), Some(Role::Driver)) | (Object::Application(_), _) => {
                Category::Unidentified
            }
            _ => Category::Other,
        };
        let awaited_pod = match &review.object {
            Object::Pod(_) => Some(metadata.name_or_prefix()),
            Object::ConfigMap(_) if subject.driver_pod().is_none() => Some(identity.driver),
            _ => None,
        };
        Some(Self {
            identity,
            job: JobName::of_object(&review.object, subject)?,
            category,
            metadata,
            awaited_pod,
        })
    }

    pub fn recall(&self, controller: Option<&Controller>) -> Recalled {
        let profile = match self.category {
            Category::Executor { profile } => Some(profile),
            _ => None,
        };
        match controller {
            Some(it) => it.recall(self.identity, self.job.clone(), profile),
            None => Recalled::nothing(self.job.clone()),
        }
    }

    /// Holds a change of a pod against what became of the earlier ones, and takes it back if they
    /// were rejected. An error names the attempt that must be settled first.
    pub fn follow_up(
        &self,
        controller: &Controller,
        recalled: &Recalled,
        decision: &mut Decision,
        Leeway { is_dry_run, may_wait }: Leeway,
    ) -> Result<(), Key> {
        let (Some(amounts), pod) = (decision.changed_amounts(), &*self.metadata.name) else {
            return Ok(());
        };
        let (profile, kill) = match self.category {
            Category::Executor { profile } => {
                match controller.table().advise(self.identity, profile, pod, amounts) {
                    Advice::Make => return Ok(()),
                    Advice::FallBack(last_stored) => {
                        decision.fall_back(last_stored);
                        return Ok(());
                    }
                    Advice::Await(key) if may_wait && !is_dry_run => return Err(key),
                    Advice::Await(_) | Advice::Try => (Some(profile), None),
                }
            }
            Category::Driver | Category::Unidentified if decision.growth.is_some() => {
                let size = decision.workload.pods.first().and_then(Declared::of);
                (None, size.and_then(|size| recalled.kills.find(Cause::OomKilled, size)).copied())
            }
            _ => return Ok(()),
        };
        if let Some(repair) =
            decision.repairs.last().filter(|_| !is_dry_run && self.identity.is_valid())
        {
            controller.try_change(Attempt {
                address: Address::of(self.identity.namespace, self.metadata, &recalled.job),
                pod: pod.into(),
                profile,
                amounts,
                kill,
                check: repair.check,
                changes: decision.describe_repairs(),
                at: Timestamp::now(),
            });
        }
        Ok(())
    }

    /// Whether this is an executor past the cap of an application that passed no submit gate.
    pub fn must_hold(
        &self,
        controller: &Controller,
        review: &Review,
        decision: &Decision,
        circumstances: &Circumstances,
    ) -> Option<bool> {
        let (Category::Executor { .. }, Object::Pod(pod)) = (self.category, &review.object) else {
            return None;
        };
        // A gang needs all of its pods, Kueue has a gate of its own, and a bound pod can have none.
        let can_wait =
            pod.metadata.scheduler() == Scheduler::Kubernetes && pod.spec.node_name.is_empty();
        let is_new = circumstances.phase == Phase::Mutate && !review.is_update && !pod.is_held();
        let cap = (can_wait && is_new && self.identity.is_valid())
            .then(|| enforced_cap(circumstances))??;
        let (size, now) = (Headcount::of(decision.precedent()?.given), circumstances.now);
        // Under one lock, or two reviews could take the last place.
        let mut table = controller.table_mut();
        let must_hold = table.must_hold(self.identity, self.metadata, size, cap, now);
        if !must_hold && !review.dry_run {
            table.let_through(self.identity, self.metadata, now);
        }
        Some(must_hold)
    }

    pub fn note(
        &self,
        controller: &Controller,
        job: &JobName,
        user: &str,
        decision: &Decision,
        phase: Phase,
    ) {
        let found = decision.gravest().is_some();
        let (id, part) = match (self.category, phase) {
            // What /validate admits, /mutate has already noted.
            (Category::Other, _) | (Category::Executor { .. }, Phase::Validate) => return,
            (_, Phase::Validate) if !found => return,
            (Category::Executor { profile }, _) => {
                // On a repeat review, the pod already has our repairs.
                let asked = self.metadata.asked();
                let admitted = decision
                    .precedent()
                    .map(|it| Precedent { asked: asked.unwrap_or(it.asked), ..it });
                (self.identity.id.into(), Part::Executor { profile, admitted })
            }
            (Category::Gate, Phase::Validate) => {
                (self.identity.id.into(), Part::Gate { forecast: None, fixed: None })
            }
            (Category::Gate, _) => {
                let fixed =
                    decision.workload.fixed_executors().map(|it| it.try_into().unwrap_or(u32::MAX));
                (self.identity.id.into(), Part::Gate { forecast: decision.precedent(), fixed })
            }
            (Category::Driver, _) => (self.identity.id.into(), Part::Other),
            (Category::Unidentified, _) => {
                let time = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
                let name = &self.identity.id[..self.identity.id.floor_char_boundary(200)];
                (Cow::from(format!("{name}@{time}")), Part::Other)
            }
        };
        let identity = Identity { id: &id, ..self.identity };
        let case = Case { identity, job, part, pod: self.awaited_pod, user };
        controller.note(case, decision, decision.rulings.iter());
    }
}
