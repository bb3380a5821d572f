//! The one fix for a whole job.

mod containers;
mod deaths;
mod examples;
mod generated;
pub mod jobs;
mod oversized;
