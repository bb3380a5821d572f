use super::Object;
use super::gate::{self, Related};
use super::pod::{self, Terms};
use crate::checks::{self, Context};
use crate::decision::{Decision, Entrance, decide};
use crate::manifest::ConfigMapManifest;
use crate::spark::Submission;
use crate::workload::{Pod, Problems, Unreadable, Workload};

/// What is put up for judgement.
#[derive(Clone, Debug)]
pub enum Subject {
    Pod(Box<Pod>),
    Resize {
        old: Box<Pod>,
        new: Box<Pod>,
    },
    /// A driver's ConfigMap.
    Gate(Box<Submission>),
    /// A SparkApplication or a command line, and what it was before an update.
    Submission {
        submission: Box<Submission>,
        old: Option<Box<Submission>>,
    },
    /// Something that should have been one of those.
    Unreadable(Unreadable),
}

impl Subject {
    pub fn submission(submission: Submission) -> Self {
        Self::Submission { submission: Box::new(submission), old: None }
    }

    /// `None` if it is not Spark's. A ConfigMap needs [`Self::at_gate`].
    pub fn of(object: &Object) -> Option<Self> {
        let read = |manifest, terms| pod::read(manifest, terms).map(Box::new);
        match object {
            Object::Pod(manifest) => read(manifest, Terms::Submitter).map(Self::Pod),
            Object::Resize { old, new } => Some(Self::Resize {
                old: read(old, Terms::Fields)?,
                new: read(new, Terms::Fields)?,
            }),
            Object::Application(application) => {
                let submission = |object| Box::new(application.kind.submission(object));
                Some(Self::Submission {
                    submission: submission(&application.object),
                    old: application.old.as_ref().map(submission),
                })
            }
            Object::Unreadable(problem) => Some(Self::Unreadable(problem.clone())),
            Object::ConfigMap(_) | Object::Other => None,
        }
    }

    pub fn at_gate(config_map: &ConfigMapManifest, related: Related) -> Option<Self> {
        Some(
            gate::submission(config_map, related)?
                .map_or_else(Self::Unreadable, |submission| Self::Gate(Box::new(submission))),
        )
    }

    pub fn decide(&self, context: Context) -> Decision {
        let alone = |pod: &Pod| Workload { pods: vec![pod.clone()], ..Workload::default() };
        match self {
            Self::Pod(pod) => decide(alone(pod), Entrance::Pod, None, context),
            Self::Resize { old, new } => {
                let excused = checks::run_all(&alone(old), context);
                decide(alone(new), Entrance::Resize, Some(&excused), context)
            }
            Self::Gate(submission) => on_mildest_version(submission, None, Entrance::Gate, context),
            Self::Submission { submission, old } => {
                on_mildest_version(submission, old.as_deref(), Entrance::Forecast, context)
            }
            Self::Unreadable(problem) => {
                let problems =
                    Problems { unreadable: vec![problem.clone()], ..Problems::default() };
                decide(
                    Workload { problems, ..Workload::default() },
                    Entrance::Forecast,
                    None,
                    context,
                )
            }
        }
    }
}

/// Where the version is in doubt, only what is wrong on every version is refused.
fn on_mildest_version(
    submission: &Submission,
    old: Option<&Submission>,
    entrance: Entrance,
    context: Context,
) -> Decision {
    let on = |version| {
        // The old job is judged on the new version, so that a new image alone is never refused.
        let excused =
            old.map(|old| checks::run_all(&old.forecast(version, context.namespace), context));
        let decision = decide(
            submission.forecast(version, context.namespace),
            entrance,
            excused.as_deref(),
            context,
        );
        Decision { version: Some(version), ..decision }
    };
    let severity = |decision: &Decision| (decision.refused().count(), decision.intervenes());
    let mut mildest = on(submission.versions.likeliest());
    for version in submission.versions.others() {
        if !mildest.intervenes() {
            break;
        }
        mildest = std::cmp::min_by_key(mildest, on(version), severity);
    }
    mildest
}
