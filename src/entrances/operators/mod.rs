//! Operators' objects, turned into the settings that their operators would submit.

pub mod apache;
mod fields;
pub mod kubeflow;
pub mod kubeflow_connect;
pub mod stackable;

pub use self::fields::Schema;
