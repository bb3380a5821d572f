//! The ways in which Spark reaches sparkfit: pods, the submit gate and operators' objects. Each
//! becomes a [`Subject`] to judge.

mod command;
pub mod files;
pub mod gate;
mod kinds;
mod lookup;
mod namespace;
mod object;
mod operators;
pub mod pod;
pub mod review;
mod subject;
mod templates;
mod worker;

pub use self::kinds::{KINDS, Kind, Reader};
pub use self::lookup::{Lookup, NoCluster, NotRead};
pub use self::object::{Object, OperatorObject};
pub use self::operators::Schema;
pub use self::review::Review;
pub use self::subject::Subject;
