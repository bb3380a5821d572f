use super::pod::{self, Terms};
use super::{Lookup, Object, gate};
use crate::manifest::PodManifest;
use crate::spark::{Launch, Submission};
use crate::workload::{Pod, Unreadable};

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
    /// A command line or a settings file, which shows all that Spark will be given.
    Submission(Box<Submission>),
    /// An operator's object, and what it was before an update. The operator may add its defaults.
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

    /// `None` if it is not Spark's. Only a driver's ConfigMap needs `lookup`.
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
                let read = |object| Box::new((application.read)(object));
                Some(Self::Application {
                    submission: read(&application.object),
                    old: application.old.as_ref().map(read),
                })
            }
            Object::Unreadable(problem) => Some(Self::Unreadable(problem.clone())),
            Object::Namespace { .. } | Object::Other => None,
        }
    }

    /// The driver pod that the gate looked up.
    pub fn driver_pod(&self) -> Option<&PodManifest> {
        let Self::Gate(submission) = self else { return None };
        let Launch::Pod(driver) = &submission.launch else { return None };
        Some(driver)
    }
}
