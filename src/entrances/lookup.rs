//! How an entrance reads the objects that the one under review refers to.

use crate::manifest::{ConfigMapManifest, PodManifest};
use crate::workload::{InputPart, Obstacle, Unreadable};

/// The other objects of one namespace: in a cluster, or among `check`'s files.
pub trait Lookup {
    fn pod(&self, name: &str) -> impl Future<Output = Result<PodManifest, NotRead>>;

    fn config_map(&self, name: &str) -> impl Future<Output = Result<ConfigMapManifest, NotRead>>;
}

/// Why an object was not read. The text completes "... was not read: ".
#[derive(Clone, Debug, thiserror::Error)]
pub enum NotRead {
    /// Asking again would not help.
    #[error("{0}")]
    Absent(&'static str),
    /// It is there, and is not what it should be.
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    Failed(String),
}

impl NotRead {
    pub const NO_SUCH_OBJECT: Self = Self::Absent("it does not exist");

    /// The problem of a subject for which `what` was not read.
    pub fn problem(&self, what: impl Into<InputPart>) -> Unreadable {
        let cause =
            if matches!(self, Self::Failed(_)) { Obstacle::FailedLookup } else { Obstacle::Input };
        Unreadable::new(what, self.to_string()).caused_by(cause)
    }
}

pub struct NoCluster;

impl NoCluster {
    pub const WHY: NotRead = NotRead::Absent("sparkfit is running without a cluster");
}

impl Lookup for NoCluster {
    async fn pod(&self, _: &str) -> Result<PodManifest, NotRead> {
        Err(Self::WHY)
    }

    async fn config_map(&self, _: &str) -> Result<ConfigMapManifest, NotRead> {
        Err(Self::WHY)
    }
}
