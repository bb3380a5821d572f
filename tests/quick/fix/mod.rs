//! The one fix for a whole job.

mod examples;
mod generated;
pub mod jobs;
