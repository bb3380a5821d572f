//! How an entrance reads the objects that the one under review refers to.

use crate::manifest::{ConfigMapManifest, PodManifest, yaml};
use crate::workload::Cause;

/// The other objects of one namespace: in a cluster, or among `check`'s files.
pub trait Lookup {
    fn pod(&self, name: &str) -> impl Future<Output = Result<PodManifest, NotRead>>;

    fn config_map(&self, name: &str) -> impl Future<Output = Result<ConfigMapManifest, NotRead>>;

    /// The executor template in the ConfigMap of this name.
    fn template(&self, name: &str) -> impl Future<Output = Result<PodManifest, NotRead>> {
        async { template_in(self.config_map(name).await?) }
    }
}

pub fn template_in(config_map: ConfigMapManifest) -> Result<PodManifest, NotRead> {
    let text = config_map.data.0.template;
    let text = text.ok_or(NotRead::Absent("its ConfigMap does not hold it"))?;
    yaml::template(&text).map_err(NotRead::Malformed)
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
    pub fn cause(&self) -> Cause {
        match self {
            Self::Absent(_) | Self::Malformed(_) => Cause::Input,
            Self::Failed(_) => Cause::FailedLookup,
        }
    }
}

pub struct NoCluster;

const NO_CLUSTER: NotRead = NotRead::Absent("sparkfit is running without a cluster");

impl Lookup for NoCluster {
    async fn pod(&self, _: &str) -> Result<PodManifest, NotRead> {
        Err(NO_CLUSTER)
    }

    async fn config_map(&self, _: &str) -> Result<ConfigMapManifest, NotRead> {
        Err(NO_CLUSTER)
    }
}
