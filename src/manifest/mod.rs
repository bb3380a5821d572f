//! Text to narrow structs: the few fields of Kubernetes objects that bear on a verdict, read from
//! YAML, JSON or Java properties within limits. Everything else is skipped unread.

mod capped;
pub mod json_limits;
pub mod lenient;
mod pod;
pub mod properties;
pub mod yaml;

pub use self::pod::*;
