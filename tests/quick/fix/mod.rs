//! The one fix for a whole job.

mod generated;
mod jobs;
