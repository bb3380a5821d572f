//! Rolling a policy out: testing it, seeing who would break, and watching it work.

mod agreement;
mod jobs;
mod monitoring;
mod prometheus;
mod recipes;
