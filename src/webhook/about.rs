//! Which application a review is about: what is recalled of it, and what is noted.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::controller::{Case, Controller};
use crate::decision::{Decision, Phase};
use crate::entrances::{Object, Review, Subject};
use crate::jobs::{Identity, JobName, Part, Recalled, gate_application};
use crate::workload::Role;

/// The application that an object under review belongs to.
pub struct About<'a> {
    pub identity: Identity<'a>,
    /// What the object itself calls its job.
    job: JobName,
    kind: Kind,
    /// The name or the uid of the pod that will show whether the review was real.
    awaited_pod: Option<&'a str>,
}

#[derive(Clone, Copy)]
enum Kind {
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
        let kind = match (&review.object, metadata.role()) {
            (Object::ConfigMap(_), _) => Kind::Gate,
            (Object::Pod(_), Some(Role::Executor)) => {
                Kind::Executor { profile: metadata.profile() }
            }
            (Object::Pod(_), Some(Role::Driver)) if metadata.has_application_id() => Kind::Driver,
            (Object::Pod(_), Some(Role::Driver)) | (Object::Application(_), _) => {
                Kind::Unidentified
            }
            _ => Kind::Other,
        };
        let awaited_pod = match &review.object {
            Object::Pod(_) => Some(metadata.name_or_prefix()),
            Object::ConfigMap(_) if subject.driver_pod().is_none() => Some(identity.driver),
            _ => None,
        };
        Some(Self { identity, job: JobName::of_subject(metadata, subject), kind, awaited_pod })
    }

    pub fn recall(&self, controller: Option<&Controller>) -> Recalled {
        let profile = match self.kind {
            Kind::Executor { profile } => Some(profile),
            _ => None,
        };
        match controller {
            Some(it) => it.table().recall(self.identity, self.job.clone(), profile),
            None => Recalled::nothing(self.job.clone()),
        }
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
        let (id, part) = match (self.kind, phase) {
            // What /validate admits, /mutate has already noted.
            (Kind::Other, _) | (Kind::Executor { .. }, Phase::Validate) => return,
            (_, Phase::Validate) if !found => return,
            (Kind::Executor { profile }, _) => {
                (self.identity.id.into(), Part::Executor { profile })
            }
            (Kind::Gate, Phase::Validate) => (self.identity.id.into(), Part::Gate(None)),
            (Kind::Gate, _) => (self.identity.id.into(), Part::Gate(decision.precedent())),
            (Kind::Driver, _) => (self.identity.id.into(), Part::Other),
            (Kind::Unidentified, _) => {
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
