//! What is judged, and how an object becomes that.

use super::pod::{self, Terms};
use super::{Lookup, Object, gate, templates};
use crate::manifest::PodManifest;
use crate::spark::container::Site;
use crate::spark::{Launch, Submission, keys};
use crate::workload::{Pod, Unreadable};

#[derive(Clone, Debug)]
pub enum Subject {
    Pod(Box<Pod>),
    Resize {
        old: Box<Pod>,
        new: Box<Pod>,
    },
    /// A driver's ConfigMap.
    Gate(Box<Submission>),
    /// A command line or a settings file, which shows all that Spark will be given.
    Submission(Box<Submission>),
    /// An operator's object or a container's command, to which the operator or the image may add
    /// its defaults. `old` is what it was before an update.
    Application {
        submission: Box<Submission>,
        old: Option<Box<Submission>>,
    },
    /// Something that should have been one of those.
    Unreadable(Unreadable),
}

impl Subject {
    pub fn submission(submission: Submission) -> Self {
        Self::Submission(Box::new(submission))
    }

    /// What the webhook judges. `None` if it is not Spark's. Only a driver's ConfigMap needs `lookup`.
    pub async fn of(object: &Object, lookup: &impl Lookup) -> Option<Self> {
        let read = |manifest, terms| pod::read(manifest, terms).map(Box::new);
        match object {
            Object::Pod(manifest) => read(manifest, Terms::Submitter).map(Self::Pod),
            Object::Resize { old, new } => Some(Self::Resize {
                old: read(old, Terms::Fields)?,
                new: read(new, Terms::Fields)?,
            }),
            // Boxed, or every review's future would be as large as a request to the cluster.
            Object::ConfigMap(config_map) => {
                Box::pin(gate::of_config_map(config_map, lookup)).await
            }
            Object::Application(application) => {
                let read = |object| Box::new(application.submission(object));
                Some(Self::Application {
                    submission: read(&application.object),
                    old: application.old.as_ref().map(read),
                })
            }
            Object::Unreadable(problem) => Some(Self::Unreadable(problem.clone())),
            Object::Templates { .. }
            | Object::Namespace { .. }
            | Object::Unknown(_)
            | Object::Other => None,
        }
    }

    /// What `check` and `audit` judge: the same, and also Spark in templates and in unlabelled pods.
    pub async fn all_in(object: &Object, lookup: &impl Lookup) -> Vec<Self> {
        if let Object::Pod(manifest) = object {
            let labelled =
                if manifest.metadata.is_server() { None } else { Self::of(object, lookup).await };
            let search = || templates::in_pod(PodManifest::clone(manifest), &Site::Pod);
            return labelled.map_or_else(search, |subject| vec![subject]);
        }
        match object {
            Object::Templates { subjects, .. } => subjects.clone(),
            _ => Self::of(object, lookup).await.into_iter().collect(),
        }
    }

    /// The namespace that a container's command submits to, which need not be the container's.
    pub fn target_namespace(&self) -> Option<&str> {
        let Self::Application { submission, .. } = self else { return None };
        let is_command =
            submission.operator.is_none() && matches!(submission.launch, Launch::Cluster);
        submission.settings.text(keys::NAMESPACE).filter(|name| is_command && !name.contains('$'))
    }

    /// The submission, if the subject's settings can be seen.
    pub fn as_submission(&self) -> Option<&Submission> {
        match self {
            Self::Gate(submission)
            | Self::Submission(submission)
            | Self::Application { submission, .. } => Some(submission),
            _ => None,
        }
    }

    /// The driver pod that the gate looked up.
    pub fn driver_pod(&self) -> Option<&PodManifest> {
        let Self::Gate(submission) = self else { return None };
        let Launch::Pod(driver, _) = &submission.launch else { return None };
        Some(driver)
    }
}
