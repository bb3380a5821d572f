//! The one fix for a whole job.

mod deaths;
mod examples;
mod generated;
pub mod jobs;
mod oversized;
