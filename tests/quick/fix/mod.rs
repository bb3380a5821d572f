//! The one fix for a whole job.

mod containers;
mod deaths;
mod evictions;
mod examples;
mod generated;
pub mod jobs;
mod oversized;
mod placement;
