//! What is remembered of jobs.
