//! Text to narrow structs: the few fields of Kubernetes objects that bear on a verdict, read from
//! YAML, JSON or Java properties within limits. Everything else is skipped unread.

pub mod capped;
mod config_map;
pub mod crd;
pub mod eviction;
pub mod json_limits;
pub mod lenient;
mod metadata;
pub mod placement;
mod pod;
pub mod properties;
mod role;
pub mod status;
pub mod yaml;

pub use self::config_map::{ConfigMapData, ConfigMapManifest};
pub use self::metadata::{Metadata, OwnerReference};
pub use self::pod::{
    CAP_GATE, Container, Containers, EnvVar, PodManifest, PodSpec, Quantities, Reference,
    ResourceFieldRef, Resources, TOO_MANY_CONTAINERS, Volume,
};
pub use self::role::Role;
