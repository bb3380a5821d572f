//! The watch of Spark's pods, and the jobs' records.
