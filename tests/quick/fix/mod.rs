//! The one fix for a whole job.
