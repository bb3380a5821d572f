//! Job names, what is remembered of a job, and how two memories merge.
