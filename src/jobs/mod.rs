//! Job names, what is remembered of a job, and how two memories merge.

mod name;

pub use self::name::{JobName, fingerprint, record_name};
mod precedent;

pub use self::precedent::Precedent;
