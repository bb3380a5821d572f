//! The ways in which Spark reaches sparkfit: pods, the submit gate and operators' objects. Each
//! becomes a [`Subject`] to judge.

pub mod gate;
pub mod object;
pub mod operators;
pub mod pod;
pub mod review;
pub mod subject;

pub use self::object::Object;
pub use self::review::Review;
